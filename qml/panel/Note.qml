import QtQuick
import qs.Commons
import "../bar"

// Wrapped text across the panel's width. It is hidden when empty.
Label {
  width: parent ? parent.width : 0
  leftPadding: Look.inset
  rightPadding: Look.inset
  visible: text !== ""
  tone: "dim"
  wrapMode: Text.Wrap
  font.pixelSize: Style.font.bodySmall
}
