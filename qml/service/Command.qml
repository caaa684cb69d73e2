import QtQuick
import Quickshell
import Quickshell.Io
import "Scripts.js" as Scripts

// One of our scripts, run under a deadline. Every run that is not stopped ends in one `finished`.
Scope {
  id: root

  required property int deadlineSec
  property bool busy: false
  readonly property string complaint: errors.text.trim() // what it has printed on stderr

  // All that it has printed so far.
  signal printed(string output)
  // `failure` is "" if the script ran to its end.
  signal finished(string output, int exitCode, string failure)

  function start(script, args) {
    if (busy) return
    busy = true
    process.ending = { exitCode: -1, failure: "could not be started" }
    process.exec(Scripts.command(script, args))
  }

  // For the user, why a run of `hermes-harness` failed; "" if it did not.
  function trouble(exitCode, failure) {
    if (failure) return `hermes-harness ${failure}.`
    if (exitCode === 0) return ""
    return complaint.replace(/^hermes-harness: /, "") || `hermes-harness failed with exit status ${exitCode}.`
  }

  function stop() { process.kill(null) }

  Process {
    id: process

    // A failed start emits no `exited`, and leaves the last run's output in the collector.
    property var ending: null
    property bool killed: false

    function kill(failure) {
      if (!running) return
      killed = true
      ending = failure ? { exitCode: -1, failure } : null
      signal(9)
    }

    stdout: StdioCollector {
      id: collector
      waitForEnd: false
      onDataChanged: root.printed(text)
    }
    stderr: StdioCollector { id: errors }
    // qmllint disable signal-handler-parameters
    onExited: exitCode => { if (!killed) ending = { exitCode, failure: "" } }
    // qmllint enable signal-handler-parameters
    onRunningChanged: {
      if (running) return
      const result = ending
      killed = false
      root.busy = false
      if (result) root.finished(result.failure ? "" : collector.text, result.exitCode, result.failure)
    }
  }

  Timer {
    interval: root.deadlineSec * 1000
    running: root.busy
    onTriggered: process.kill(`did not answer within ${root.deadlineSec} s`)
  }
}
