pragma ComponentBehavior: Bound

import QtQuick
import qs.Commons
import "../bar"
import "../service"

// The panel: one page at a time, between a header and a footer that stay in view.
// While it is closed it keeps its last frame, so that it costs nothing then, and has little to do on opening.
Item {
  id: root

  required property bool isShown
  property var frame
  property string pageName: "Now"
  property bool isUnfolded: false
  property string expandedKey: ""
  property bool enterPending: false
  property real now: Date.now()

  readonly property var pageNames: ["Now", "History", "Usage", "Jobs"]
  readonly property bool present: frame?.pages.History !== undefined // there is a Hermes, here or on a host
  readonly property var page: months.page
  readonly property bool isTyping: search.activeFocus
  readonly property var choices: finder.section ? [] : page?.choices ?? []
  readonly property bool canSearch: frame?.canSearch ?? false
  readonly property real strength: frame?.isDim && !finder.section ? 0.6 : 1
  readonly property var upper: finder.section ? [finder.section] : steady.shown
  readonly property var lower: (page?.lower ?? []).map(withoutFolded)
  readonly property var buttons: frame?.buttons ?? []
  readonly property var keys: [
    ["j k ↑ ↓", "Move the cursor"],
    ["↵", "Act on the row"],
    ["1 2 3 4", pageNames.join(", ")],
    ["h l ← →", "Another profile or host"],
    ["[ ]", "On Usage, an earlier or later month"],
    ["/", "Search all sessions"],
    ["n", "New session"],
    ["N", "New session in the row's folder"],
    ["x", "Hide an item, or mark news as read"],
    ["u", "Undo the last x or m"],
    ["m", "Mark all news as read"],
    ["t", "Send a test alert"],
    ["p", "Privacy on or off"],
    ["r", "Refresh"],
    ["Tab ⇧Tab", "The bar's next or previous panel"],
    ["?", "Show or leave this list"],
    ["Esc", "Close"]
  ].map(([label, value]) => ({ label, value }))

  readonly property Months months: Months { present: root.frame?.pages[root.pageName] ?? null }
  readonly property Cursor cursor: Cursor {
    entries: [...root.upper, ...root.lower].reduce((all, section) => all.concat(section.entries), []).concat(root.buttons)
    onActivated: entry => root.activate(entry)
    onDismissed: entry => {
      steady.letGo(entry.key)
      Hermes.acts.dismiss(entry.dismiss)
    }
    onPushedUp: scroller.contentY = 0
    onIndexChanged: Qt.callLater(root.scrollToCursor)
  }

  signal privacyToggled
  signal searchLeft
  signal tabbed(int direction)

  function withoutFolded(section) {
    const isShown = entry => isUnfolded ? !entry.unfolds : !entry.isFolded
    return Object.assign({}, section, { entries: section.entries.filter(isShown) })
  }

  // Returns the footer's key hints: those of the entry under the cursor, or else the page's.
  function hints() {
    if (!frame?.pages.History) return "" // `present` may not yet have followed the frame
    const ofEntry = [cursor.entry?.enterHint, ...cursor.entry?.hints ?? []].filter(Boolean)
    const usual = [...ofEntry.length > 0 ? ofEntry : (page ?? frame.pages.Now).hints, Hermes.acts.undos.length > 0 && "u\u00a0undo"]
    return (isTyping ? ["↑↓ choose", cursor.entry?.enterHint, "Esc stop searching"] : usual).filter(Boolean).join(" · ")
  }

  function activate(entry) {
    if (entry.go.length > 0) Hermes.acts.go(entry.go)
    else if (entry.restore.length > 0) Hermes.acts.run(entry.restore, false)
    else if (entry.unfolds) isUnfolded = true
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
    else if (key === "m") Hermes.acts.dismiss(frame?.readAll ?? [])
    else if (key === "t") Hermes.acts.test()
    else if (key === "?") showPage(pageName === "Keys" ? "Now" : "Keys")
    else if (!present) return
    else if (pageNames[key - 1]) showPage(pageNames[key - 1])
    else if (key === "/" && canSearch) startSearch()
    else if (key === "[" || key === "]") months.step(key === "[" ? -1 : 1)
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

  // Opens the match under the cursor. If the search has found nothing yet, waits for that first.
  function activateMatch() {
    enterPending = finder.section !== null && !finder.hasResult
    if (!enterPending && cursor.entry?.key.startsWith("session:")) activate(cursor.entry)
  }

  function takeFirstMatches() {
    cursor.reset()
    if (finder.section?.entries.length > 0) cursor.move(0)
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

  // Scrolls the cursor's entry into view. The first entry scrolls to the top, and a button to the end.
  function scrollToCursor() {
    if (!cursor.byKeyboard || cursor.index < 0) return
    scroller.reveal(above.itemFor(cursor.key) ?? below.itemFor(cursor.key), cursor.index === 0)
  }

  implicitHeight: header.height + scroller.wantedHeight + footer.height + 2 * Style.spacing.lg

  onIsShownChanged: {
    if (isShown) {
      now = Date.now()
      Hermes.acts.message = ""
      showWantedPage()
    } else {
      isUnfolded = false
      expandedKey = ""
      showPage("Now")
      showPlace("")
    }
  }

  Binding on frame {
    when: root.isShown
    value: Hermes.frame
    restoreMode: Binding.RestoreNone
  }

  Connections {
    target: Hermes
    function onSummoned() { if (root.isShown) root.showWantedPage() }
  }

  // The rows have countdowns, and a tool call writes no bell.
  Timer {
    interval: 1000
    running: root.isShown
    repeat: true
    onTriggered: {
      root.now = Date.now()
      Hermes.look()
    }
  }

  Finder {
    id: finder
    query: search.text
    profile: root.isShown ? root.page?.olderOf ?? "" : ""
    privacy: Hermes.settings.privacy
    today: new Date(root.now).toDateString()
    wantsMore: scroller.nearsEnd
    onQueryChanged: root.enterPending = false
    onHasResultChanged: if (hasResult && section) Qt.callLater(root.takeFirstMatches)
  }

  Steady {
    id: steady
    sections: finder.withOlder(root.page?.upper ?? [])
    subject: [root.pageName, root.frame?.place, root.frame?.private].join()
    holds: root.isShown && pointer.hovered && !root.cursor.byKeyboard
  }

  Column {
    id: header
    width: parent.width
    spacing: Style.spacing.lg

    Hero {
      width: parent.width
      now: root.now
    }

    Item {
      width: parent.width
      height: Math.max(tabs.height, actions.height)

      Choices {
        id: tabs
        options: root.present ? root.pageNames.map(name => ({ key: name, label: name })) : []
        chosen: root.pageName
        bordered: false
        onPicked: name => root.showPage(name)
      }

      Actions {
        id: actions
        anchors { right: parent.right; rightMargin: Look.inset }
        cursor: root.cursor
        buttons: root.buttons
      }
    }
  }

  Scroller {
    id: scroller
    anchors { top: header.bottom; bottom: footer.top; topMargin: Style.spacing.lg; bottomMargin: Style.spacing.lg }
    width: parent.width
    onMoved: Qt.callLater(root.scrollToCursor)
    onScrolledByHand: root.cursor.byKeyboard = false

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
      scrolledTo: scroller.contentY
      cursor: root.cursor
      expandedKey: root.expandedKey

      HoverHandler { id: pointer }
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
      months: root.months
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

  Column {
    id: footer
    anchors.bottom: parent.bottom
    width: parent.width
    spacing: Style.spacing.md

    Note {
      text: Hermes.acts.message
      tone: ""
    }

    Note {
      text: root.hints()
      horizontalAlignment: Text.AlignHCenter
      font.pixelSize: Style.font.caption
    }
  }
}
