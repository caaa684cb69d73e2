pragma Singleton

import QtQuick
import qs.Commons
import qs.Commons as Commons

// The theme's colours and font. `Commons.Color` is always qualified: Qt 6.12 has a Color of its own.
QtObject {
  property var bar: null

  readonly property color foreground: bar ? bar.foreground : Commons.Color.foreground
  readonly property color dim: Util.alpha(foreground, 0.75)
  readonly property color accent: Commons.Color.accent
  readonly property color urgent: bar ? bar.urgent : Commons.Color.urgent
  readonly property string fontFamily: bar ? bar.fontFamily : Style.font.family
  readonly property real inset: Style.spacing.lg

  function tone(name: string): color {
    return name === "urgent" ? urgent : name === "accent" ? accent : name === "dim" ? dim : foreground
  }
}
