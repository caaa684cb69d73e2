pragma ComponentBehavior: Bound

import QtQuick
import qs.Commons
import "../bar"

// The month so far, its budget, and the charts. Usage.js describes the content.
Column {
  id: root

  required property var content

  readonly property real inner: width - 2 * Look.inset
  readonly property var bars: content.charts.reduce((all, chart) => all.concat(chart.bars), [])

  // Returns the width of a field's longest text, so that columns line up across the charts. The font is monospaced.
  function widthOf(rows, field) {
    return Math.ceil(Math.max(0, ...rows.map(row => row[field].length)) * letter.averageCharacterWidth) + 1
  }

  spacing: Style.spacing.xl

  FontMetrics {
    id: letter
    font { family: Look.fontFamily; pixelSize: Style.font.caption; bold: true }
  }

  Section {
    title: root.content.title
    note: root.content.note

    Item {
      x: Look.inset
      width: root.inner
      height: tokens.height + Style.spacing.md

      Label {
        id: tokens
        text: root.content.tokens
      }

      Label {
        anchors { left: tokens.right; right: parent.right; leftMargin: Style.spacing.lg }
        horizontalAlignment: Text.AlignRight
        text: root.content.cost
      }
    }

    Row {
      id: month
      x: Look.inset
      height: Style.space(28)
      visible: root.content.days.some(share => share > 0)
      spacing: Style.spacing.xxs

      Repeater {
        model: root.content.length

        Rectangle {
          required property int index
          readonly property int daysAgo: root.content.days.length - 1 - index

          y: month.height - height
          width: (root.inner + month.spacing) / root.content.length - month.spacing
          height: Math.max(Style.spacing.xxs, Math.round(month.height * (root.content.days[index] ?? 0)))
          radius: Math.min(Style.cornerRadius, Style.spacing.xxs)
          color: Util.alpha(Look.foreground, daysAgo === 0 ? 1 : daysAgo > 0 ? 0.45 : 0.15)
        }
      }
    }

    Note {
      topPadding: Style.spacing.md
      text: root.content.budget?.text ?? ""
      tone: root.content.budget?.tone || "dim"
    }

    Meter {
      x: Look.inset
      width: root.inner
      visible: root.content.budget !== null
      share: root.content.budget?.share ?? 0
      tone: root.content.budget?.tone ?? ""
    }
  }

  Repeater {
    model: root.content.charts.length

    BarChart {
      required property int index

      chart: root.content.charts[index] ?? { title: "", note: "", bars: [] }
      labelWidth: Math.min(root.inner * 0.4, root.widthOf(root.bars, "label"))
      valueWidth: root.widthOf(root.bars, "value")
      costWidth: root.bars.some(bar => bar.cost) ? root.widthOf(root.bars, "cost") + Style.spacing.lg : 0
    }
  }

  Note {
    text: root.content.footnote
    font.pixelSize: Style.font.caption
  }
}
