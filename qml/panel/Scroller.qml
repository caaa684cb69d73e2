import QtQuick
import qs.Commons
import "../bar"

// A scrolling column. It shows a scroll bar when its content does not fit.
Item {
  id: root

  default property alias content: column.data
  readonly property real wantedHeight: column.height
  property alias contentY: flickable.contentY
  readonly property bool nearsEnd: flickable.contentY + 2 * height > column.height

  signal moved
  signal scrolledByHand

  // Scrolls a row into view, or to the end if `row` is null.
  function reveal(row: Item, isFirst: bool) {
    let y = isFirst ? 0 : row ? flickable.contentY : flickable.contentHeight
    if (row) {
      const top = row.mapToItem(column, 0, 0).y
      y = Math.min(top - Style.space(28), Math.max(y, top + row.height - flickable.height))
    }
    flickable.contentY = Math.max(0, Math.min(y, flickable.contentHeight - flickable.height))
  }

  Flickable {
    id: flickable
    anchors.fill: parent
    contentHeight: column.height
    boundsBehavior: Flickable.StopAtBounds
    clip: true
    onContentHeightChanged: root.moved()
    onHeightChanged: root.moved()
    onMovementStarted: root.scrolledByHand()

    Column {
      id: column
      width: flickable.width
      spacing: Style.spacing.xl
    }
  }

  Rectangle {
    anchors { left: parent.right; leftMargin: Style.spacing.sm }
    y: flickable.visibleArea.yPosition * flickable.height
    width: Style.spacing.xxs
    height: flickable.visibleArea.heightRatio * flickable.height
    visible: flickable.contentHeight > flickable.height + 1
    radius: width / 2
    color: Util.alpha(Look.foreground, 0.35)
  }
}
