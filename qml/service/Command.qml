import QtQuick
import Quickshell
import Quickshell.Io
import "Scripts.js" as Scripts

// One run of `hermes-harness` under a deadline. Every run that is not stopped ends in one `finished`.
Scope {
  id: root

  required property int deadlineSec
  property bool busy: false

  // `trouble` says for the user why it failed, and is "" if it did not.
  signal finished(string output, string trouble)

  signal printed(string line)

  function start(args, input) {
    if (busy) return
    busy = true
    process.input = input ?? ""
    process.output = ""
    process.complaint = ""
    process.failure = "could not be started" // which emits no signal of its own
    process.exec(Scripts.command("hermes-harness", args))
  }

  function stop() { process.kill(null) }

  Process {
    id: process

    // A collector keeps its text from the last run that printed any, so each run starts with none of its own.
    property string output: ""
    property string complaint: ""
    property string input: ""
    property var failure: "" // null if it was stopped
    property bool killed: false

    function kill(why) {
      if (!running) return
      killed = true
      failure = why
      signal(9)
    }

    stdinEnabled: true
    stdout: SplitParser {
      onRead: line => {
        process.output += `${line}\n`
        if (!process.killed) root.printed(line)
      }
    }
    stderr: SplitParser { onRead: line => process.complaint += `${line}\n` }
    onStarted: write(`${input}\n`)
    // qmllint disable signal-handler-parameters
    onExited: exitCode => { if (!killed) failure = exitCode === 0 ? "" : `failed with exit status ${exitCode}` }
    // qmllint enable signal-handler-parameters
    onRunningChanged: {
      if (running) return
      const said = killed ? "" : complaint.trim().replace(/^hermes-harness: /, "")
      killed = false
      root.busy = false
      if (failure !== null) root.finished(output.trim(), failure && (said || `hermes-harness ${failure}.`))
    }
  }

  Timer {
    interval: root.deadlineSec * 1000
    running: root.busy
    onTriggered: process.kill(`did not answer within ${root.deadlineSec} s`)
  }
}
