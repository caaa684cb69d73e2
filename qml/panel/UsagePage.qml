pragma ComponentBehavior: Bound

import QtQuick
import qs.Commons
import "../bar"

// The top of the Usage page: the month so far, its budget and forecast, and the limits. views/panel/usage.py describes the content.
Column {
  id: root

  required property var content

  readonly property var days: content?.days ?? []
  readonly property var limits: content?.limits ?? []
  readonly property var noGauge: ({ label: "", value: "", tone: "", remark: "" })
  readonly property real inner: width - 2 * Look.inset

  visible: content !== null
  spacing: Style.spacing.xl

  Section {
    title: root.content?.title ?? ""
    note: root.content?.note ?? ""

    Item {
      x: Look.inset
      width: root.inner
      height: tokens.height + Style.spacing.md

      Label {
        id: tokens
        text: root.content?.tokens ?? ""
      }

      Label {
        anchors { left: tokens.right; right: parent.right; leftMargin: Style.spacing.lg }
        horizontalAlignment: Text.AlignRight
        text: root.content?.cost ?? ""
      }
    }

    Row {
      id: month
      x: Look.inset
      height: Style.space(28)
      visible: root.days.some(share => share > 0)
      spacing: Style.spacing.xxs

      Repeater {
        model: root.content?.length ?? 0

        Rectangle {
          required property int index
          readonly property int daysAgo: root.days.length - 1 - index

          y: month.height - height
          width: (root.inner + month.spacing) / (root.content?.length ?? 1) - month.spacing
          height: Math.max(Style.spacing.xxs, Math.round(month.height * (root.days[index] ?? 0)))
          radius: Math.min(Style.cornerRadius, Style.spacing.xxs)
          color: Util.alpha(Look.foreground, daysAgo === 0 ? 1 : daysAgo > 0 ? 0.45 : 0.15)
        }
      }
    }

    Gauge {
      visible: Boolean(root.content?.outlook)
      gauge: root.content?.outlook ?? root.noGauge
    }
  }

  Section {
    title: "Limits"
    visible: root.limits.length > 0

    Repeater {
      model: root.limits.length

      Gauge {
        required property int index

        gauge: root.limits[index] ?? root.noGauge
      }
    }
  }
}
