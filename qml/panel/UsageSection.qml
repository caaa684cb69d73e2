pragma ComponentBehavior: Bound

import QtQuick
import qs.Commons
import "../bar"
import "../js/Format.js" as Format

// Today's tokens and cost, a bar for each of seven days, and the models that took most.
Section {
  id: root

  required property var usage
  required property bool severalProfiles
  required property bool costsHidden

  readonly property var days: usage?.days ?? []
  readonly property var today: days[days.length - 1] ?? { tokens: 0 }
  readonly property string todaysCost: today.tokens && !costsHidden ? Format.cost(today.costUsd, today.costPartial) : ""
  readonly property real peak: Math.max(0, ...days.map(day => day.tokens ?? 0))
  readonly property real inner: width - 2 * Look.inset

  title: "Usage"
  note: Format.joined(["estimate", usage?.incomplete ? "incomplete" : severalProfiles && "all profiles"])
  visible: usage !== null

  Item {
    anchors.horizontalCenter: parent.horizontalCenter
    width: root.inner
    height: amount.height + Style.spacing.sm

    Label {
      anchors.left: parent.left
      text: "Today"
      tone: "dim"
    }

    Label {
      id: amount
      anchors.right: parent.right
      text: Format.joined([root.today.tokens === null ? "Unknown" : `${Format.tokens(root.today.tokens)} tokens`, root.todaysCost])
    }
  }

  Row {
    id: chart
    anchors.horizontalCenter: parent.horizontalCenter
    spacing: Style.spacing.md

    Repeater {
      model: root.days

      Column {
        id: day

        required property var modelData
        required property int index
        readonly property bool isToday: index === root.days.length - 1
        readonly property real tokens: modelData.tokens ?? 0

        width: (root.inner - (root.days.length - 1) * chart.spacing) / root.days.length
        spacing: Style.spacing.xxs

        Item {
          width: parent.width
          height: Style.space(48)

          Label {
            id: figure
            anchors { bottom: bar.top; horizontalCenter: parent.horizontalCenter }
            visible: day.tokens > 0
            text: Format.tokens(day.tokens)
            tone: "dim"
            font.pixelSize: Style.font.caption
          }

          Rectangle {
            id: bar
            anchors.bottom: parent.bottom
            width: parent.width
            height: Math.max(Style.spacing.hairline, Math.round((parent.height - figure.height) * day.tokens / (root.peak || 1)))
            radius: Math.min(Style.cornerRadius, Style.spacing.xxs)
            color: day.isToday ? Look.accent : Util.alpha(Look.foreground, 0.25)
          }
        }

        Label {
          anchors.horizontalCenter: parent.horizontalCenter
          text: Format.weekday(day.modelData.date)
          tone: day.isToday ? "" : "dim"
          font.pixelSize: Style.font.caption
        }
      }
    }
  }

  Label {
    anchors.horizontalCenter: parent.horizontalCenter
    width: root.inner
    topPadding: Style.spacing.sm
    visible: root.usage?.models.length > 1
    text: Format.joined((root.usage?.models ?? []).slice(0, 3).map(row => `${row.model.split("/").pop()}\u00a0${Format.tokens(row.tokens)}`))
    tone: "dim"
    wrapMode: Text.Wrap
    maximumLineCount: 2
    font.pixelSize: Style.font.caption
  }
}
