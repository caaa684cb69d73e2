pragma Singleton

import QtQuick
import Quickshell
import Quickshell.Io
import "../js/Status.js" as Status

// Holds the status and the settings for the widgets of all monitors. It outlives them, so each widget adds
// itself to `widgets`, and polling stops when none is left.
Singleton {
  id: root

  property int widgets: 0
  property int panels: 0 // how many are open
  property var rawSettings: ({})
  property string wantedPage: "" // for the panel that opens next, or is open

  readonly property var settings: Status.settings(rawSettings)
  readonly property var status: poller.status
  readonly property string error: poller.error
  readonly property string notifyError: poller.notifyError
  readonly property string state: status ? status.harness.state : "unknown"
  readonly property bool missing: state === "missing"
  readonly property var attention: status?.harness.attention.filter(item => !item.hidden) ?? []
  readonly property int count: attention.length + (status?.harness.omitted.attention ?? 0)
  readonly property int unread: status?.harness.unread ?? 0
  readonly property Acts acts: Acts { onDone: poller.poll() }

  signal summoned

  function refresh() { poller.refresh() }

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

  Poller {
    id: poller
    active: root.widgets > 0
    intervalSec: root.settings.refreshIntervalSec
    following: root.panels > 0 && ["working", "waiting"].includes(root.state)
    privacy: root.settings.privacy
    budget: root.settings.budget
    notifyMode: root.settings.notify
    sound: root.settings.sound
    quota: root.settings.quota
  }
}
