import QtQuick
import Quickshell
import "../js/Status.js" as Status

// Runs `hermes-harness find` for the query, one search at a time. An answer to an earlier query is discarded.
Scope {
  id: root

  required property string query
  required property bool privacy

  readonly property var args: query.trim() ? ["find", ...(privacy ? ["--private"] : []), "--", query.trim()] : null
  readonly property string wanted: args ? JSON.stringify(args) : ""
  // {wanted, privacy, sessions, error}. An earlier one stays in view until the next, so the list does not flicker.
  property var answer: null
  readonly property var result: args && {
    sessions: answer && (answer.privacy || !privacy) ? answer.sessions : [],
    error: answer?.error ?? "",
    settled: answer?.wanted === wanted
  }

  function search() {
    if (!args || command.busy || answer?.wanted === wanted) return
    command.asked = { wanted, privacy }
    command.start("hermes-harness", args)
  }

  onWantedChanged: {
    if (!wanted) answer = null
    command.stop()
    pause.restart()
  }

  Timer {
    id: pause
    interval: 120
    onTriggered: root.search()
  }

  Command {
    id: command

    property var asked: null

    deadlineSec: 20
    onBusyChanged: if (!busy && !pause.running) Qt.callLater(root.search)
    onFinished: (output, exitCode, failure) => {
      if (asked.wanted !== root.wanted) return
      root.answer = Object.assign({ sessions: Status.sessionsIn(output), error: trouble(exitCode, failure) }, asked)
    }
  }
}
