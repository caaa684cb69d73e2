pragma Singleton
import QtQuick
import Quickshell
import Quickshell.Io

Singleton {
  readonly property string theme: file.text()
  readonly property color foreground: pick("foreground")
  readonly property color background: pick("background")
  readonly property color accent: pick("accent")
  readonly property color urgent: pick("red")

  function pick(name: string): string {
    return theme.match(new RegExp(`^${name} = "(.*)"`, "m"))?.[1] ?? "gray"
  }

  FileView {
    id: file
    path: `${Quickshell.env("HOME")}/.local/state/omarchy/current/theme/colors.toml`
    blockLoading: true
  }
}
