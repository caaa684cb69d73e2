pragma Singleton

import QtQuick
import Quickshell
import Quickshell.Io
import "Settings.js" as Settings

// Holds the frame and the settings for the widgets of all monitors. It outlives them, so each widget adds
// itself to `widgets` once it has its settings, and the watcher stops when none is left.
Singleton {
  id: root

  property int widgets: 0
  property var rawSettings: ({})
  property string place: "" // the key of the profile or host that the open panel shows
  property string wantedPage: "" // for the panel that opens next, or is open

  readonly property var settings: Settings.of(rawSettings)
  // A frame from before privacy was turned on is never shown, however long the next one takes.
  readonly property var frame: !settings.privacy || watcher.frame?.private ? watcher.frame : null
  readonly property string error: watcher.error
  readonly property string state: frame?.state ?? "unknown"
  readonly property string glyph: frame?.glyph ?? "\u{f06d3}"
  readonly property string headline: frame?.headline ?? (error ? "Status unavailable" : "Checking")
  readonly property Acts acts: Acts {}

  signal summoned

  function refresh() { watcher.ask("refresh") }
  function look() { watcher.ask("look") }

  // `omarchy-shell hermes-harness page Usage` opens the panel on that page.
  IpcHandler {
    target: "hermes-harness"

    function page(name: string): string {
      if (root.widgets === 0) return "no widget"
      root.wantedPage = name
      root.summoned()
      return "ok"
    }
  }

  Watcher {
    id: watcher
    active: root.widgets > 0
    settings: root.settings
    place: root.place
  }
}
