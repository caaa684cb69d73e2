pragma ComponentBehavior: Bound

import QtQuick
import qs.Commons
import qs.Ui as Ui
import "../bar"

// The top of the Usage page: a month, its budget and forecast, and the limits. views/panel/usage.py describes the content.
Column {
  id: root

  required property var content
  required property Months months

  readonly property var days: content?.days ?? []
  readonly property var limits: content?.limits ?? []
  readonly property var noGauge: ({ label: "", value: "", tone: "", remark: "" })
  readonly property real inner: width - 2 * Look.inset

  visible: content !== null
  spacing: Style.spacing.xl

  component Step: Ui.Button {
    required property int by

    visible: root.months.canStep
    opacity: enabled ? 1 : 0.3
    foreground: Look.foreground
    fontFamily: Look.fontFamily
    fontSize: Style.font.body
    verticalPadding: Style.spacing.xxs
    onClicked: root.months.step(by)
  }

  Section {
    title: root.content?.title ?? ""

    Item {
      x: Look.inset
      width: root.inner
      height: tokens.height

      // In the line of the heading.
      Row {
        anchors { right: parent.right; bottom: parent.top; bottomMargin: Style.spacing.xxs }

        Label {
          anchors.verticalCenter: parent.verticalCenter
          rightPadding: root.months.canStep ? Style.spacing.md : 0
          text: root.months.isReading ? "reading" : root.content?.note ?? ""
          tone: "dim"
          font.pixelSize: Style.font.caption
        }

        Step {
          text: "‹"
          by: -1
        }

        Step {
          text: "›"
          by: 1
          enabled: root.months.back > 0
        }
      }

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

    Note {
      text: root.content?.split ?? ""
      bottomPadding: Style.spacing.md
      font.pixelSize: Style.font.caption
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
          readonly property bool isToday: index === root.days.length - 1 && !root.months.showsPast

          y: month.height - height
          width: (root.inner + month.spacing) / (root.content?.length ?? 1) - month.spacing
          height: Math.max(Style.spacing.xxs, Math.round(month.height * (root.days[index] ?? 0)))
          radius: Math.min(Style.cornerRadius, Style.spacing.xxs)
          color: Util.alpha(Look.foreground, isToday ? 1 : index < root.days.length ? 0.45 : 0.15)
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
