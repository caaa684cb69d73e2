import QtQuick
import Quickshell

// Runs `hermes-harness`, one call after another.
Scope {
  id: root

  property var queue: []
  property string error: "" // of the last call

  signal done

  function run(...args) {
    queue = queue.concat([args])
    next()
  }

  function next() {
    if (command.busy || queue.length === 0) return
    command.start("hermes-harness", queue[0])
    queue = queue.slice(1)
  }

  Command {
    id: command
    deadlineSec: 20
    onFinished: (output, exitCode, failure) => {
      root.error = failure ? `hermes-harness ${failure}.` : exitCode ? complaint : ""
      root.done()
      Qt.callLater(root.next)
    }
  }
}
