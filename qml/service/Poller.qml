pragma ComponentBehavior: Bound

import QtQuick
import Quickshell
import Quickshell.Io
import "../js/Status.js" as Status

// Runs hermes-status on a timer, on request, and when a bell rings. Keeps the last good answer.
Scope {
  id: root

  required property bool active
  required property int intervalSec
  required property bool privacy
  required property string budget
  required property bool following // a tool call rings no bell, so an open panel has to look for itself

  readonly property var status: mayShow(polled) ? Status.withNodes(polled, mayShow(fleet) ? fleet : null, fleetError) : null
  readonly property var flags: [privacy && "--private", budget && `--budget=${budget}`].filter(Boolean)

  property var polled: null
  property var fleet: null
  property string error: ""
  property string fleetError: ""
  property bool pollWanted: false
  property bool fleetWanted: false
  property bool hasRung: false
  property var starts: [0, 0] // of the last two polls

  // An answer from before privacy was turned on is never shown, however long the next one takes.
  function mayShow(answer) {
    return answer !== null && (!privacy || answer.harness.private === true)
  }

  function refresh() {
    fleetWanted = true
    poll()
  }

  // Any number of requests during a run become one more run.
  function poll() {
    pollWanted = active
    if (!pollWanted || pollRun.busy) return
    pollWanted = false
    hasRung = false
    starts = [starts[1], Date.now()]
    pollRun.start("hermes-status", ["--skip-nodes", ...flags])
  }

  // However often a bell rings, no second holds more than two polls. The first two do not wait.
  function answerBell() {
    if (!hasRung || pollRun.busy) return
    const wait = starts[0] + 1000 - Date.now()
    if (wait <= 0 || wait > 1000) return poll()
    pause.interval = wait
    pause.restart()
  }

  function ring() {
    hasRung = true
    Qt.callLater(answerBell)
  }

  onPrivacyChanged: Qt.callLater(refresh)
  onBudgetChanged: Qt.callLater(refresh)
  onActiveChanged: {
    if (active) return
    pollRun.stop()
    fleetRun.stop()
  }

  Timer {
    interval: root.intervalSec * 1000
    running: root.active
    repeat: true
    onTriggered: root.refresh()
  }

  Timer {
    interval: 2000
    running: root.active && root.following
    repeat: true
    onTriggered: root.ring()
  }

  Timer {
    id: pause
    onTriggered: root.answerBell()
  }

  Command {
    id: pollRun
    deadlineSec: 20 // `hermes --version`, where it must be run, has 15
    onBusyChanged: if (!busy) Qt.callLater(root.pollWanted ? root.poll : root.answerBell)
    onFinished: (output, exitCode, failure) => {
      const result = Status.parse(output, exitCode, failure)
      root.error = result.error
      root.polled = result.status ?? root.polled
      if (root.fleetWanted && root.polled?.hermesNodeAvailable) fleetRun.start("hermes-status", root.flags)
      root.fleetWanted = false
    }
  }

  Command {
    id: fleetRun
    deadlineSec: 25 // hermes-node has 18
    onFinished: (output, exitCode, failure) => {
      const result = Status.parse(output, exitCode, failure)
      root.fleetError = result.error
      root.fleet = result.status ?? root.fleet
    }
  }

  // A watch ends with its folder, so each install of the companion gets a new one.
  Variants {
    model: root.active && root.polled ? Status.bells(root.polled).map(bell => JSON.stringify(bell)) : []

    FileView {
      required property string modelData

      path: JSON.parse(modelData).path
      preload: false
      printErrors: false
      watchChanges: true
      onFileChanged: root.ring()
      Component.onCompleted: root.ring() // for a ring just before the watch began
    }
  }
}
