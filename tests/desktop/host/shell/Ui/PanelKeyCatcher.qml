import QtQuick

Item {
  property bool blocked: false

  signal moveRequested(int dx, int dy)
  signal activateRequested
  signal closeRequested
  signal deleteRequested
  signal tabRequested(int direction)
  signal textKey(string text)

  focus: true
  Keys.onPressed: event => {
    if (blocked) return
    const arrows = { [Qt.Key_Left]: "h", [Qt.Key_Down]: "j", [Qt.Key_Up]: "k", [Qt.Key_Right]: "l" }
    const move = { h: [-1, 0], j: [0, 1], k: [0, -1], l: [1, 0] }[arrows[event.key] ?? event.text]
    event.accepted = true
    if (move) moveRequested(move[0], move[1])
    else if (event.key === Qt.Key_Escape) closeRequested()
    else if ([Qt.Key_Tab, Qt.Key_Backtab].includes(event.key)) tabRequested(event.modifiers & Qt.ShiftModifier ? -1 : 1)
    else if ([Qt.Key_Return, Qt.Key_Space].includes(event.key)) activateRequested()
    else if (event.text === "x") deleteRequested()
    else if (event.text) textKey(event.text)
  }
}
