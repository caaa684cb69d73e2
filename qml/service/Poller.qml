pragma ComponentBehavior: Bound

import QtQuick
import Quickshell
import Quickshell.Io
import "../js/Status.js" as Status

// Polls on a timer, on request, and when a bell is written. Keeps the last good status.
Scope {
  id: root

  required property bool active
  required property int intervalSec
  required property bool privacy
  required property string budget
  required property string notifyMode
  required property bool sound
  required property bool quota
  required property bool following // a tool call writes no bell, so an open panel has to poll for itself

  readonly property var status: mayShow(polled) ? Status.withNodes(polled, mayShow(fleet) ? fleet : null, fleetError) : null
  readonly property var flags: [privacy && "--private", quota && "--quota", budget && `--budget=${budget}`].filter(Boolean)

  // Two runs take turns, so that a slow notification service does not hold up the icon.
  readonly property list<PollRun> runs: [firstRun, secondRun]
  readonly property bool canPoll: runs.some(run => !run.busy) && !runs.some(run => run.isReading)

  property var polled: null
  property var fleet: null
  property string error: ""
  property string fleetError: ""
  property string notifyError: ""
  property bool pollWanted: false
  property bool fleetWanted: false
  property bool hasRung: false
  property var starts: [0, 0] // of the last two polls
  property int retries: 0 // in a row, for toasts that failed or had to wait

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
    if (!pollWanted || !canPoll) return
    pollWanted = false
    hasRung = false
    starts = [starts[1], Date.now()]
    runs.find(run => !run.busy).poll([notifyMode, ...(sound ? ["--sound"] : []), "--skip-nodes", ...flags])
  }

  // However often a bell rings, no second holds more than two polls. The first two do not wait.
  function answerBell() {
    if (!hasRung || !canPoll) return
    const wait = starts[0] + 1000 - Date.now()
    if (wait <= 0 || wait > 1000) return poll()
    pause.interval = wait
    pause.restart()
  }

  function ring() {
    hasRung = true
    Qt.callLater(answerBell)
  }

  function take(output, exitCode, failure) {
    const result = Status.parse(output, exitCode, failure)
    error = result.error
    polled = result.status ?? polled
    if (fleetWanted && polled?.hermesNodeAvailable) fleetRun.start("hermes-status", flags)
    fleetWanted = false
  }

  // After a minute of tries, the usual interval takes over, so a desktop with no notifications stays idle.
  function afterNotifying(wantsRetry, fault, dueInSec) {
    notifyError = fault
    retries = wantsRetry ? retries + 1 : 0
    if (wantsRetry && retries <= 30) retry.restart()
    due.stop()
    if (isNaN(dueInSec)) return
    due.interval = Math.min(dueInSec, intervalSec) * 1000 + 100
    due.start()
  }

  onCanPollChanged: if (canPoll) Qt.callLater(pollWanted ? poll : answerBell)
  onBudgetChanged: Qt.callLater(refresh)
  onQuotaChanged: Qt.callLater(refresh)
  onPrivacyChanged: {
    runs.forEach(run => run.abandon())
    Qt.callLater(refresh)
  }
  onActiveChanged: {
    if (active) return
    runs.forEach(run => run.abandon())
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

  Timer {
    id: retry
    interval: 2000
    onTriggered: root.ring()
  }

  // For a reminder, or the end of Do Not Disturb.
  Timer {
    id: due
    onTriggered: root.ring()
  }

  PollRun {
    id: firstRun
    onAnswered: (output, exitCode, failure) => root.take(output, exitCode, failure)
    onNotified: (wantsRetry, fault, dueInSec) => root.afterNotifying(wantsRetry, fault, dueInSec)
  }

  PollRun {
    id: secondRun
    onAnswered: (output, exitCode, failure) => root.take(output, exitCode, failure)
    onNotified: (wantsRetry, fault, dueInSec) => root.afterNotifying(wantsRetry, fault, dueInSec)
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
