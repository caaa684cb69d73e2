pragma ComponentBehavior: Bound

import QtQuick
import qs.Commons

// Sections of entries, as views/panel/pages.py describes them.
Column {
  id: root

  required property var sections
  required property Cursor cursor
  property string expandedKey: ""
  property real scrolledTo: 0

  // Of a long list, only the rows near the view exist. They change a step at a time, not at each pixel.
  readonly property bool isLong: sections.reduce((count, section) => count + section.entries.length, 0) > 100
  readonly property real step: Style.space(400)
  readonly property real viewMiddle: (Math.round(scrolledTo / step) + 1) * step
  property real lastRowHeight: Style.space(40)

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

      Loader {
        id: slot

        required property int index
        readonly property bool isPlaced: y > 0 && (section.y > 0 || section.index === 0)

        width: section.width
        active: !root.isLong || isPlaced && Math.abs(section.y + y - root.viewMiddle) < 3 * root.step
        Component.onCompleted: if (!item) height = root.lastRowHeight

        sourceComponent: Entry {
          entry: section.content.entries[slot.index] ?? { key: "", glyph: "", tone: "", title: "", detail: "", note: "" }
          cursor: root.cursor
          expanded: root.expandedKey === entry.key
          onImplicitHeightChanged: slot.height = root.lastRowHeight = implicitHeight
        }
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
