import QtQuick
import qs.Commons
import "../bar"

// A horizontal bar that is filled to a given share, and palely to a second one.
Rectangle {
  id: root

  required property real share
  property real paleShare: 0
  property string tone: "dim"

  height: Style.spacing.sm
  radius: Math.min(Style.cornerRadius, height / 2)
  color: Util.alpha(Look.foreground, 0.15)

  component Fill: Rectangle {
    property real share: 0

    anchors.left: parent.left
    width: share > 0 ? Math.max(Style.spacing.xxs, parent.width * Math.min(1, share)) : 0
    height: parent.height
  }

  Fill {
    share: root.paleShare
    radius: root.radius
    color: Util.alpha(Look.tone(root.tone), 0.35)
  }

  Fill {
    share: root.share
    radius: root.radius
    color: Look.tone(root.tone)
  }
}
