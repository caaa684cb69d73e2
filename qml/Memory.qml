import QtQuick
import Quickshell
import Quickshell.Io
import "Notices.js" as Notices

// What the widget remembers across restarts. It holds ids, never titles.
Scope {
  id: root

  readonly property int formatVersion: 1
  readonly property int maxIds: 200

  property bool ready: false
  property var stored: ({})

  readonly property var hidden: Array.isArray(stored.hidden) ? stored.hidden : []
  readonly property var notified: Array.isArray(stored.notified) ? stored.notified : []
  readonly property bool companionMentioned: stored.companionMentioned === true

  function hide(id) { store({ hidden: hidden.concat([id]).slice(-maxIds) }) }
  function markNotified(ids) { if (ids.length) store({ notified: notified.concat(ids).slice(-maxIds) }) }
  function markCompanionMentioned() { store({ companionMentioned: true }) }

  // A cause that has ended is news again if it comes back.
  function forgetEnded(status) {
    const kept = { hidden: Notices.lasting(hidden, status), notified: Notices.lasting(notified, status) }
    if (kept.hidden.length < hidden.length || kept.notified.length < notified.length) store(kept)
  }

  function store(changes) {
    stored = Object.assign({ version: formatVersion }, stored, changes)
    file.setText(JSON.stringify(stored) + "\n")
  }

  function restore(text) {
    if (ready) return
    try {
      stored = Object.assign({}, JSON.parse(text))
    } catch (error) {
      stored = {} // absent or damaged: at worst an item shows again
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
