pragma ComponentBehavior: Bound

import QtQuick
import qs.Commons
import "../bar"

// Rows of a label and a value, under the profile switch: a profile's gateway, model and nodes, or the keys.
Section {
  id: root

  required property var facts
  required property var places
  required property string shown
  property bool isTable: false // the values start in one column

  signal chosen(string key)

  title: "Status"
  visible: facts.length > 0

  Choices {
    options: root.places
    chosen: root.shown
    bottomPadding: Style.spacing.xxs
    onPicked: key => root.chosen(key)
  }

  Repeater {
    model: root.facts.length

    Column {
      id: fact

      required property int index
      readonly property var content: root.facts[index] ?? { label: "", value: "" }

      anchors.horizontalCenter: parent?.horizontalCenter
      width: root.width - 2 * Look.inset

      Row {
        spacing: Style.spacing.lg

        Label {
          id: label
          width: root.isTable ? fact.width / 4 : Math.min(implicitWidth, fact.width / 2)
          text: fact.content.label
          tone: "dim"
        }

        Label {
          width: fact.width - label.width - parent.spacing
          horizontalAlignment: root.isTable ? Text.AlignLeft : Text.AlignRight
          elide: Text.ElideMiddle
          text: fact.content.value
          tone: fact.content.tone ?? ""
        }
      }

      Label {
        width: fact.width
        visible: text !== ""
        horizontalAlignment: Text.AlignRight
        text: fact.content.detail ?? ""
        tone: "dim"
        wrapMode: Text.Wrap
        maximumLineCount: 2
        font.pixelSize: Style.font.caption
      }
    }
  }
}
