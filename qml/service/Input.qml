import QtQuick
import Quickshell
import Quickshell.Wayland

// Tells when there was last keyboard or pointer input. Omarchy's own idleness stands still under stay-awake.
Scope {
  id: root

  property real at: 0 // when input last began or stopped, in epoch seconds; 0 if there has been none
  property bool isActive: false // there has been input within the last second
  readonly property real since: Date.now() / 1000

  signal changed

  // Returns null where the compositor does not tell.
  function report() { return monitor.enabled ? { at, isActive, since } : null }

  function note(isActiveNow: bool) {
    if (isActive === isActiveNow) return
    at = Date.now() / 1000 - (isActiveNow ? 0 : monitor.timeout)
    isActive = isActiveNow
    changed()
  }

  IdleMonitor {
    id: monitor
    timeout: 1
    respectInhibitors: false // a playing video is no user
    onIsIdleChanged: root.note(!isIdle)
  }

  // A monitor starts as not idle, which is no input. If it stays so, the user is typing steadily.
  Timer {
    interval: 3000
    running: true
    onTriggered: root.note(!monitor.isIdle)
  }
}
