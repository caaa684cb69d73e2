import QtQuick
import qs.Commons
import qs.Ui as Ui
import "../bar"

// A row that the cursor can rest on. Rows.js describes an entry.
Ui.CursorSurface {
  id: root

  required property var entry
  required property Cursor cursor
  property bool expanded: false

  readonly property bool hideable: hasCursor && entry.item !== undefined

  hasCursor: cursor.key === entry.key
  foreground: Look.foreground
  implicitHeight: lines.height + 2 * Style.spacing.sm

  MouseArea {
    anchors.fill: parent
    hoverEnabled: true
    cursorShape: root.entry.session || root.entry.unfolds ? Qt.PointingHandCursor : Qt.ArrowCursor
    onPositionChanged: mouse => root.cursor.hover(root.entry.key, mapToItem(null, mouse.x, mouse.y))
    onClicked: root.cursor.activated(root.entry)
  }

  Label {
    id: glyph
    x: Look.inset
    anchors.baseline: note.baseline
    width: Style.space(22)
    text: root.entry.glyph
    tone: root.entry.tone
    font.pixelSize: Style.font.icon
  }

  Column {
    id: lines
    y: Style.spacing.sm
    anchors { left: glyph.right; right: parent.right; rightMargin: Look.inset }
    spacing: Style.spacing.hairline

    Label {
      id: title
      width: parent.width - (note.text ? note.width + Style.spacing.lg : 0)
      text: root.entry.title
      tone: root.entry.unfolds && root.entry.tone === "dim" ? "dim" : ""
      wrapMode: root.entry.wrapped || root.expanded ? Text.Wrap : Text.NoWrap
    }

    Label {
      width: parent.width
      visible: text !== ""
      text: root.entry.detail
      tone: "dim"
      font.pixelSize: Style.font.bodySmall
      wrapMode: Text.Wrap
      maximumLineCount: root.entry.wrapped || root.expanded ? 12 : root.entry.brief ? 1 : 2
    }
  }

  Label {
    id: note
    y: lines.y + title.baselineOffset - baselineOffset
    anchors.right: lines.right
    width: Math.min(implicitWidth, root.width / 3)
    text: root.hideable ? "x hides" : root.entry.note
    tone: root.entry.item ? "dim" : root.entry.tone
    font.pixelSize: Style.font.bodySmall

    MouseArea {
      anchors { fill: parent; margins: -Style.spacing.sm }
      visible: root.hideable
      cursorShape: Qt.PointingHandCursor
      onClicked: root.cursor.dismissed(root.entry)
    }
  }
}
