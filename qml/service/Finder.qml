import QtQuick
import Quickshell

// Searches all profiles for the query. With no query, it fetches a profile's older sessions for History.
// It runs one search at a time, and asks for twice as many rows whenever more are wanted.
Scope {
  id: root

  required property string query
  required property string profile // "" while no History of this machine is shown
  required property bool privacy
  required property string today // the headings change with it
  required property bool wantsMore

  readonly property int firstLimit: 30
  readonly property string words: query.trim()
  readonly property string subject: words || profile ? JSON.stringify({ query: words, profile: words ? "" : profile, privacy, today }) : ""
  property int limit: firstLimit
  // {subject, query, privacy, limit, sections, hasMore, isFinal}
  property var answer: null
  readonly property bool isCurrent: answer?.subject === subject
  readonly property bool settled: isCurrent && answer.limit === limit && answer.isFinal
  readonly property bool hasResult: isCurrent && (answer.isFinal || answer.sections[0].entries.length > 0)
  // The matches. Those of the last query stay in view until the next, so the list does not flicker.
  readonly property var section: !words ? null : settled ? answer.sections[0] : {
    title: "Found",
    note: "searching",
    entries: answer?.query && (answer.privacy || !privacy) ? answer.sections[0].entries : []
  }

  // Returns History's sections with the older sessions. The frame's own rows are fresher, and so come first.
  function withOlder(latest) {
    if (words || !isCurrent) return latest
    const sections = [...latest, ...answer.sections]
    const rows = new Map()
    for (const section of sections) {
      for (const entry of section.entries) if (!rows.has(entry.key)) rows.set(entry.key, { entry, section, rank: rows.size })
    }
    const days = new Map()
    for (const { entry, section } of Array.from(rows.values()).sort((a, b) => b.entry.at - a.entry.at || a.rank - b.rank)) {
      if (!days.has(section.title)) days.set(section.title, Object.assign({}, section, { entries: [] }))
      days.get(section.title).entries.push(entry)
    }
    return [...days.values(), ...sections.filter(section => section.entries.length === 0)]
  }

  function search() {
    if (!subject || command.busy || settled) return
    command.asked = Object.assign({ subject, limit }, JSON.parse(subject))
    command.start(["find-for-panel"], JSON.stringify(command.asked))
  }

  // Takes an answer. The matches that are shown keep their places, and the others follow them.
  function take(next) {
    if (command.asked.subject !== subject) return
    if (words && isCurrent) {
      const found = next.sections[0]
      const entries = new Map([...answer.sections[0].entries, ...found.entries].map(entry => [entry.key, entry]))
      found.entries = Array.from(entries.values())
    }
    answer = Object.assign(next, command.asked)
  }

  function fail(remark) {
    const kept = isCurrent && !words ? answer.sections : []
    take({ sections: [...kept, { title: words ? "Found" : "", entries: [], remark }], hasMore: false, isFinal: true })
  }

  onSubjectChanged: {
    if (!words) answer = null
    limit = firstLimit
    command.stop()
    pause.restart()
  }

  Timer {
    id: pause
    interval: 120
    onTriggered: root.search()
  }

  // It gives the last rows time to take their places.
  Timer {
    interval: 100
    running: root.wantsMore && root.settled && root.answer.hasMore
    onTriggered: {
      root.limit *= 2
      root.search()
    }
  }

  Command {
    id: command

    property var asked: null

    deadlineSec: 60
    onBusyChanged: if (!busy && !pause.running) Qt.callLater(root.search)
    onPrinted: line => root.take(JSON.parse(line))
    onFinished: (output, trouble) => { if (!root.settled) root.fail(trouble || "hermes-harness gave no answer.") }
  }
}
