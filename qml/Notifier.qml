import QtQuick
import Quickshell
import "Notices.js" as Notices
import "Scripts.js" as Scripts

// Sends each notice once, and no more than `burst` of them in any `windowMs`.
QtObject {
  required property Memory memory

  readonly property int burst: 4
  readonly property int windowMs: 30000
  property var sentAt: []

  function announce(status, attention, mode) {
    const now = Date.now()
    const finished = mode === "all" ? Notices.ofFinishedTurns(status, now) : []
    const fresh = Notices.ofAttention(status, attention).concat(finished)
      .filter(notice => !memory.notified.includes(notice.id))
    sentAt = sentAt.filter(time => Math.abs(now - time) < windowMs)
    const room = burst - sentAt.length
    // With no room they stay unmarked, and a later refresh sends those that still matter.
    if (mode !== "off" && room <= 0) return
    memory.markNotified(fresh.map(notice => notice.id))
    if (mode === "off") return
    for (const notice of Notices.fitted(fresh, room)) {
      sentAt = sentAt.concat([now])
      const args = ["notify", `--headline=${notice.headline}`, `--body=${notice.body}`, `--pid=${notice.pid}`]
      Quickshell.execDetached(Scripts.command("widget-helper", args))
    }
  }
}
