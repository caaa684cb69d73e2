import QtQuick
import Quickshell
import Quickshell.Io
import qs.Commons

ShellRoot {
  id: shell

  readonly property string folder: `${Quickshell.env("HOME")}/.config/omarchy`
  property string position: "top"
  property var entries: [] // as at the last change of the layout: a change of settings does not renew them
  property var latest: []
  property bool loaded: true
  property var slots: []
  property var popout: null

  readonly property QtObject facade: QtObject {
    readonly property color foreground: Color.foreground
    readonly property color barForeground: Color.foreground
    readonly property color urgent: Color.urgent
    readonly property string fontFamily: Style.font.family
    readonly property string position: shell.position
    readonly property bool vertical: position === "left" || position === "right"
    property var layoutConfig: ({}) // a copy, made when a widget is
    readonly property int barSize: vertical ? 28 : 26

    function run(command) { Quickshell.execDetached(["bash", "-lc", command]) }
    function moduleWidgets(id) { return shell.slots.filter(slot => slot.entry.id === id).map(slot => slot.item) }

    function requestPopout(owner) {
      if (shell.popout && shell.popout !== owner) shell.popout.closeForPopoutSwitch()
      shell.popout = owner
    }

    function releasePopout(owner) { if (shell.popout === owner) shell.popout = null }

    function switchPanelFrom(owner, direction) {
      const from = shell.slots.find(slot => slot.item === owner)
      if (!from) return false
      const row = shell.slots.filter(slot => slot.parent === from.parent).sort((a, b) => a.index - b.index)
      row[(row.indexOf(from) + direction + row.length) % row.length].item.open()
      return true
    }
  }

  function settingsOf(entry) {
    const settings = Object.assign({}, entry)
    delete settings.id
    return settings
  }

  function apply(bar) {
    const ids = list => list.map(entry => entry.id).join(" ")
    const before = latest
    latest = bar.layout.right
    position = bar.position
    if (ids(latest) !== ids(entries)) {
      entries = []
      entries = latest
      return
    }
    const changed = slot => JSON.stringify(latest[slot.index]) !== JSON.stringify(before[slot.index])
    slots.filter(changed).forEach(slot => slot.item.settings = settingsOf(latest[slot.index]))
  }

  FileView {
    path: `${shell.folder}/shell.json`
    watchChanges: true
    onFileChanged: reload()
    onLoaded: shell.apply(JSON.parse(text()).bar)
  }

  IpcHandler {
    target: "shell"

    function rescanPlugins(): void {
      shell.loaded = false
      Qt.callLater(() => shell.loaded = true)
    }
  }

  Variants {
    model: Quickshell.screens

    PanelWindow {
      required property var modelData

      screen: modelData
      anchors { top: true; left: true; right: !shell.facade.vertical; bottom: shell.facade.vertical }
      implicitWidth: shell.facade.barSize
      implicitHeight: shell.facade.barSize
      color: Color.background

      Grid {
        anchors { right: parent.right; bottom: parent.bottom }
        columns: shell.facade.vertical ? 1 : 9

        Repeater {
          model: shell.loaded ? shell.entries.length : 0

          Loader {
            id: slot

            required property int index
            readonly property var entry: shell.entries[index] ?? {}
            readonly property var settings: shell.settingsOf(entry)

            function inject() {
              item.bar = shell.facade
              item.moduleName = entry.id
              item.settings = settings
            }

            Component.onCompleted: source = `file://${shell.folder}/plugins/${entry.id}/BarWidget.qml`
            onLoaded: {
              shell.facade.layoutConfig = JSON.parse(JSON.stringify({ right: shell.latest }))
              inject()
              Qt.callLater(inject)
              shell.slots = shell.slots.concat([slot])
            }
            Component.onDestruction: shell.slots = shell.slots.filter(other => other !== slot)
          }
        }
      }
    }
  }
}
