import QtQuick

Item {
  property QtObject bar: null
  property string moduleName: ""
  property var settings: ({})
}
