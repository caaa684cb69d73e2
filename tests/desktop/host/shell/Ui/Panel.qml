import QtQuick

Item {
  property QtObject bar: null
  property string moduleName: ""
  property var settings: ({})
  property bool popoutSwitchClosing: false
  readonly property bool opened: state === "open"

  states: State { name: "open" }

  function open() { state = "open" }
  function close() { state = "" }
  function toggle() { state = opened ? "" : "open" }
  function closeForPopoutSwitch() { close() }
}
