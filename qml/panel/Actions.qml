pragma ComponentBehavior: Bound

import QtQuick
import qs.Commons
import qs.Ui as Ui
import "../bar"

// The buttons beside the tabs. The cursor reaches them after the last row.
Row {
  id: root

  required property Cursor cursor
  required property var buttons

  spacing: Style.spacing.sm

  Repeater {
    model: root.buttons.length

    Ui.Button {
      required property int index
      readonly property var entry: root.buttons[index] ?? { key: "", title: "" }

      text: entry.title
      bordered: true
      hasCursor: root.cursor.key === entry.key
      foreground: Look.foreground
      fontFamily: Look.fontFamily
      fontSize: Style.font.bodySmall
      verticalPadding: Style.spacing.xs
      onHovered: inside => { if (inside) root.cursor.key = entry.key }
      onClicked: root.cursor.activated(entry)
    }
  }
}
