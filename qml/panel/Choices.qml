pragma ComponentBehavior: Bound

import QtQuick
import qs.Commons
import qs.Ui as Ui
import "../bar"

// A row of buttons, of which one is chosen: the pages, or the profiles and hosts.
// An option is {key, label, dim}.
Flow {
  id: root

  required property var options
  required property string chosen
  property bool bordered: true

  signal picked(string key)

  width: parent ? parent.width : 0
  leftPadding: Look.inset
  rightPadding: Look.inset
  visible: options.length > 1
  spacing: Style.spacing.sm

  Repeater {
    model: root.options.length

    Ui.Button {
      required property int index
      readonly property var option: root.options[index] ?? { key: "", label: "" }

      text: option.label
      selected: option.key === root.chosen
      opacity: option.dim ? 0.6 : 1
      bordered: root.bordered
      foreground: Look.foreground
      fontFamily: Look.fontFamily
      fontSize: Style.font.bodySmall
      verticalPadding: Style.spacing.xs
      onClicked: root.picked(option.key)
    }
  }
}
