import QtQuick
import qs.Commons
import "../bar"

// A horizontal bar that is filled to a given share.
Rectangle {
  id: root

  required property real share
  property string tone: "dim"

  height: Style.spacing.sm
  radius: Math.min(Style.cornerRadius, height / 2)
  color: Util.alpha(Look.foreground, 0.15)

  Rectangle {
    anchors.left: parent.left
    width: root.share > 0 ? Math.max(Style.spacing.xxs, parent.width * Math.min(1, root.share)) : 0
    height: parent.height
    radius: parent.radius
    color: Look.tone(root.tone)
  }
}
