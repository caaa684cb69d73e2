pragma Singleton

import Quickshell
import Quickshell.Io

// One handler for all the spies: Quickshell 0.3 can crash when one handler of a target replaces another.
Singleton {
  id: root

  property var spies: []

  IpcHandler {
    target: "spy"

    function timeOpening(id: string): void { root.spies[0].timeOpening(id) }
    function look(): string { return JSON.stringify(root.spies[0].report()) }
  }
}
