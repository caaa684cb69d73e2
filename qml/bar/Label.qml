import QtQuick
import qs.Commons

// Plain text in the theme's font. Use it for all text, so that nothing is read as markup.
Text {
  property string tone: ""

  textFormat: Text.PlainText
  elide: Text.ElideRight
  color: Look.tone(tone)
  font.family: Look.fontFamily
  font.pixelSize: Style.font.body
}
