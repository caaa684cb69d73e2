import QtQuick

Text {
  property color foreground
  property string fontFamily

  color: foreground
  font.pixelSize: 10
}
