pragma Singleton

import QtQuick
import Quickshell
import "Status.js" as Status

// What the widgets know of Hermes. One instance serves all monitors and outlives them, so they count
// themselves in and out.
Singleton {
  id: root

  property int widgets: 0
  property var rawSettings: ({})

  readonly property var settings: Status.settings(rawSettings)
  readonly property var status: poller.status && settings.privacy ? Status.masked(poller.status) : poller.status
  readonly property string error: poller.error
  readonly property string state: status ? status.harness.state : "unknown"
  readonly property bool missing: state === "missing"
  readonly property var attention: (status?.harness.attention ?? []).filter(item => !memory.hidden.includes(item.id))
  readonly property Memory memory: Memory { onReadyChanged: Qt.callLater(root.review) }

  function refresh() { poller.refresh() }

  function review() {
    if (!status || !memory.ready || widgets === 0) return
    memory.forgetEnded(status)
    notifier.announce(status, attention, settings.notify)
  }

  onStatusChanged: Qt.callLater(review)

  Poller {
    id: poller
    active: root.widgets > 0
    intervalSec: root.settings.refreshIntervalSec
  }

  Notifier {
    id: notifier
    memory: root.memory
  }
}
