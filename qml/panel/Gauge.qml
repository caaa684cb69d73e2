import QtQuick
import qs.Commons
import "../bar"

// A label and a value over a meter, with a remark below. views/panel/usage.py describes a gauge.
Column {
  id: root

  required property var gauge

  x: Look.inset
  width: (parent?.width ?? 0) - 2 * Look.inset
  topPadding: Style.spacing.md
  spacing: Style.spacing.xs

  Item {
    width: root.width
    height: value.height
    visible: root.gauge.label !== ""

    Label {
      anchors { left: parent.left; right: value.left; rightMargin: Style.spacing.lg }
      text: root.gauge.label
      font.pixelSize: Style.font.bodySmall
    }

    Label {
      id: value
      anchors.right: parent.right
      text: root.gauge.value
      tone: root.gauge.tone
      font.pixelSize: Style.font.bodySmall
    }
  }

  Meter {
    width: root.width
    visible: typeof root.gauge.share === "number"
    share: root.gauge.share ?? 0
    paleShare: root.gauge.mark ?? 0
    tone: root.gauge.tone
  }

  Label {
    width: root.width
    visible: text !== ""
    text: root.gauge.remark
    tone: root.gauge.mark > 1 ? "urgent" : "dim"
    wrapMode: Text.Wrap
    font.pixelSize: Style.font.caption
  }
}
