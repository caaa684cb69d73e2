import QtQuick

// One cursor for keys and mouse. It follows its entry when the list changes, and hides if the entry goes,
// so that Enter never lands on a row that has just slid under it.
QtObject {
  id: root

  required property var entries
  property string key: ""
  property bool byKeyboard: false
  property int lastIndex: 0
  property point pointer

  readonly property int index: entries.findIndex(each => each.key === key)
  readonly property var entry: entries[index]

  signal activated(var entry)
  signal dismissed(var entry)
  signal pushedUp

  function move(step) {
    if (entries.length === 0) return
    byKeyboard = true
    if (index === 0 && step < 0) return pushedUp()
    key = entries[Math.max(0, Math.min(entries.length - 1, index < 0 ? lastIndex : index + step))].key
  }

  // Moves the cursor to a hovered entry, but only if the pointer has moved: scrolling causes hovers too.
  function hover(entryKey, position) {
    if (position.x === pointer.x && position.y === pointer.y) return
    pointer = position
    byKeyboard = false
    key = entryKey
  }

  function activate() {
    if (index < 0) move(0)
    else activated(entry)
  }

  function dismiss() {
    if (!entry?.dismiss.length) return
    dismissed(entry)
    move(1)
  }

  function reset() {
    key = ""
    lastIndex = 0
  }

  onIndexChanged: if (index >= 0) lastIndex = index
}
