import QtQuick

// Keeps each row in its place while the pointer is over the rows. A new one goes to the end of its section,
// and one that has gone stays, pale and with no action.
QtObject {
  id: root

  required property var sections
  required property string subject // rows of another subject are never kept
  required property bool holds
  property var shown: []
  property string shownSubject: ""
  property string freedKey: ""

  // Lets a row go that the user has dismissed.
  function letGo(key: string) { freedKey = key }

  function update() {
    const keeps = holds && subject === shownSubject
    shown = keeps ? sections.map(section => inOldOrder(section, shown.find(each => each.title === section.title))) : sections
    shownSubject = subject
  }

  function inOldOrder(section, before) {
    const entries = new Map()
    for (const entry of before?.entries ?? []) {
      const isStillThere = section.entries.some(each => each.key === entry.key)
      const idle = { isGone: true, go: [], dismiss: [], newHere: [], hints: [], enterHint: "" }
      if (isStillThere || entry.key !== freedKey) entries.set(entry.key, Object.assign({}, entry, idle))
    }
    for (const entry of section.entries) entries.set(entry.key, entry)
    return Object.assign({}, section, { entries: Array.from(entries.values()) })
  }

  // The sections and the subject change one after the other, so rows are kept only once both have.
  onSectionsChanged: holds ? Qt.callLater(update) : update()
  onSubjectChanged: Qt.callLater(update)
  onHoldsChanged: update()
  Component.onCompleted: update()
}
