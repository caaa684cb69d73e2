pragma Singleton
import QtQuick

QtObject {
  function alpha(base: color, opacity: real): color { return Qt.alpha(base, opacity) }
  function shellQuote(word: string): string { return `'${word.split("'").join(`'"'"'`)}'` }
}
