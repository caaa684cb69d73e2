import QtQuick
import Quickshell
import Quickshell.Io
import "Scripts.js" as Scripts

// Keeps one `hermes-status --serve` alive, asks it, and holds its last good frame.
// hermes_harness/cli/serve.py is the other end, and views/panel/ describes a frame.
Scope {
  id: root

  required property bool active
  required property var settings
  required property string place

  readonly property int protocol: 2
  property var frame: null
  property string error: ""
  property int deaths: 0 // in a row, each soon after its start
  property real startedAt: 0
  property string cause: "" // of the coming death

  // `reason` is "look", "timer", "refresh" or "input". A watcher that is down is started at once only for a refresh.
  function ask(reason: string) {
    const request = Object.assign({ protocol, reason, place, input: input.report() }, settings)
    if (process.running) process.write(`${JSON.stringify(request)}\n`)
    else if (active && (reason === "refresh" || !restart.running)) start()
  }

  function start() {
    restart.stop()
    cause = "could not be started" // which emits no signal of its own
    startedAt = Date.now()
    process.running = true
  }

  function take(line: string) {
    let answer = null
    try {
      answer = JSON.parse(line)
    } catch (malformed) {}
    if (answer?.protocol > 0) silence.restart()
    if (answer?.protocol > 0 && answer.protocol !== protocol) fail("has been updated; run omarchy restart shell")
    else if (answer?.protocol !== protocol) fail("printed malformed output")
    else if (answer.error) fail(answer.error)
    else if (answer.frame) {
      frame = answer.frame
      error = ""
    }
  }

  function fail(reason: string) { error = `hermes-status ${reason}.` }

  function afterDeath() {
    silence.stop()
    if (!active) return
    fail(cause)
    deaths = Date.now() - startedAt < 60000 ? deaths + 1 : 1
    restart.interval = Math.min(300, 2 ** (deaths - 1)) * 1000
    restart.start()
  }

  onSettingsChanged: Qt.callLater(ask, "look")
  onPlaceChanged: ask("look")
  onActiveChanged: {
    if (active) return ask("timer")
    cause = "is starting again" // if a widget is back before it has gone
    deaths = 0
    restart.stop()
    process.running = false
  }

  Input {
    id: input
    onChanged: root.ask("input")
  }

  Process {
    id: process
    command: Scripts.command("hermes-status", ["--serve"])
    stdinEnabled: true
    stdout: SplitParser { onRead: line => root.take(line) }
    onStarted: {
      root.cause = "has stopped"
      silence.restart()
      root.ask("timer")
    }
    onRunningChanged: if (!running) root.afterDeath()
  }

  Timer {
    interval: root.settings.refreshIntervalSec * 1000
    running: root.active
    repeat: true
    onTriggered: root.ask("timer")
  }

  Timer {
    id: restart
    onTriggered: root.start()
  }

  // The watcher prints a line every 20 s at least.
  Timer {
    id: silence
    interval: 60000
    onTriggered: {
      root.cause = "did not answer within 60 s"
      process.signal(9)
    }
  }
}
