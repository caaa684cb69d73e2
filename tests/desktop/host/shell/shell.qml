import QtQuick
import Quickshell
import Quickshell.Io
import qs.Commons

ShellRoot {
  id: host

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
    readonly property string position: host.position
    readonly property bool vertical: position === "left" || position === "right"
    property var layoutConfig: ({}) // a copy, made when a widget is
    readonly property int barSize: vertical ? 28 : 26

    readonly property QtObject shell: QtObject {
      function summon(id) {
        const slot = host.slots.find(each => each.entry.id === id)
        slot?.item.open()
        return slot !== undefined
      }

      function updateEntryInline(id, settings) {
        const right = host.latest.map(entry => entry.id === id ? Object.assign({}, settings, { id }) : entry)
        host.apply({ position: host.position, layout: { right } })
      }
    }

    function run(command) { Quickshell.execDetached(["bash", "-lc", command]) }
    function moduleWidgets(id) { return host.slots.filter(slot => slot.entry.id === id).map(slot => slot.item) }

    function requestPopout(owner) {
      if (host.popout && host.popout !== owner) host.popout.closeForPopoutSwitch()
      host.popout = owner
    }

    function releasePopout(owner) { if (host.popout === owner) host.popout = null }

    function switchPanelFrom(owner, direction) {
      const from = host.slots.find(slot => slot.item === owner)
      if (!from) return false
      const row = host.slots.filter(slot => slot.parent === from.parent).sort((a, b) => a.index - b.index)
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
    path: `${host.folder}/shell.json`
    watchChanges: true
    onFileChanged: reload()
    onLoaded: host.apply(JSON.parse(text()).bar)
  }

  IpcHandler {
    target: "shell"

    function rescanPlugins(): void {
      host.loaded = false
      Qt.callLater(() => host.loaded = true)
    }
  }

  Variants {
    model: Quickshell.screens

    PanelWindow {
      required property var modelData

      screen: modelData
      anchors { top: true; left: true; right: !host.facade.vertical; bottom: host.facade.vertical }
      implicitWidth: host.facade.barSize
      implicitHeight: host.facade.barSize
      color: Color.background

      Grid {
        anchors { right: parent.right; bottom: parent.bottom }
        columns: host.facade.vertical ? 1 : 9

        Repeater {
          model: host.loaded ? host.entries.length : 0

          Loader {
            id: slot

            required property int index
            readonly property var entry: host.entries[index] ?? {}
            readonly property var settings: host.settingsOf(entry)

            function inject() {
              item.bar = host.facade
              item.moduleName = entry.id
              item.settings = settings
            }

            Component.onCompleted: source = `file://${host.folder}/plugins/${entry.id}/BarWidget.qml`
            onLoaded: {
              host.facade.layoutConfig = JSON.parse(JSON.stringify({ right: host.latest }))
              inject()
              Qt.callLater(inject)
              host.slots = host.slots.concat([slot])
            }
            Component.onDestruction: host.slots = host.slots.filter(other => other !== slot)
          }
        }
      }
    }
  }
}
