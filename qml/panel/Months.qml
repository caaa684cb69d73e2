import QtQuick
import Quickshell
import "../service"

// Steps the Usage page back through the months. A past month comes from a process of its own.
Scope {
  id: root

  required property var present // the page as the frame has it, whichever page that is
  property int back: 0
  // {wanted, privacy, parts}. An earlier one stays in view until the next, so the page does not flicker.
  property var answer: null

  readonly property bool privacy: Hermes.settings.privacy
  readonly property bool canStep: present?.usage?.hasPast ?? false
  readonly property string wanted: back > 0 ? JSON.stringify({ back, privacy }) : ""
  readonly property bool isReading: wanted !== "" && answer?.wanted !== wanted
  readonly property bool showsPast: canStep && answer !== null && (answer.privacy || !privacy)
  readonly property var page: showsPast ? Object.assign({}, present, answer.parts) : present

  function step(months: int) { if (canStep) back = Math.max(0, back - months) }

  function read() {
    if (!isReading || command.busy) return
    command.asked = { wanted, privacy }
    command.start(["usage-for-panel"], wanted)
  }

  function failed(trouble) {
    const today = new Date()
    const title = new Date(today.getFullYear(), today.getMonth() - back).toLocaleDateString(Qt.locale("en_US"), "MMMM yyyy")
    return { usage: { title, tokens: "Unknown", footnote: privacy ? "This month could not be read." : trouble }, lower: [] }
  }

  // The frame is gone for a moment when privacy is turned on, which is no reason to leave the month.
  onPresentChanged: if (present && !present.usage?.hasPast) back = 0
  onWantedChanged: {
    if (!wanted) answer = null
    command.stop()
    Qt.callLater(read)
  }

  Command {
    id: command

    property var asked: null

    deadlineSec: 60
    onBusyChanged: if (!busy) Qt.callLater(root.read)
    onFinished: (output, trouble) => {
      if (asked.wanted !== root.wanted) return
      root.answer = Object.assign({ parts: trouble ? root.failed(trouble) : JSON.parse(output) }, asked)
    }
  }
}
