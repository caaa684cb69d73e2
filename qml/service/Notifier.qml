import QtQuick
import Quickshell
import "../js/Status.js" as Status

// Hands a status to `hermes-harness notify`, which decides what to send. While nothing that it goes by has
// changed and it has left nothing for later, it is not run.
Scope {
  id: root

  required property var status
  required property string mode

  property string settled: ""

  function feed() {
    if (!status || command.busy || Status.news(status) === settled) return
    command.news = Status.news(status)
    command.start("hermes-harness", ["notify", "--mode", mode], JSON.stringify(status))
  }

  onStatusChanged: Qt.callLater(feed)

  // A notice that is held back must go out soon after the user looks away.
  Timer {
    id: retry
    interval: 2000
    onTriggered: root.feed()
  }

  Command {
    id: command

    property string news: ""

    deadlineSec: 45
    onFinished: (output, exitCode) => {
      root.settled = exitCode === 0 && output === "" ? news : ""
      if (output !== "") retry.restart()
      if (root.status && Status.news(root.status) !== news) Qt.callLater(root.feed)
    }
  }
}
