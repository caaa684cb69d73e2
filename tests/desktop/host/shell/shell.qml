import QtQuick
import Quickshell
import Quickshell.Io
import qs.Commons

ShellRoot {
  id: shell

  readonly property string folder: `${Quickshell.env("HOME")}/.config/omarchy`
  property var config: ({ position: "top", layout: { right: [] } })
  readonly property string ids: config.layout.right.map(entry => entry.id).join(" ")
  property var slots: []
  property var popout: null

  readonly property QtObject facade: QtObject {
    readonly property color foreground: Color.foreground
    readonly property color barForeground: Color.foreground
    readonly property color urgent: Color.urgent
    readonly property string fontFamily: Style.font.family
    readonly property string position: shell.config.position
    readonly property bool vertical: position === "left" || position === "right"
    readonly property var layoutConfig: shell.config.layout
    readonly property int barSize: vertical ? 28 : 26

    function run(command) { Quickshell.execDetached(["bash", "-lc", command]) }
    function moduleWidgets(id) { return shell.slots.filter(slot => slot.modelData === id).map(slot => slot.item) }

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

  FileView {
    path: `${shell.folder}/shell.json`
    watchChanges: true
    onFileChanged: reload()
    onLoaded: shell.config = JSON.parse(text()).bar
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
          model: shell.ids.split(" ").filter(Boolean)

          Loader {
            id: slot

            required property string modelData
            required property int index

            function settings() {
              const entry = Object.assign({}, shell.config.layout.right[index])
              delete entry.id
              return entry
            }

            source: `file://${shell.folder}/plugins/${modelData}/BarWidget.qml`
            onLoaded: {
              item.bar = shell.facade
              item.moduleName = modelData
              item.settings = Qt.binding(settings)
              shell.slots = shell.slots.concat([slot])
            }
            Component.onDestruction: shell.slots = shell.slots.filter(other => other !== slot)
          }
        }
      }
    }
  }
}
