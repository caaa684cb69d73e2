pragma ComponentBehavior: Bound

import QtQuick
import qs.Commons
import qs.Ui as Ui
import "../bar"
import "../service"

// The footer: the last command's message, the buttons and the key hints. It does not scroll.
Column {
  id: root

  required property Cursor cursor
  required property var buttons
  required property string hints

  spacing: Style.spacing.md

  Note {
    text: Hermes.acts.message
    tone: ""
  }

  Row {
    id: row
    spacing: Style.spacing.md

    Repeater {
      model: root.buttons.length

      Ui.Button {
        required property int index
        readonly property var entry: root.buttons[index] ?? { key: "", title: "", glyph: "" }

        width: (root.width - (root.buttons.length - 1) * row.spacing) / root.buttons.length
        text: entry.title
        iconText: entry.glyph
        bordered: true
        hasCursor: root.cursor.key === entry.key
        foreground: Look.foreground
        fontFamily: Look.fontFamily
        onHovered: inside => { if (inside) root.cursor.key = entry.key }
        onClicked: root.cursor.activated(entry)
      }
    }
  }

  Note {
    text: root.hints
    horizontalAlignment: Text.AlignHCenter
    font.pixelSize: Style.font.caption
  }
}
