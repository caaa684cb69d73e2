import QtQuick
import qs.Commons
import qs.Ui as Ui
import "../bar"

// A section of the panel: a separator line, a heading if it has a title, and its children.
Column {
  id: root

  required property string title
  property string note: ""

  width: parent ? parent.width : 0
  spacing: Style.spacing.xxs

  Ui.PanelSeparator { foreground: Look.foreground }

  Item {
    width: parent.width
    height: root.title ? heading.height + Style.spacing.lg + Style.spacing.xxs : Style.spacing.xxs

    Ui.PanelSectionHeader {
      id: heading
      anchors { left: parent.left; leftMargin: Look.inset }
      y: Style.spacing.lg
      text: root.title.toUpperCase()
      foreground: Look.foreground
      fontFamily: Look.fontFamily
    }

    Label {
      anchors { right: parent.right; rightMargin: Look.inset; baseline: heading.baseline }
      text: root.note
      tone: "dim"
      font.pixelSize: Style.font.caption
    }
  }
}
