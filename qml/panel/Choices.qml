pragma ComponentBehavior: Bound

import QtQuick
import qs.Commons
import qs.Ui as Ui
import "../bar"
import "../js/Format.js" as Format

// A row of buttons, of which one is chosen: the pages, or the profiles.
Flow {
  id: root

  required property var names
  required property string chosen
  property bool bordered: true

  signal picked(string name)

  width: parent ? parent.width : 0
  leftPadding: Look.inset
  rightPadding: Look.inset
  visible: names.length > 1
  spacing: Style.spacing.sm

  Repeater {
    model: root.names.length

    Ui.Button {
      required property int index
      readonly property string name: root.names[index] ?? ""

      text: Format.shortened(name, 24)
      selected: name === root.chosen
      bordered: root.bordered
      foreground: Look.foreground
      fontFamily: Look.fontFamily
      fontSize: Style.font.bodySmall
      verticalPadding: Style.spacing.xs
      onClicked: root.picked(name)
    }
  }
}
