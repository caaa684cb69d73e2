import QtQuick

CursorSurface {
  id: root

  property string text: ""
  property string iconText: ""
  property bool selected: false
  property bool bordered: false
  property string fontFamily
  property real fontSize: 12
  property real verticalPadding: 6

  signal clicked
  signal hovered(bool inside)

  implicitWidth: label.width + 20
  implicitHeight: label.height + 2 * verticalPadding

  Text {
    id: label
    anchors.centerIn: parent
    text: root.text
    color: root.foreground
    font { pixelSize: root.fontSize; bold: root.selected }
  }

  MouseArea {
    anchors.fill: parent
    hoverEnabled: true
    onClicked: root.clicked()
    onContainsMouseChanged: root.hovered(containsMouse)
  }
}
