import QtQuick
import Quickshell

// Searches for the query, one search at a time. An answer to an earlier query is discarded.
Scope {
  id: root

  required property string query
  required property bool privacy

  readonly property string wanted: query.trim() ? JSON.stringify({ query: query.trim(), privacy }) : ""
  // {wanted, privacy, section}. An earlier one stays in view until the next, so the list does not flicker.
  property var answer: null
  readonly property bool settled: answer?.wanted === wanted
  readonly property var section: !wanted ? null : settled ? answer.section : {
    title: "Found",
    note: "searching",
    entries: answer && (answer.privacy || !privacy) ? answer.section.entries : []
  }

  function search() {
    if (!wanted || command.busy || settled) return
    command.asked = { wanted, privacy }
    command.start(["find-for-panel"], wanted)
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
    onFinished: (output, trouble) => {
      if (asked.wanted !== root.wanted) return
      const section = trouble ? { title: "Found", entries: [], remark: trouble } : JSON.parse(output)
      root.answer = Object.assign({ section }, asked)
    }
  }
}
