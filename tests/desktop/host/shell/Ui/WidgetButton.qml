import QtQuick
import qs.Commons

Item {
  id: root

  property var bar: null
  property string text: ""
  property string tooltipText: ""
  property color foreground: bar ? bar.barForeground : Color.foreground
  property color activeColor: bar ? bar.urgent : Color.urgent
  property bool dimmed: false
  property bool labelVisible: true
  property bool hasVisualContent: text !== ""
  property real fixedWidth: -1
  property real fixedHeight: -1
  readonly property bool vertical: bar ? bar.vertical : false

  signal pressed(int button)

  visible: hasVisualContent
  opacity: dimmed ? 0.45 : 1
  implicitWidth: fixedWidth > 0 ? fixedWidth : bar?.barSize ?? 0
  implicitHeight: fixedHeight > 0 ? fixedHeight : bar?.barSize ?? 0

  MouseArea {
    anchors.fill: parent
    acceptedButtons: Qt.LeftButton | Qt.MiddleButton | Qt.RightButton
    onClicked: mouse => root.pressed(mouse.button)
  }
}
