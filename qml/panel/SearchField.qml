import QtQuick
import qs.Commons
import qs.Ui as Ui
import "../bar"

// The search box. While it has the focus, letters are typed into it, and the arrows and Enter act on the list.
Ui.TextField {
  id: root

  signal moved(int step)
  signal tabbed(int direction)
  signal escaped

  anchors.horizontalCenter: parent?.horizontalCenter
  width: parent ? parent.width - 2 * Look.inset : 0
  placeholderText: "/ Search titles, folders and messages"
  placeholderTextColor: Util.alpha(Look.foreground, 0.6) // Omarchy's default looks like typed text on a light theme
  maximumLength: 200
  foreground: Look.foreground
  font.family: Look.fontFamily
  verticalPadding: Style.spacing.sm

  Keys.onDownPressed: moved(1)
  Keys.onUpPressed: moved(-1)
  Keys.onTabPressed: tabbed(1)
  Keys.onBacktabPressed: tabbed(-1)
  Keys.onEscapePressed: escaped()
}
