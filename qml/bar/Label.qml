import QtQuick
import qs.Commons

// All of our text is one of these, so none of it is ever read as markup.
Text {
  property string tone: ""

  textFormat: Text.PlainText
  elide: Text.ElideRight
  color: Look.tone(tone)
  font.family: Look.fontFamily
  font.pixelSize: Style.font.body
}
