pragma ComponentBehavior: Bound

import QtQuick
import qs.Commons
import "../bar"

// Draws a chart from views/panel/usage.py. Each row has a label, a bar, its tokens and its cost.
Section {
  id: root

  required property var chart
  required property real labelWidth
  required property real valueWidth
  required property real costWidth

  title: chart.title
  note: chart.note

  component Cell: Label {
    property bool strong: false

    anchors.verticalCenter: parent.verticalCenter
    tone: strong ? "" : "dim"
    font.pixelSize: Style.font.caption
    font.bold: strong
  }

  Repeater {
    model: root.chart.bars.length

    Item {
      id: row

      required property int index
      readonly property var bar: root.chart.bars[index] ?? { label: "", share: 0, value: "", cost: "" }
      readonly property bool strong: bar.strong === true

      x: Look.inset
      width: root.width - 2 * Look.inset
      height: label.height + Style.spacing.xxs

      Cell {
        id: label
        width: root.labelWidth
        text: row.bar.label
        elide: Text.ElideMiddle
        strong: row.strong
      }

      Meter {
        anchors { left: label.right; right: value.left; margins: Style.spacing.lg; verticalCenter: parent.verticalCenter }
        share: row.bar.share
        tone: row.strong ? "" : "dim"
      }

      Cell {
        id: value
        anchors.right: cost.left
        width: root.valueWidth
        horizontalAlignment: Text.AlignRight
        text: row.bar.value
        strong: row.strong
      }

      Cell {
        id: cost
        anchors.right: parent.right
        width: root.costWidth
        horizontalAlignment: Text.AlignRight
        text: row.bar.cost
        strong: row.strong
      }
    }
  }

  Note {
    text: root.chart.remark ?? ""
    topPadding: Style.spacing.sm
    font.pixelSize: Style.font.caption
  }
}
