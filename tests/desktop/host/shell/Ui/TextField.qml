import QtQuick

TextInput {
  property string placeholderText
  property color placeholderTextColor
  property color foreground
  property real verticalPadding

  color: foreground
  padding: verticalPadding
}
