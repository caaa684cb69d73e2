pragma ComponentBehavior: Bound

import QtQuick
import qs.Commons
import qs.Ui as Ui
import "../service"

// The bar icon: a glyph in the state's colour, a dot for a running gateway, a mark for unread news, and the
// count of items. Nothing here animates.
Ui.WidgetButton {
  id: root

  readonly property int count: Hermes.frame?.itemCount ?? 0
  readonly property color ink: ["waiting", "trouble"].includes(Hermes.state) ? activeColor : Hermes.state === "working" ? Look.accent : foreground
  readonly property bool marked: Hermes.state === "ready" && Hermes.frame?.hasGateway === true
  readonly property real slack: Style.bar.iconSlot - Style.bar.iconCanvas

  hasVisualContent: true
  labelVisible: false
  dimmed: ["missing", "unknown"].includes(Hermes.state)
  tooltipText: !Hermes.frame ? `Hermes: ${Hermes.headline}` : Hermes.frame.tooltip + (Hermes.error && "\nOut of date: the last refresh failed")
  fixedWidth: vertical ? -1 : parts.width + slack
  fixedHeight: vertical ? parts.height + slack : -1

  Grid {
    id: parts
    anchors.centerIn: parent
    columns: root.vertical ? 1 : 2
    spacing: Hermes.state === "waiting" ? Style.spacing.md : Style.spacing.xxs
    horizontalItemAlignment: Grid.AlignHCenter
    verticalItemAlignment: Grid.AlignVCenter

    Item {
      width: Style.bar.iconCanvas
      height: width

      // The ring that means waiting. Colour is not enough: in some themes urgent is dim, or equals the accent.
      Rectangle {
        objectName: "waitingMark"
        anchors { fill: parent; margins: -Style.spacing.xxs }
        visible: Hermes.state === "waiting"
        radius: width / 2
        color: "transparent"
        border { color: root.foreground; width: Style.space(2) }
      }

      Label {
        anchors.centerIn: parent
        text: Hermes.glyph
        color: root.ink
        font.pixelSize: Style.bar.iconFont
        renderType: Text.NativeRendering
      }

      Rectangle {
        objectName: "gatewayMark"
        anchors { right: parent.right; bottom: parent.bottom; margins: Style.spacing.hairline }
        visible: root.marked
        width: Style.space(4)
        height: width
        radius: width / 2
        color: root.ink
      }

      Rectangle {
        objectName: "newsMark"
        anchors { left: parent.left; top: parent.top }
        visible: Hermes.frame?.hasNews === true && Hermes.state !== "waiting"
        width: Style.space(4)
        height: width
        rotation: 45 // a diamond, so that it differs from the gateway's dot in any theme
        color: Look.accent
      }

      // The three dots that mean working. Colour is not enough: in some themes the accent is the foreground.
      Row {
        anchors { right: parent.right; bottom: parent.bottom; bottomMargin: Hermes.state === "trouble" ? -Style.spacing.xxs : 0 }
        visible: Hermes.frame?.isWorking === true
        spacing: Style.spacing.hairline

        Repeater {
          model: 3

          Rectangle {
            width: Style.spacing.xxs
            height: width
            color: Look.accent
          }
        }
      }
    }

    Label {
      visible: root.count > 0
      text: root.count
      color: root.ink
      font.pixelSize: Style.font.bodySmall
      renderType: Text.NativeRendering
    }
  }
}
