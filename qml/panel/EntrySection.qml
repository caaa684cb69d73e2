pragma ComponentBehavior: Bound

import QtQuick

// A section of entries: what needs the user, sessions, jobs or problems. It vanishes when empty.
Section {
  id: root

  required property var entries
  required property Cursor cursor
  property string expandedKey: ""

  function itemFor(key: string): Item {
    return rows.itemAt(entries.findIndex(entry => entry.key === key))
  }

  visible: entries.length > 0

  // A count, not the list, so that a refresh updates the rows instead of making them again.
  Repeater {
    id: rows
    model: root.entries.length

    Entry {
      required property int index

      width: root.width
      entry: root.entries[index] ?? { key: "", glyph: "", tone: "", title: "", detail: "", note: "" }
      cursor: root.cursor
      expanded: root.expandedKey === entry.key
    }
  }
}
