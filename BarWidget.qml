import QtQuick
import qs.Ui as Ui
import "qml/bar"
import "qml/service"
import "qml/service/Settings.js" as Settings

// The bar slot, one for each monitor. They all share the Hermes singleton.
Ui.BarWidget {
  id: root

  readonly property var panel: panelLoader.item
  readonly property bool opened: panel ? panel.opened : false
  readonly property bool popoutSwitchClosing: panel ? panel.popoutSwitchClosing : false
  property var firstSettings: null

  function open() { panel?.open() }
  function close() { panel?.close() }
  function toggle() { panel?.toggle() }
  function closeForPopoutSwitch() { panel?.closeForPopoutSwitch() }

  // The host sets `bar`, `moduleName` and `settings` only after it has created the widget. After a plugin
  // reload it hands out settings from before the last change, which could turn privacy off. So the bar's
  // layout is believed until other settings arrive. Those may equal the stale ones, so identity decides.
  function share() {
    if (!bar) return
    const isNew = firstSettings === null
    firstSettings = firstSettings ?? settings
    Look.bar = bar
    const laidOut = Settings.layoutEntry(Look.bar.layoutConfig, moduleName)
    Hermes.rawSettings = settings === firstSettings && laidOut ? laidOut : settings
    if (isNew) Hermes.widgets++
  }

  implicitWidth: icon.implicitWidth
  implicitHeight: icon.implicitHeight

  onBarChanged: Qt.callLater(share)
  onSettingsChanged: Qt.callLater(share)
  Component.onDestruction: if (firstSettings !== null) Hermes.widgets--
  Component.onCompleted: {
    // By URL, because qs.Ui has a Panel too.
    panelLoader.setSource(Qt.resolvedUrl("Panel.qml"), {
      bar: Qt.binding(() => root.bar),
      moduleName: Qt.binding(() => root.moduleName),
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
      else if (Hermes.frame?.rightClick.length > 0) Hermes.acts.runThrough(root.bar, Hermes.frame.rightClick)
      else root.open()
    }
  }

  Loader { id: panelLoader }

  // The shell picks the monitor that has the focus.
  Connections {
    target: Hermes
    function onSummoned() { Look.bar?.shell.summon(root.moduleName, "{}") }
  }
}
