import QtQuick
import qs.Commons
import qs.Ui as Ui
import "qml/panel"
import "qml/service"

// The popup and its keys.
Ui.Panel {
  id: root

  required property Item anchorItem
  required property Item hostWidget
  readonly property var host: bar // untyped: the bar itself before Omarchy 4.0.3, a facade since

  function togglePrivacy() {
    const changed = Object.assign({}, Hermes.rawSettings, { privacy: !Hermes.settings.privacy })
    host?.shell.updateEntryInline(moduleName, changed)
  }

  function toNeighbour(direction) { host?.switchPanelFrom(hostWidget, direction) }

  onOpenedChanged: if (opened) Hermes.refresh()

  Connections {
    target: Hermes.acts
    function onLeft() { root.close() }
  }

  Ui.KeyboardPanel {
    id: popup
    anchorItem: root.anchorItem
    bar: root.bar
    owner: root.hostWidget
    open: root.opened
    focusTarget: keys
    contentWidth: fittedContentWidth(Style.space(430))
    // Only under a bar at the top does the panel's upper edge stay, and with it the tabs, as its height changes.
    contentHeight: fittedContentHeight(root.host?.position === "top" ? content.implicitHeight : Style.space(580), Style.space(760))

    Ui.PanelKeyCatcher {
      id: keys
      anchors.fill: parent
      blocked: content.isTyping
      onMoveRequested: (dx, dy) => dx ? content.switchPlace(dx) : content.cursor.move(dy)
      onActivateRequested: content.cursor.activate()
      onDeleteRequested: content.cursor.dismiss()
      onCloseRequested: root.close()
      onTabRequested: direction => root.toNeighbour(direction)
      onTextKey: text => content.press(text)

      PanelContent {
        id: content
        anchors.fill: parent
        isShown: popup.visible
        onPrivacyToggled: root.togglePrivacy()
        onSearchLeft: keys.forceActiveFocus()
        onTabbed: direction => root.toNeighbour(direction)
      }
    }
  }
}
