.pragma library
.import "Status.js" as Status
.import "Format.js" as Format

// Pure rules for what to notify, and for how long to remember it.

const LONG_TURN_SECONDS = 30
const FRESH_MS = 6 * 60 * 1000 // longer than the longest poll interval

// The sources that an id of each kind comes from. While one cannot be read, its causes may well last.
const SOURCES = { gateway: ["gateway", "systemctl"], platform: ["gateway"], cron: ["cron"], kanban: ["kanban"] }

function lasting(ids, status) {
  const present = status.harness.attention.map(item => item.id).concat(longTurns(status).map(turnId))
  const unread = status.harness.problems.map(problem => problem.source)
  const unknown = id => (SOURCES[String(id).split(":")[0]] ?? ["companion"]).some(source => unread.includes(source))
  return ids.filter(id => present.includes(id) || unknown(id))
}

// Each notice is {id, headline, body, pid}. With a pid, it is dropped if that terminal has the focus.
function ofAttention(status, items) {
  return items.map(item => notice(status, item.id, item.title, item.detail, item.profile, Status.sessionOf(status, item)))
}

function ofFinishedTurns(status, now) {
  return longTurns(status)
    .filter(session => now - Date.parse(session.turn.since) < FRESH_MS)
    .map(session => {
      const headline = `Finished after ${Format.duration(session.turn.seconds)}`
      return notice(status, turnId(session), headline, session.title, session.profile, session)
    })
}

// At most `room` notices: the last one stands for all that do not fit.
function fitted(notices, room) {
  if (notices.length <= room) return notices
  const rest = notices.length - room + 1
  const summary = { headline: `Hermes: ${rest} ${room > 1 ? "more " : ""}things to look at`, body: "", pid: 0 }
  return notices.slice(0, room - 1).concat([summary])
}

function longTurns(status) {
  return status.harness.sessions.filter(
    ({ turn }) => turn?.state === "finished" && turn.inTerminal && turn.seconds >= LONG_TURN_SECONDS)
}

function turnId(session) {
  return `finished:${session.turn.id}`
}

function notice(status, id, title, detail, profile, session) {
  return {
    id,
    headline: `Hermes: ${title}`,
    body: Format.joined([detail, Format.profileNote(status, profile)]),
    pid: session?.turn?.inTerminal ? session.pid ?? 0 : 0
  }
}
