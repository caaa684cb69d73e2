import QtQuick
import Quickshell
import qs.Commons

// Opens Hermes in a terminal, or brings an open session's terminal to the front.
Scope {
  id: root

  required property var bar
  property string whereabouts: "" // of an open session whose window could not be focused
  property var session: null

  readonly property int notOpen: 3 // widget-helper's exit status
  // A terminal need not inherit the shell's environment.
  readonly property var environment: Quickshell.env("HERMES_HOME") ? ["env", `HERMES_HOME=${Quickshell.env("HERMES_HOME")}`] : []

  signal shown

  // With "" for a profile, Hermes makes its own choice.
  function openHermes(profile) {
    if (!Hermes.status?.installed) return
    const words = [...environment, "hermes", ...(profile ? ["-p", profile] : [])]
    if (words.length === 1) {
      bar?.run("omarchy-launch-or-focus-tui hermes")
    } else {
      // The launcher evaluates its arguments once more.
      const appId = `org.omarchy.hermes${profile ? "_" + profile.replace(/\W/g, "_") : ""}`
      const quoted = words.map(word => Util.shellQuote(Util.shellQuote(word)))
      bar?.run(`omarchy-launch-or-focus-tui --app-id=${appId} ${quoted.join(" ")}`)
    }
    shown()
  }

  function openSession(wanted) {
    if (reveal.busy) return
    session = wanted
    whereabouts = ""
    const holder = [`--pid=${wanted.pid ?? 0}`, `--surface=${wanted.surface ?? ""}`]
    reveal.start("widget-helper", ["reveal", `--session=${wanted.id}`, `--ended-at=${wanted.endedAt ?? ""}`, ...holder])
  }

  Command {
    id: reveal
    deadlineSec: 10
    onFinished: (output, exitCode) => {
      if (exitCode === root.notOpen && !Hermes.status?.installed) {
        root.whereabouts = "There is no hermes on this machine's PATH to resume it with."
      } else if (exitCode === root.notOpen) {
        const hermes = ["hermes", "-p", root.session.profile, "--resume", root.session.id]
        Quickshell.execDetached(["omarchy-launch-tui", "--app-id=org.omarchy.hermes", ...root.environment, ...hermes])
      } else {
        root.whereabouts = exitCode === 0 ? output.trim() : "Could not look for this session's window."
      }
      if (!root.whereabouts) root.shown()
    }
  }
}
