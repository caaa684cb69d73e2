pragma ComponentBehavior: Bound

import QtQuick
import qs.Commons
import "../service"

// The open panel: one page at a time, above a footer that stays in view. Created at each opening.
Item {
  id: root

  property string pageName: "Now"
  property var unfolded: []
  property string expandedKey: ""
  property bool enterPending: false
  property real now: Date.now()

  readonly property var frame: Hermes.frame
  readonly property var pageNames: ["Now", "History", "Usage", "Jobs"]
  readonly property bool present: frame?.pages.History !== undefined // there is a Hermes, here or on a host
  readonly property var page: frame?.pages[pageName] ?? null
  readonly property bool isTyping: search.activeFocus
  readonly property var choices: finder.section ? [] : page?.choices ?? []
  readonly property bool canSearch: frame?.canSearch ?? false
  readonly property real strength: frame?.isDim && !finder.section ? 0.6 : 1
  readonly property var upper: finder.section ? [finder.section] : (page?.upper ?? []).map(withoutFolded)
  readonly property var lower: page?.lower ?? []
  readonly property var buttons: frame?.buttons ?? []
  readonly property var keys: [
    ["j k ↑ ↓", "Move the cursor"],
    ["↵", "Act on the row"],
    ["1 2 3 4", pageNames.join(", ")],
    ["h l ← →", "Another profile or host"],
    ["/", "Search all sessions"],
    ["n", "New session"],
    ["N", "New session in the row's folder"],
    ["x", "Hide an item, or mark news as read"],
    ["u", "Unhide"],
    ["m", "Mark all news as read"],
    ["t", "Send a test alert"],
    ["p", "Privacy on or off"],
    ["r", "Refresh"],
    ["Tab ⇧Tab", "The bar's next or previous panel"],
    ["?", "Show or leave this list"],
    ["Esc", "Close"]
  ].map(([label, value]) => ({ label, value }))

  readonly property Cursor cursor: Cursor {
    entries: [...root.upper, ...root.lower].reduce((all, section) => all.concat(section.entries), []).concat(root.buttons)
    onActivated: entry => root.activate(entry)
    onDismissed: entry => Hermes.acts.dismiss(entry.dismiss)
    onPushedUp: {
      // Scroll to the top, and clear the cursor: on a small screen the header and the first entry do not both fit.
      if (scroller.contentY > 0) reset()
      scroller.contentY = 0
    }
    onIndexChanged: Qt.callLater(root.scrollToCursor)
  }

  signal privacyToggled
  signal searchLeft
  signal tabbed(int direction)

  function withoutFolded(section) {
    const isShown = entry => entry.fold ? unfolded.includes(entry.fold) : !unfolded.includes(entry.unfolds)
    return Object.assign({}, section, { entries: section.entries.filter(isShown) })
  }

  // Returns the footer's key hints: those of the entry under the cursor, or else the page's.
  function hints() {
    if (!frame?.pages.History) return "" // `present` may not yet have followed the frame
    const ofEntry = [cursor.entry?.enterHint, ...cursor.entry?.hints ?? []].filter(Boolean)
    const usual = [...ofEntry.length > 0 ? ofEntry : (page ?? frame.pages.Now).hints, frame.undoHint]
    return (isTyping ? ["↑↓ choose", cursor.entry?.enterHint, "Esc stop searching"] : usual).filter(Boolean).join(" · ")
  }

  function activate(entry) {
    if (entry.go.length > 0) Hermes.acts.go(entry.go)
    else if (entry.unfolds) unfolded = unfolded.concat([entry.unfolds])
    else if (entry.key === "setup") Hermes.acts.setUpCompanion()
    else if (entry.key === "phone") Hermes.acts.setUpPhone()
    else if (entry.key.startsWith("test")) Hermes.acts.test()
    else if (entry.key === "install") Hermes.acts.openInstallMenu()
    else expandedKey = expandedKey === entry.key ? "" : entry.key
  }

  function press(key) {
    if (key.toLowerCase() === "r") Hermes.refresh()
    else if (key === "p") privacyToggled()
    else if (key === "u") Hermes.acts.undo()
    else if (key === "m") Hermes.acts.dismiss(["read"])
    else if (key === "t") Hermes.acts.test()
    else if (key === "?") showPage(pageName === "Keys" ? "Now" : "Keys")
    else if (!present) return
    else if (pageNames[key - 1]) showPage(pageNames[key - 1])
    else if (key === "/" && canSearch) startSearch()
    else if (key === "n") Hermes.acts.go(frame.newSession)
    else if (key === "N") Hermes.acts.go(cursor.entry?.newHere ?? [])
  }

  function startSearch() {
    showPage("History")
    search.forceActiveFocus()
  }

  function stopSearch() {
    search.text = ""
    searchLeft()
  }

  // Opens the match under the cursor. If the search is still running, waits for its result first.
  function activateMatch() {
    enterPending = finder.section !== null && !finder.settled
    if (!enterPending && cursor.entry?.key.startsWith("session:")) activate(cursor.entry)
  }

  function takeAnswer() {
    cursor.reset()
    if (!finder.settled) return
    if (finder.section.entries.length > 0) cursor.move(0)
    if (enterPending) activateMatch()
  }

  function showPage(name) {
    stopSearch()
    pageName = name
    cursor.reset()
    scroller.contentY = 0
  }

  function showWantedPage() {
    if (pageNames.includes(Hermes.wantedPage)) showPage(Hermes.wantedPage)
    Hermes.wantedPage = ""
  }

  function showPlace(key) {
    Hermes.place = key
    cursor.reset()
  }

  function switchPlace(step) {
    if (choices.length < 2) return
    const index = choices.findIndex(each => each.key === (Hermes.place || frame.place))
    showPlace(choices[(index + step + choices.length) % choices.length].key)
  }

  // Scrolls the cursor's entry into view. The first entry scrolls to the top, and a footer button to the end.
  function scrollToCursor() {
    if (!cursor.byKeyboard || cursor.index < 0) return
    scroller.reveal(above.itemFor(cursor.key) ?? below.itemFor(cursor.key), cursor.index === 0)
  }

  implicitHeight: scroller.wantedHeight + Style.spacing.xl + footer.height

  Component.onCompleted: {
    Hermes.acts.message = ""
    showWantedPage()
  }
  Component.onDestruction: Hermes.place = ""

  Connections {
    target: Hermes
    function onSummoned() { root.showWantedPage() }
  }

  // The rows have countdowns, and a tool call writes no bell.
  Timer {
    interval: 1000
    running: true
    repeat: true
    onTriggered: {
      root.now = Date.now()
      Hermes.look()
    }
  }

  Finder {
    id: finder
    query: search.text
    privacy: Hermes.settings.privacy
    onQueryChanged: root.enterPending = false
    onAnswerChanged: Qt.callLater(root.takeAnswer)
  }

  Scroller {
    id: scroller
    anchors { top: parent.top; left: parent.left; right: parent.right; bottom: footer.top; bottomMargin: Style.spacing.xl }
    onMoved: Qt.callLater(root.scrollToCursor)

    Hero {
      width: parent.width
      now: root.now
    }

    Choices {
      options: root.present ? root.pageNames.map(name => ({ key: name, label: name })) : []
      chosen: root.pageName
      bordered: false
      onPicked: name => root.showPage(name)
    }

    SearchField {
      id: search
      visible: root.pageName === "History" && root.canSearch
      onAccepted: root.activateMatch()
      onMoved: step => root.cursor.move(step)
      onTabbed: direction => root.tabbed(direction)
      onEscaped: root.stopSearch()
    }

    Choices {
      options: root.pageName === "Now" ? [] : root.choices
      chosen: root.frame?.place ?? ""
      onPicked: key => root.showPlace(key)
    }

    Note { text: finder.section ? "" : root.page?.caveat ?? "" }

    EntrySections {
      id: above
      opacity: root.pageName === "Now" ? 1 : root.strength
      sections: root.upper
      cursor: root.cursor
      expandedKey: root.expandedKey
    }

    StatusSection {
      facts: root.page?.facts ?? []
      places: root.choices
      shown: root.frame?.place ?? ""
      onChosen: key => root.showPlace(key)
    }

    StatusSection {
      title: "Keys"
      isTable: true
      facts: root.pageName === "Keys" ? root.keys : []
      places: []
      shown: ""
    }

    UsagePage {
      width: parent.width
      opacity: root.strength
      content: root.page?.usage ?? null
    }

    EntrySections {
      id: below
      sections: root.lower
      cursor: root.cursor
      expandedKey: root.expandedKey
    }

    UsageCharts {
      width: parent.width
      opacity: root.strength
      content: root.page?.usage ?? null
    }
  }

  Footer {
    id: footer
    anchors { left: parent.left; right: parent.right; bottom: parent.bottom }
    cursor: root.cursor
    buttons: root.buttons
    hints: root.hints()
  }
}
