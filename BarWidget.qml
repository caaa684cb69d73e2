import QtQuick
import qs.Ui as Ui
import "qml"
import "qml/Status.js" as Status

// The bar slot, one for each monitor. They all share the Hermes singleton.
Ui.BarWidget {
  id: root

  readonly property var panel: panelLoader.item
  readonly property bool opened: panel ? panel.opened : false
  readonly property bool popoutSwitchClosing: panel ? panel.popoutSwitchClosing : false
  property string firstSettings: ""
  property bool settingsHaveChanged: false

  function open() { panel?.open() }
  function close() { panel?.close() }
  function toggle() { panel?.toggle() }
  function closeForPopoutSwitch() { panel?.closeForPopoutSwitch() }

  // The host sets `bar`, `moduleName` and `settings` only after it has created the widget. After a plugin
  // reload, Omarchy 4.0 hands out settings from before the last change, which would turn privacy off. So
  // the bar's layout is believed until the settings change.
  function share() {
    if (!bar) return
    const given = JSON.stringify(settings)
    firstSettings = firstSettings || given
    settingsHaveChanged = settingsHaveChanged || given !== firstSettings
    Look.bar = bar
    Hermes.rawSettings = (!settingsHaveChanged && Status.layoutEntry(Look.bar.layoutConfig, moduleName)) || settings
  }

  implicitWidth: icon.implicitWidth
  implicitHeight: icon.implicitHeight

  onBarChanged: Qt.callLater(share)
  onSettingsChanged: Qt.callLater(share)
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
