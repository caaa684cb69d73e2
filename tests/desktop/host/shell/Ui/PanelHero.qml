import QtQuick

Row {
  id: root

  property Component iconComponent: null
  property string title: ""
  property string meta: ""
  property string detail: ""
  property color foreground
  property string fontFamily

  spacing: 14

  Loader { sourceComponent: root.iconComponent }
  Text { text: root.title; color: root.foreground }
  Text { text: root.meta.toUpperCase(); color: root.foreground }
  Text { text: root.detail; color: root.foreground }
}
