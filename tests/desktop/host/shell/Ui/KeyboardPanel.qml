import QtQuick
import Quickshell
import Quickshell.Wayland
import qs.Commons

PanelWindow {
  id: root

  required property Item anchorItem
  required property var bar
  property var owner: null
  property bool open: false
  property Item focusTarget: null
  property int contentWidth: 280
  property int contentHeight: 200
  default property alias items: inside.children

  function fittedContentWidth(wanted) { return Math.min(wanted, screen.width - 40) }
  function fittedContentHeight(wanted, cap) { return Math.min(wanted + 28, cap, screen.height - 40) }

  screen: anchorItem.QsWindow.window?.screen ?? null
  visible: open
  color: "transparent"
  exclusionMode: ExclusionMode.Ignore
  anchors { top: true; bottom: true; left: true; right: true }
  WlrLayershell.layer: WlrLayer.Overlay
  WlrLayershell.keyboardFocus: WlrKeyboardFocus.Exclusive

  onOpenChanged: {
    if (!open) return bar.releasePopout(owner)
    bar.requestPopout(owner)
    Qt.callLater(() => focusTarget.forceActiveFocus())
  }

  data: [
    MouseArea {
      anchors.fill: parent
      onClicked: root.owner.close()
    },
    Rectangle {
      x: root.width - width - 5
      y: 32
      width: root.contentWidth
      height: root.contentHeight
      color: Color.background

      MouseArea { anchors.fill: parent }
      Item {
        id: inside
        LayoutMirroring.enabled: Quickshell.env("RIGHT_TO_LEFT") === "1"
        LayoutMirroring.childrenInherit: true
        anchors { fill: parent; margins: 14 }
      }
    }
  ]
}
