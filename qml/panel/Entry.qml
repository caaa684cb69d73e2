import QtQuick
import qs.Commons
import qs.Ui as Ui
import "../bar"

// A selectable row. views/panel/rows.py describes an entry.
Ui.CursorSurface {
  id: root

  required property var entry
  required property Cursor cursor
  property bool expanded: false

  readonly property bool hideable: hasCursor && entry.dismiss?.length > 0
  readonly property bool whole: entry.lines === 0 || expanded

  hasCursor: cursor.key === entry.key
  foreground: Look.foreground
  implicitHeight: lines.height + 2 * lines.y
  opacity: entry.isGone ? 0.4 : 1

  MouseArea {
    anchors.fill: parent
    hoverEnabled: true
    cursorShape: root.entry.enterHint ? Qt.PointingHandCursor : Qt.ArrowCursor
    onPositionChanged: mouse => root.cursor.hover(root.entry.key, mapToItem(null, mouse.x, mouse.y))
    onClicked: root.cursor.activated(root.entry)
  }

  Label {
    id: glyph
    anchors { left: parent.left; leftMargin: Look.inset; baseline: note.baseline }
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
      anchors { left: parent.left; right: parent.right; rightMargin: corner.width ? corner.width + Style.spacing.lg : 0 }
      text: root.entry.title
      tone: root.entry.unfolds ? "dim" : ""
      font.bold: root.entry.isMarked === true
      wrapMode: root.whole ? Text.Wrap : Text.NoWrap
    }

    Label {
      id: doing
      anchors { left: parent.left; right: parent.right; rightMargin: aside.visible ? aside.width + Style.spacing.lg : 0 }
      visible: text !== ""
      text: root.entry.doing ?? ""
      tone: root.entry.tone
      font.pixelSize: Style.font.bodySmall
    }

    Row {
      id: last
      width: parent.width
      spacing: Style.spacing.md

      Label {
        id: lead
        width: Math.min(implicitWidth, last.width / 2)
        visible: text !== ""
        text: root.entry.lead ?? ""
        elide: Text.ElideLeft
        font.pixelSize: Style.font.bodySmall
      }

      Label {
        width: last.width - (lead.visible ? lead.width + last.spacing : 0)
        visible: text !== ""
        text: root.entry.detail
        tone: "dim"
        font.pixelSize: Style.font.bodySmall
        wrapMode: root.whole || root.entry.lines > 1 ? Text.Wrap : Text.NoWrap
        maximumLineCount: root.whole ? 12 : root.entry.lines ?? 1
      }
    }
  }

  Item {
    id: corner
    anchors.right: lines.right
    width: note.width + (cross.visible ? cross.width + Style.spacing.md : 0)
  }

  Label {
    id: note
    y: lines.y + title.baselineOffset - baselineOffset
    anchors.left: corner.left
    width: Math.min(implicitWidth, root.width / 2)
    text: root.entry.note
    tone: root.entry.noteTone ?? ""
    font.pixelSize: Style.font.bodySmall
  }

  Label {
    id: cross
    anchors { right: lines.right; baseline: note.baseline }
    visible: root.hideable
    text: "×"

    MouseArea {
      anchors { fill: parent; margins: -Style.spacing.md }
      cursorShape: Qt.PointingHandCursor
      onClicked: root.cursor.dismissed(root.entry)
    }
  }

  Label {
    id: aside
    anchors.right: lines.right
    y: lines.y + doing.y + doing.baselineOffset - baselineOffset
    visible: text !== ""
    text: root.entry.aside ?? ""
    tone: root.entry.asideTone ?? ""
    font.pixelSize: Style.font.caption
  }
}
