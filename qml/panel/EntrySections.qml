pragma ComponentBehavior: Bound

import QtQuick
import qs.Commons

// Sections of entries, as views/panel/pages.py describes them.
Column {
  id: root

  required property var sections
  required property Cursor cursor
  property string expandedKey: ""

  function itemFor(key: string): Item {
    const index = sections.findIndex(section => section.entries.some(entry => entry.key === key))
    const found = repeater.itemAt(index) as EntrySection
    return found ? found.itemFor(key) : null
  }

  width: parent ? parent.width : 0
  visible: sections.length > 0
  spacing: Style.spacing.xl

  component EntrySection: Section {
    id: section

    required property int index
    readonly property var content: root.sections[index] ?? { title: "", entries: [] }

    function itemFor(key: string): Item {
      return rows.itemAt(content.entries.findIndex(entry => entry.key === key))
    }

    title: content.title
    note: content.note ?? ""

    // The models are counts, not lists, so that a refresh updates the rows instead of recreating them.
    Repeater {
      id: rows
      model: section.content.entries.length

      Entry {
        required property int index

        width: section.width
        entry: section.content.entries[index] ?? { key: "", glyph: "", tone: "", title: "", detail: "", note: "" }
        cursor: root.cursor
        expanded: root.expandedKey === entry.key
      }
    }

    Note { text: section.content.remark ?? "" }
  }

  Repeater {
    id: repeater
    model: root.sections.length

    EntrySection {}
  }
}
