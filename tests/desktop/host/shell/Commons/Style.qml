pragma Singleton
import QtQuick

QtObject {
  component Fonts: QtObject {
    readonly property string family: "monospace"
    readonly property int caption: 10
    readonly property int bodySmall: 11
    readonly property int body: 12
    readonly property int icon: 14
    readonly property int display: 24
  }

  component Gaps: QtObject {
    readonly property int hairline: 1
    readonly property int xxs: 2
    readonly property int xs: 3
    readonly property int sm: 4
    readonly property int md: 6
    readonly property int lg: 8
    readonly property int xl: 10
    readonly property int xxl: 12
  }

  component BarSizes: QtObject {
    readonly property int iconSlot: 27
    readonly property int iconCanvas: 16
    readonly property int iconFont: 13
  }

  readonly property int cornerRadius: 0
  readonly property Fonts font: Fonts {}
  readonly property Gaps spacing: Gaps {}
  readonly property BarSizes bar: BarSizes {}

  function space(pixels: real): int { return Math.round(pixels) }
}
