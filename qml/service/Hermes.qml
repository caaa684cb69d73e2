pragma Singleton

import QtQuick
import Quickshell
import "../js/Status.js" as Status

// Holds the status and the settings for the widgets of all monitors. It outlives them, so each widget adds
// itself to `widgets`, and polling stops when none is left.
Singleton {
  id: root

  property int widgets: 0
  property int panels: 0 // how many are open
  property var rawSettings: ({})

  readonly property var settings: Status.settings(rawSettings)
  readonly property var status: poller.status
  readonly property string error: poller.error
  readonly property string notifyError: poller.notifyError
  readonly property string state: status ? status.harness.state : "unknown"
  readonly property bool missing: state === "missing"
  readonly property var attention: status?.harness.attention.filter(item => !item.hidden) ?? []
  readonly property int count: attention.length + (status?.harness.omitted.attention ?? 0)
  readonly property Acts acts: Acts { onDone: poller.poll() }

  function refresh() { poller.refresh() }

  Poller {
    id: poller
    active: root.widgets > 0
    intervalSec: root.settings.refreshIntervalSec
    following: root.panels > 0 && ["working", "waiting"].includes(root.state)
    privacy: root.settings.privacy
    budget: root.settings.budget
    notifyMode: root.settings.notify
  }
}
