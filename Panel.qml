pragma ComponentBehavior: Bound

import QtQuick
import qs.Commons
import qs.Ui as Ui
import "qml/panel"
import "qml/service"

// The popup and its keys. Its content exists only while it shows, so a closed panel costs nothing.
Ui.Panel {
  id: root

  required property Item anchorItem
  required property Item hostWidget
  readonly property var host: bar // untyped: the bar itself before Omarchy 4.0.3, a facade since
  readonly property PanelContent content: contentLoader.item as PanelContent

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
    contentWidth: fittedContentWidth(Style.space(400))
    contentHeight: fittedContentHeight(contentLoader.implicitHeight, Style.space(760))

    Ui.PanelKeyCatcher {
      id: keys
      anchors.fill: parent
      blocked: root.content?.isTyping ?? false
      onMoveRequested: (dx, dy) => dx ? root.content?.switchPlace(dx) : root.content?.cursor.move(dy)
      onActivateRequested: root.content?.cursor.activate()
      onDeleteRequested: root.content?.cursor.dismiss()
      onCloseRequested: root.close()
      onTabRequested: direction => root.toNeighbour(direction)
      onTextKey: text => root.content?.press(text)

      Loader {
        id: contentLoader
        anchors.fill: parent
        active: popup.visible
        sourceComponent: PanelContent {
          onPrivacyToggled: root.togglePrivacy()
          onSearchLeft: keys.forceActiveFocus()
          onTabbed: direction => root.toNeighbour(direction)
        }
      }
    }
  }
}
