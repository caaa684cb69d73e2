.pragma library

// Pure functions that format numbers, times and states. tests/wording.json checks that Python's wording is
// the same.

const GLYPHS = {
  hermes: "\u{f06d3}",
  approval: "\u{f0ecc}",
  question: "\u{f02d6}",
  alert: "\u{f0026}",
  job: "\u{f0150}",
  paused: "\u{f03e4}",
  terminal: "\u{f018d}",
  chat: "\u{f0369}",
  info: "\u{f02fd}",
  waiting: "\u{f0e47}",
  unguarded: "\u{f099e}",
  plus: "\u{f0415}",
  plug: "\u{f06a5}",
  news: "\u{f009c}",
  test: "\u{f009e}",
  more: "\u{f0140}"
}

const HEADLINES = {
  missing: "Not installed",
  waiting: "Waiting for you",
  working: "Working",
  trouble: "Needs attention",
  ready: "Ready"
}

const FAULTS = { "start-failed": "Failed to start", "died": "Died", "unit-failed": "Service failed" }
const CAUSES = { "crash-loop": "Keeps restarting", "stalled": "Frozen" }
const ACTIVITIES = { waiting: "waiting", working: "working", idle: "open" }
const HALTS = { "lost": "lost", "limit": "at its limit", "login": "needs a login", "rate-limited": "rate-limited", "silent": "silent" }

const TOOLTIP_ROWS = 4

function joined(parts) {
  return parts.filter(Boolean).join(" · ")
}

function shortened(text, length) {
  const characters = Array.from(text)
  return characters.length > length ? characters.slice(0, length - 1).join("") + "…" : text
}

// Returns text that is safe in Omarchy's own labels, which read HTML before 4.0.2. An invisible word joiner
// breaks each tag and entity.
function inert(text) {
  return text.replace(/[<&]/g, "$&\u2060")
}

function capitalized(word) {
  return word.charAt(0).toUpperCase() + word.slice(1)
}

function duration(seconds) {
  if (seconds < 60) return `${Math.floor(seconds)}s`
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`
  return seconds < 86400 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86400)}d`
}

function countdown(seconds) {
  const whole = Math.max(0, Math.round(seconds))
  return whole < 3600 ? `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}` : duration(whole)
}

function folder(path) {
  return (path ?? "").split("/").filter(Boolean).pop() ?? ""
}

function relative(time, now) {
  const seconds = (Date.parse(time) - now) / 1000
  if (isNaN(seconds)) return ""
  if (Math.abs(seconds) < 60) return seconds > 5 ? "in under 1m" : "just now"
  return seconds > 0 ? `in ${duration(seconds)}` : `${duration(-seconds)} ago`
}

function count(number) {
  return String(number).replace(/\B(?=(\d{3})+$)/g, ",")
}

function tokens(count) {
  if (count < 1000) return String(count)
  const [size, unit] = count < 999500 ? [1e3, "k"] : count < 999.5e6 ? [1e6, "M"] : [1e9, "B"]
  const tenths = Math.round(count / (size / 10))
  return (tenths < 1000 ? tenths / 10 : Math.round(count / size)) + unit
}

function cost(usd, partial) {
  if (usd === null) return "cost unknown"
  const cents = Math.floor(usd * 100 + 0.5)
  const amount = usd > 0 && cents === 0 ? "<$0.01" : `$${(cents / 100).toFixed(2)}`
  return partial ? `${amount} + unpriced` : amount
}

function budget(usd, partial, budgetUsd) {
  const whole = cost(budgetUsd, false).replace(/\.00$/, "")
  if (usd === null) return `Unknown share of the ${whole} budget`
  return `${partial ? "At least " : ""}${Math.floor(100 * usd / budgetUsd + 1e-6)}% of the ${whole} budget`
}

// Returns a cost for a column of figures. "?" and "+" mark tokens that have no price.
function shortCost({ costUsd, costPartial }) {
  return costUsd === null ? "?" : cost(costUsd, false) + (costPartial ? "+" : "")
}

function forecast(usd, partial) {
  return `Heading for ${partial ? "at least" : "about"} ${cost(usd, false)}`
}

function weekday(date) {
  return Qt.formatDate(new Date(`${date}T12:00:00`), "ddd")
}

