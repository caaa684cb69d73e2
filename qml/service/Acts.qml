import QtQuick
import Quickshell
import qs.Commons
import "Scripts.js" as Scripts

// Carries out the user's actions, by running `hermes-harness` one call at a time.
Scope {
  id: root

  property var queue: []
  property string message: "" // of the last call: why it failed, where a host's session is, or the test's verdicts
  property var undos: []

  signal left // the user has been taken elsewhere

  // Runs `hide` or `read`.
  function dismiss([action, ...ids]) {
    if (!action) return
    undos = undos.concat([[`un${action}`, ...ids]])
    run([action, ...ids], false)
  }

  // Undoes the last `dismiss`. If there has been none, unhides all items.
  function undo() {
    run(undos[undos.length - 1] ?? ["unhide"], false)
    undos = undos.slice(0, -1)
  }

  // Runs `go`, `open` or `new`. It is ignored while one of them runs, so a double press opens one terminal.
  function go([action, ...args]) {
    if (action && (!command.busy || !command.leaves)) run([action, "--no-toast", ...args], true)
  }

  function test() {
    if (command.busy) return
    message = "Sending a test alert…"
    run(["test"], false)
  }

  function runThrough(bar, args) {
    bar?.run(Scripts.command("hermes-harness", args).map(word => Util.shellQuote(word)).join(" "))
  }

  function setUpCompanion() { runInTerminal(Scripts.command("hermes-companion", ["install", "--enable"])) }
  function setUpPhone() { runInTerminal(Scripts.command("hermes-harness", ["phone"])) }

  function runInTerminal(words) {
    const home = Quickshell.env("HERMES_HOME") // a terminal need not inherit the shell's environment
    const keptOpen = ["sh", "-c", '"$@"; printf "\\nPress Enter to close."; read -r _', "sh", ...words]
    Quickshell.execDetached(["omarchy-launch-tui", "--app-id=org.omarchy.terminal", "env", ...(home ? [`HERMES_HOME=${home}`] : []), ...keptOpen])
    left()
  }

  function openInstallMenu() {
    left()
    Quickshell.execDetached(["omarchy-menu", "summon", "install.ai"])
  }

  function run(args, leaves) {
    queue = queue.concat([{ args, leaves }])
    next()
  }

  function next() {
    if (command.busy || queue.length === 0) return
    command.leaves = queue[0].leaves
    command.start(queue[0].args)
    queue = queue.slice(1)
  }

  Command {
    id: command

    property bool leaves: false

    deadlineSec: 60 // the test alert may wait for a slow service and a slow hook
    onFinished: (output, trouble) => {
      root.message = [output.replace(/ {2,}/g, " "), trouble].filter(Boolean).join("\n")
      if (leaves && !root.message) root.left()
      Qt.callLater(root.next)
    }
  }
}
