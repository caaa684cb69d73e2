import QtQuick
import qs.Ui
import "ipc"

// A neighbour on the bar. It reports what the widget under test shows, and is the panel that Tab reaches.
BarWidget {
  id: root

  property bool opened: false
  property int frames: 0
  property int openedIn: 0
  property real changedAt: 0
  readonly property var window: Window.window
  property var watched: null

  function open() {
    opened = true
    bar.requestPopout(root)
  }
  function close() { opened = false }
  function closeForPopoutSwitch() { close() }

  function everything(object) {
    if (object.visible === false && object instanceof Item) return []
    const below = object instanceof Item ? Array.from(object.data) : []
    return below.reduce((all, child) => all.concat(everything(child)), [object])
  }

  function box(item) {
    const corner = item.mapToItem(null, 0, 0)
    return { x: corner.x, y: corner.y, width: item.width, height: item.height }
  }

  function label(item) {
    const found = Object.assign(box(item), { text: item.text, color: String(item.color), cursor: false, inView: true })
    found.plain = item.textFormat === Text.PlainText
    for (let above = item.parent; above; above = above.parent) {
      const frame = box(above)
      if (above.hasCursor) found.cursor = true
      if (above.clip && (found.y < frame.y - 1 || found.y + found.height > frame.y + frame.height + 1)) found.inView = false
    }
    return found
  }

  function labels(item) {
    return everything(item).filter(each => each instanceof Text && each.text).map(label)
  }

  function describe(widget) {
    const parts = everything(widget)
    const button = parts.find(part => part.tooltipText !== undefined)
    const popup = parts.find(part => part.focusTarget)
    watched = watched ?? button
    return Object.assign(box(widget), {
      opened: widget.opened,
      mapped: popup.visible,
      focused: popup.visible && popup.focusTarget.activeFocus,
      dimmed: button.dimmed,
      tooltip: button.tooltipText,
      marked: parts.some(part => part.objectName === "gatewayMark"),
      ringed: parts.some(part => part.objectName === "waitingMark"),
      icon: labels(button),
      panel: widget.opened ? labels(popup.focusTarget) : []
    })
  }

  // Opens a widget's panel. `openedIn` is then the milliseconds until its first frame, if that has its rows.
  function timeOpening(id) {
    const widget = bar.moduleWidgets(id)[0]
    const content = everything(widget).find(part => part.focusTarget).focusTarget
    const start = Date.now()
    openedIn = 0
    widget.open()
    const popupWindow = content.Window.window
    const onFrame = () => {
      popupWindow.frameSwapped.disconnect(onFrame)
      const taken = Date.now() - start
      openedIn = labels(content).length > 8 ? taken : -1
    }
    popupWindow.frameSwapped.connect(onFrame)
  }

  function report() {
    const widgets = bar.moduleWidgets(settings.target).map(describe)
    const neighbourOpened = bar.moduleWidgets(moduleName).some(spy => spy.opened)
    return { widgets, neighbourOpened, frames, openedIn, changedAt: changedAt / 1000 }
  }

  implicitWidth: 10
  implicitHeight: 10

  Component.onCompleted: Line.spies = Line.spies.concat([root])
  Component.onDestruction: Line.spies = Line.spies.filter(spy => spy !== root)

  Connections {
    target: root.window
    function onFrameSwapped() { root.frames++ }
  }

  Connections {
    target: root.watched
    function onInkChanged() { root.changedAt = Date.now() }
  }
}
