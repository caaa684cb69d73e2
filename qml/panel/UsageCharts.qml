pragma ComponentBehavior: Bound

import QtQuick
import qs.Commons
import "../bar"

// The charts at the end of the Usage page. views/panel/usage.py describes the content.
Column {
  id: root

  required property var content

  readonly property var charts: content?.charts ?? []
  readonly property var bars: charts.reduce((all, chart) => all.concat(chart.bars), [])

  // Returns the width of a field's longest text, so that columns line up across the charts. The font is monospaced.
  function widthOf(field) {
    return Math.ceil(Math.max(0, ...bars.map(bar => bar[field].length)) * letter.averageCharacterWidth) + 1
  }

  visible: content !== null
  spacing: Style.spacing.xl

  FontMetrics {
    id: letter
    font { family: Look.fontFamily; pixelSize: Style.font.caption; bold: true }
  }

  Repeater {
    model: root.charts.length

    BarChart {
      required property int index

      chart: root.charts[index] ?? { title: "", note: "", bars: [] }
      labelWidth: Math.min((root.width - 2 * Look.inset) * 0.4, root.widthOf("label"))
      valueWidth: root.widthOf("value")
      costWidth: root.bars.some(bar => bar.cost) ? root.widthOf("cost") + Style.spacing.lg : 0
    }
  }

  Note {
    text: root.content?.footnote ?? ""
    font.pixelSize: Style.font.caption
  }
}