// "v0.19.0" from "Hermes Agent v0.19.0 (2026.7.20)".
function version(line) {
  return inert(shortened(line.replace(/^Hermes Agent /, "").replace(/ [(·].*/, ""), 20))
}

function headline(harness) {
  const { state, paused, attention, hosts } = harness
  if (state === "missing" && hosts.length > 0) return "Out of touch"
  if (state !== "ready") return HEADLINES[state] ?? "Unknown"
  // Where there are items, all of them are hidden.
  return withUnwatched(paused ? "Paused" : attention.length > 0 ? "Nothing new" : "Ready", [harness, ...hosts])
}

function unwatched({ coverage }) {
  return coverage ? Math.max(0, coverage.open - coverage.watched) : 0
}

function withUnwatched(state, machines) {
  const count = machines.reduce((sum, machine) => sum + unwatched(machine), 0)
  return count > 0 ? `${state}, ${count} not watched` : state
}

function headlineOr(status, error) {
  if (status) return headline(status.harness)
  return error ? "Status unavailable" : "Checking"
}

function item({ title, detail, host }) {
  const placed = host ? `${title} on ${host}` : title
  return detail ? `${placed}: ${detail}` : placed
}

function hostState(host, now) {
  const { fresh, state, receivedAt, profiles } = host
  if (!fresh) return `Quiet for ${duration(Math.max(0, now - Date.parse(receivedAt)) / 1000)}`
  if (state !== "ready") return HEADLINES[state]
  return withUnwatched(profiles.every(profile => profile.paused) ? "Paused" : "Ready", [host])
}

function gateway({ running, servedBy, fault, unitState, cause, outdated }) {
  if (CAUSES[cause]) return CAUSES[cause]
  if (running) return (outdated ? "Running old code" : "Running") + (servedBy ? `, shared with ${servedBy}` : "")
  if (fault) return FAULTS[fault]
  if (running === null) return "Unknown"
  return unitState === "stopped" ? "Stopped" : "Not running"
}

// Returns a word for why the session's turn has halted, or "".
function halt({ turn, activity }) {
  if (turn?.state === "failed" && activity !== "working") return HALTS[turn.cause] ?? "failed"
  return turn?.state === "working" ? HALTS[turn.cause] ?? "" : ""
}

function activity(session) {
  return halt(session) || (ACTIVITIES[session.activity] ?? "")
}

// Returns what is worth knowing of an open session besides its activity.
function marks({ goal, background, watched }) {
  const progress = goal && goal.turns !== null && goal.maxTurns ? ` ${goal.turns}/${goal.maxTurns}` : ""
  return [
    goal?.state === "active" && `goal${progress}`,
    goal?.state === "paused" && `goal${progress} paused`,
    background > 0 && `${background} in background`,
    watched === false && "not watched"
  ].filter(Boolean)
}

function leftOut(count) {
  return count > 0 ? `and ${count} more` : ""
}

function jobsNote(jobs) {
  return jobs.some(job => job.hasGateway === false && job.nextRunAt) ? "No gateway is running, so these will not run" : ""
}

function remedy({ setup, name }) {
  return `${setup.title}${name ? ` on ${name}` : ""}, so that its approvals are seen`
}

function tooltip(status, attention, error) {
  const rows = attention.slice(0, TOOLTIP_ROWS).map(item)
  const omitted = status?.harness.omitted ?? {}
  const machines = status ? [status.harness, ...status.harness.hosts] : []
  const problems = machines.reduce((sum, machine) => sum + machine.problems.length + machine.omitted.problems, 0)
  const lines = [
    `Hermes: ${headlineOr(status, error)}`,
    ...rows,
    ...machines.filter(machine => unwatched(machine) > 0 && machine.setup?.hidden === false).map(remedy),
    leftOut(attention.length + (omitted.attention ?? 0) - TOOLTIP_ROWS),
    status?.harness.unread > 0 && `While you were away: ${status.harness.unread} unread`,
    problems > 0 && `${problems} ${problems === 1 ? "source" : "sources"} could not be read`,
    error && status && "Out of date: the last refresh failed"
  ]
  return inert(lines.filter(Boolean).map(line => shortened(line, 72)).join("\n"))
}
