import QtQuick
import qs.Commons
import qs.Ui as Ui
import "../bar"
import "../service"
import "../js/Format.js" as Format
import "../js/Rows.js" as Rows
import "../js/Status.js" as Status

// The sections in a scrolling column, above a footer that stays in view. Made anew at each opening.
Item {
  id: root

  required property Launcher launcher

  property string chosenProfile: ""
  property var unfolded: []
  property string expandedKey: ""
  property real now: Date.now()

  readonly property var status: Hermes.status
  readonly property var profiles: status?.harness.profiles ?? []
  readonly property var profile: view?.profile ?? null
  readonly property bool installed: status?.installed ?? false
  // In one property, so that no binding sees the profile of a status that has just gone.
  readonly property var view: status && status.harness.state !== "missing" ? { status, profile: Status.profileNamed(status, chosenProfile) } : null
  readonly property bool mentionsCompanion: installed && Hermes.memory.ready && !Hermes.memory.companionMentioned
    && profiles.every(each => each.companion === "absent")
  readonly property list<EntrySection> lists: [attention, sessions, jobs, problems]

  readonly property Cursor cursor: Cursor {
    entries: [...attention.entries, ...sessions.entries, ...jobs.entries, ...problems.entries]
      .concat(root.installed ? [{ key: "open" }] : [])
    onActivated: entry => root.activate(entry)
    onDismissed: entry => Hermes.acts.run("hide", entry.item.id)
    onPushedUp: {
      // On a small screen, what lies above the first stop can be seen only without it.
      if (scroller.contentY > 0) reset()
      scroller.contentY = 0
    }
    onIndexChanged: Qt.callLater(root.scrollToCursor)
  }

  function activate(entry) {
    if (entry.key === "open") launcher.openHermes(profile.name === status.harness.profile ? "" : profile.name)
    else if (entry.unfolds) unfolded = unfolded.concat([entry.unfolds])
    else if (entry.session) launcher.openSession(entry.session)
    else expandedKey = expandedKey === entry.key ? "" : entry.key
  }

  function showProfile(name) {
    chosenProfile = name
    cursor.reset()
  }

  function switchProfile(step) {
    if (profiles.length < 2) return
    const index = profiles.findIndex(each => each.name === profile.name)
    showProfile(profiles[(index + step + profiles.length) % profiles.length].name)
  }

  // The first and the last stop also bring the ends of the column into view, which have no stops.
  function scrollToCursor() {
    if (!cursor.byKeyboard || cursor.index < 0) return
    const row = Array.from(lists).map(list => list.itemFor(cursor.key)).find(Boolean)
    let y = cursor.index === 0 ? 0 : row ? scroller.contentY : scroller.contentHeight
    if (row) {
      const top = row.mapToItem(column, 0, 0).y
      y = Math.min(top - Style.space(28), Math.max(y, top + row.height - scroller.height))
    }
    scroller.contentY = Math.max(0, Math.min(y, scroller.contentHeight - scroller.height))
  }

  implicitHeight: column.height + (footer.visible ? footer.height + Style.spacing.xxl : 0)

  onStatusChanged: now = Date.now()
  Component.onCompleted: {
    launcher.whereabouts = ""
    Hermes.acts.error = ""
  }
  Component.onDestruction: if (mentionsCompanion) Hermes.memory.markCompanionMentioned()

  Timer {
    interval: Hermes.error ? 1000 : 30000
    running: true
    repeat: true
    onTriggered: root.now = Date.now()
  }

  Flickable {
    id: scroller
    width: parent.width
    height: parent.height - (root.implicitHeight - column.height)
    contentHeight: column.height
    boundsBehavior: Flickable.StopAtBounds
    clip: true
    onContentHeightChanged: Qt.callLater(root.scrollToCursor)
    onHeightChanged: Qt.callLater(root.scrollToCursor)

    Column {
      id: column
      width: parent.width
      spacing: Style.spacing.xl

      Hero {
        width: parent.width
        now: root.now
      }

      EntrySection {
        id: attention
        title: "Needs you"
        entries: root.status ? Rows.grouped(Rows.attention(root.status, Hermes.attention), root.unfolded) : []
        note: Format.leftOut(root.status?.harness.omitted.attention)
        cursor: root.cursor
        expandedKey: root.expandedKey
      }

      StatusSection {
        facts: root.view ? Rows.facts(root.view.status, root.view.profile, root.now) : []
        profiles: root.profiles
        shown: root.profile?.name ?? ""
        onChosen: name => root.showProfile(name)
      }

      EntrySection {
        id: sessions
        title: "Sessions"
        entries: root.view ? Rows.folded(Rows.sessions(root.view.status, root.view.profile, root.now), title, root.unfolded) : []
        cursor: root.cursor
      }

      UsageSection {
        usage: root.view?.status.harness.usage ?? null
        severalProfiles: root.profiles.length > 1
        costsHidden: root.status?.harness.private ?? false
      }

      EntrySection {
        id: jobs
        title: "Scheduled jobs"
        note: Format.jobsNote(root.view?.status.harness.cron.filter(job => job.profile === root.view.profile.name) ?? [])
        entries: root.view ? Rows.folded(Rows.jobs(root.view.status, root.view.profile, root.now), title, root.unfolded) : []
        cursor: root.cursor
        expandedKey: root.expandedKey
      }

      EntrySection {
        id: problems
        title: "Could not read"
        entries: root.status ? Rows.problems(root.status) : []
        cursor: root.cursor
      }

      Label {
        x: Look.inset
        width: parent.width - 2 * Look.inset
        visible: root.mentionsCompanion
        text: "To know the moment Hermes waits for an approval or an answer, add the companion. The README says how."
        tone: "dim"
        wrapMode: Text.Wrap
        font.pixelSize: Style.font.caption
      }
    }
  }

  Rectangle {
    x: parent.width + Style.spacing.sm
    y: scroller.visibleArea.yPosition * scroller.height
    width: Style.spacing.xxs
    height: scroller.visibleArea.heightRatio * scroller.height
    visible: scroller.contentHeight > scroller.height + 1
    radius: width / 2
    color: Util.alpha(Look.foreground, 0.35)
  }

  Column {
    id: footer
    anchors.bottom: parent.bottom
    width: parent.width
    visible: root.installed
    spacing: Style.spacing.lg

    Label {
      x: Look.inset
      width: parent.width - 2 * Look.inset
      visible: text !== ""
      text: Hermes.acts.error || root.launcher.whereabouts
      wrapMode: Text.Wrap
      font.pixelSize: Style.font.bodySmall
    }

    Ui.Button {
      width: parent.width
      text: "Open Hermes"
      iconText: Format.GLYPHS.terminal
      bordered: true
      hasCursor: root.cursor.key === "open"
      foreground: Look.foreground
      fontFamily: Look.fontFamily
      onHovered: inside => { if (inside) root.cursor.key = "open" }
      onClicked: root.activate({ key: "open" })
    }
  }
}
