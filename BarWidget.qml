import QtQuick
import qs.Ui as Ui
import "qml"

// The bar slot, one for each monitor. They all share the Hermes singleton.
Ui.BarWidget {
  id: root

  readonly property var panel: panelLoader.item
  readonly property bool opened: panel ? panel.opened : false
  readonly property bool popoutSwitchClosing: panel ? panel.popoutSwitchClosing : false

  function open() { panel?.open() }
  function close() { panel?.close() }
  function toggle() { panel?.toggle() }
  function closeForPopoutSwitch() { panel?.closeForPopoutSwitch() }

  // The host sets `bar` and `settings` only after it has created the widget.
  function share() {
    if (!bar) return
    Look.bar = bar
    Hermes.rawSettings = settings
  }

  implicitWidth: icon.implicitWidth
  implicitHeight: icon.implicitHeight

  onBarChanged: share()
  onSettingsChanged: share()
  Component.onDestruction: Hermes.widgets--
  Component.onCompleted: {
    Hermes.widgets++
    Qt.callLater(Hermes.refresh)
    // By URL, because qs.Ui has a Panel too.
    panelLoader.setSource(Qt.resolvedUrl("Panel.qml"), {
      bar: Qt.binding(() => root.bar),
      settings: Qt.binding(() => root.settings),
      anchorItem: icon,
      hostWidget: root
    })
  }

  BarIcon {
    id: icon
    anchors.fill: parent
    bar: root.bar
    onPressed: button => {
      if (button === Qt.LeftButton) root.toggle()
      else if (button === Qt.MiddleButton) Hermes.refresh()
      else if (Hermes.missing) root.open()
      else launcher.openHermes("")
    }
  }

  Launcher {
    id: launcher
    bar: root.bar
  }

  Loader { id: panelLoader }
}
