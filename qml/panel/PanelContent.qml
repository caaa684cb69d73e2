pragma ComponentBehavior: Bound

import QtQuick
import qs.Commons
import "../service"
import "../js/Pages.js" as Pages
import "../js/Places.js" as Places
import "../js/Usage.js" as Usage

// The open panel: one page at a time, above a footer that stays in view. Created at each opening.
Item {
  id: root

  property string page: Pages.NAMES[0]
  property string placeKey: ""
  property var unfolded: []
  property string expandedKey: ""
  property bool enterPending: false
  property real now: Date.now()

  // The input of Pages.js. It is one property, so that no binding sees a place from an earlier status.
  readonly property var view: Hermes.status
    ? { status: Hermes.status, place: Places.withKey(Hermes.status, placeKey), page, unfolded, found: finder.result, now }
    : null
  readonly property var usage: view?.page === "Usage" ? Usage.page(view.place.machine, now) : null
  readonly property bool isTyping: search.activeFocus
  readonly property bool present: view !== null && Pages.isPresent(view.status)
  readonly property var choices: present ? Pages.choices(view) : []
  readonly property bool canSearch: view?.status.harness.here ?? false
  readonly property real strength: view?.place.dim && !view.found ? 0.6 : 1
  readonly property var upper: view ? Pages.upper(view) : []
  readonly property var lower: view ? Pages.lower(view) : []
  readonly property var buttons: view ? Pages.buttons(view) : []

  readonly property Cursor cursor: Cursor {
    entries: [...root.upper, ...root.lower].reduce((all, section) => all.concat(section.entries), []).concat(root.buttons)
    onActivated: entry => root.activate(entry)
    onDismissed: entry => entry.reads ? Hermes.acts.read(entry.reads) : Hermes.acts.hide(entry.hides)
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

  function activate(entry) {
    if (entry.go) Hermes.acts.go(entry.go[0], entry.go.slice(1))
    else if (entry.unfolds) unfolded = unfolded.concat([entry.unfolds])
    else if (entry.key === "setup") Hermes.acts.setUpCompanion()
    else if (entry.key === "test") Hermes.acts.test()
    else if (entry.key === "install") Hermes.acts.openInstallMenu()
    else expandedKey = expandedKey === entry.key ? "" : entry.key
  }

  function press(key) {
    const session = cursor.entry?.session
    if (key.toLowerCase() === "r") Hermes.refresh()
    else if (key === "p") privacyToggled()
    else if (key === "u") Hermes.acts.undo()
    else if (key === "m") Hermes.acts.read()
    else if (key === "t") Hermes.acts.test()
    else if (key === "?") showPage(page === "Keys" ? Pages.NAMES[0] : "Keys")
    else if (!present) return
    else if (Pages.NAMES[key - 1]) showPage(Pages.NAMES[key - 1])
    else if (key === "/" && canSearch) startSearch()
    else if (key === "n" && !view.place.host) Hermes.acts.go("new", Pages.profileArguments(view))
    else if (key === "N" && session?.cwd) Hermes.acts.go("new", [`--profile=${session.profile}`, `--folder=${session.cwd}`])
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
    enterPending = finder.result?.settled === false
    if (!enterPending && cursor.entry?.session) activate(cursor.entry)
  }

  function takeAnswer() {
    cursor.reset()
    if (!finder.result?.settled) return
    if (finder.result.sessions.length > 0) cursor.move(0)
    if (enterPending) activateMatch()
  }

  function showPage(name) {
    stopSearch()
    page = name
    cursor.reset()
    scroller.contentY = 0
  }

  function showWantedPage() {
    if (Pages.NAMES.includes(Hermes.wantedPage)) showPage(Hermes.wantedPage)
    Hermes.wantedPage = ""
  }

  function showPlace(key) {
    placeKey = key
    cursor.reset()
  }

  function switchPlace(step) {
    if (choices.length < 2) return
    const index = choices.findIndex(each => each.key === view.place.key)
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
    Hermes.panels++
    showWantedPage()
  }
  Component.onDestruction: Hermes.panels--

  Connections {
    target: Hermes
    function onSummoned() { root.showWantedPage() }
  }

  Timer {
    interval: 1000
    running: true
    repeat: true
    onTriggered: root.now = Date.now()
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
      options: root.present ? Pages.NAMES.map(name => ({ key: name, label: name })) : []
      chosen: root.page
      bordered: false
      onPicked: name => root.showPage(name)
    }

    SearchField {
      id: search
      visible: root.page === "History" && root.canSearch
      onAccepted: root.activateMatch()
      onMoved: step => root.cursor.move(step)
      onTabbed: direction => root.tabbed(direction)
      onEscaped: root.stopSearch()
    }

    Choices {
      options: root.page === "Now" ? [] : root.choices
      chosen: root.view?.place.key ?? ""
      onPicked: key => root.showPlace(key)
    }

    Note { text: root.view ? Pages.caveat(root.view) : "" }

    EntrySections {
      id: above
      opacity: root.page === "Now" ? 1 : root.strength
      sections: root.upper
      cursor: root.cursor
      expandedKey: root.expandedKey
    }

    StatusSection {
      facts: root.view ? Pages.facts(root.view) : []
      places: root.choices
      shown: root.view?.place.key ?? ""
      onChosen: key => root.showPlace(key)
    }

    StatusSection {
      title: "Keys"
      isTable: true
      facts: root.page === "Keys" ? Pages.KEYS : []
      places: []
      shown: ""
    }

    UsagePage {
      width: parent.width
      opacity: root.strength
      visible: root.usage !== null
      content: root.usage ?? Usage.NONE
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
      visible: root.usage !== null
      content: root.usage ?? Usage.NONE
    }
  }

  Footer {
    id: footer
    anchors { left: parent.left; right: parent.right; bottom: parent.bottom }
    cursor: root.cursor
    buttons: root.buttons
    hints: root.view ? Pages.hints(root.view, root.cursor.entry, root.isTyping) : ""
  }
}
