import QtQuick

Rectangle {
  property bool hasCursor: false
  property color foreground

  color: Qt.alpha(foreground, hasCursor ? 0.1 : 0)
}
