import QtQuick

Rectangle {
  property color foreground

  width: parent.width
  height: 1
  color: Qt.alpha(foreground, 0.12)
}
