.pragma library
.import "Status.js" as Status
.import "Format.js" as Format

// Pure rules for what to notify, and for how long to remember it.

const LONG_TURN_SECONDS = 30
const FRESH_MS = 6 * 60 * 1000 // longer than the longest poll interval

// The sources that an id of each kind comes from. An id is "kind:profile:cause".
const SOURCES = { gateway: ["gateway", "systemctl"], platform: ["gateway"], cron: ["cron"], kanban: ["kanban"] }

// The ids whose cause lasts, or may: its source cannot be read, or its gateway is trying again.
function lasting(ids, status) {
  const { attention, problems, profiles } = status.harness
  const present = attention.map(item => item.id).concat(longTurns(status).map(turnId))
  const undecided = id => {
    const [kind, profile] = String(id).split(":")
    const sources = SOURCES[kind] ?? ["companion"]
    return problems.some(problem => sources.includes(problem.source) && (problem.profile ?? profile) === profile)
      || (sources.includes("gateway") && profiles.some(each => each.name === profile && each.gateway.starting))
  }
  return ids.filter(id => present.includes(id) || undecided(id))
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
