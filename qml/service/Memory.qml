import QtQuick
import Quickshell
import Quickshell.Io

// widget.json: what only the widget remembers. The lists that release 1.0 kept there stay as they are.
Scope {
  id: root

  readonly property int formatVersion: 1

  property bool ready: false
  property var stored: ({})

  readonly property bool companionMentioned: stored.companionMentioned === true

  function markCompanionMentioned() {
    stored = Object.assign({ version: formatVersion }, stored, { companionMentioned: true })
    file.setText(JSON.stringify(stored) + "\n")
  }

  function restore(text) {
    if (ready) return
    try {
      stored = Object.assign({}, JSON.parse(text))
    } catch (error) {
      stored = {} // absent or damaged: at worst the companion is mentioned again
    }
    ready = true
  }

  FileView {
    id: file
    path: `${Quickshell.env("XDG_STATE_HOME") || Quickshell.env("HOME") + "/.local/state"}/hermes-harness/widget.json`
    printErrors: false
    onLoaded: root.restore(text())
    onLoadFailed: root.restore("")
  }
}
