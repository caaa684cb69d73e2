pragma ComponentBehavior: Bound

import QtQuick
import qs.Commons
import qs.Ui as Ui
import "../bar"
import "../js/Format.js" as Format

// The profile switch, and the shown profile's gateway, model and nodes.
Section {
  id: root

  required property var facts
  required property var profiles
  required property string shown

  signal chosen(string profile)

  title: "Status"
  note: profiles.length > 1 ? "h and l switch profile" : ""
  visible: facts.length > 0

  Flow {
    x: Look.inset
    width: root.width - 2 * Look.inset
    visible: root.profiles.length > 1
    bottomPadding: Style.spacing.sm
    spacing: Style.spacing.sm

    Repeater {
      model: root.profiles.length

      Ui.Button {
        required property int index
        readonly property string name: root.profiles[index]?.name ?? ""

        text: Format.shortened(name, 24)
        selected: name === root.shown
        bordered: true
        foreground: Look.foreground
        fontFamily: Look.fontFamily
        fontSize: Style.font.bodySmall
        verticalPadding: Style.spacing.xs
        onClicked: root.chosen(name)
      }
    }
  }

  Repeater {
    model: root.facts

    Column {
      id: fact

      required property var modelData

      x: Look.inset
      width: root.width - 2 * Look.inset
      bottomPadding: Style.spacing.xxs

      Row {
        spacing: Style.spacing.lg

        Label {
          id: label
          width: Math.min(implicitWidth, fact.width / 2)
          text: fact.modelData.label
          tone: "dim"
        }

        Label {
          width: fact.width - label.width - parent.spacing
          horizontalAlignment: Text.AlignRight
          elide: Text.ElideMiddle
          text: fact.modelData.value
          tone: fact.modelData.tone ?? ""
        }
      }

      Label {
        width: fact.width
        visible: text !== ""
        horizontalAlignment: Text.AlignRight
        text: fact.modelData.detail ?? ""
        tone: "dim"
        wrapMode: Text.Wrap
        maximumLineCount: 2
        font.pixelSize: Style.font.caption
      }
    }
  }
}
