.pragma library
.import "Format.js" as Format
.import "Rows.js" as Rows

// Pure functions from a view, {status, profile, page, unfolded, found, now}, to what the panel shows.
// A section is {title, entries}, and may have a `note` beside its title and a `remark` under its rows.

const NAMES = ["Now", "History", "Usage", "Jobs"]
const MAX_FOUND = 30 // of each profile, by `hermes-harness find`

function isOfOneProfile({ page, found }) {
  return (page === "History" && !found) || page === "Jobs"
}

function hasFacts({ status, page }) {
  return page === "Now" && status.harness.state !== "missing"
}

// The sections above the facts.
function upper({ status, profile, page, unfolded, found, now }) {
  const harness = status.harness
  if (page === "History") return [found ? matches(status, found, now) : latest(status, profile, now)]
  if (page === "Jobs") {
    const jobs = harness.cron.filter(job => job.profile === profile.name)
    const remark = jobs.length ? Format.jobsNote(jobs) : "No scheduled jobs."
    return [{ title: "Scheduled jobs", note: Format.leftOut(harness.omitted.cron), entries: Rows.jobs(jobs, now), remark }]
  }
  if (page !== "Now") return []
  const items = Rows.grouped(Rows.attention(status, now), unfolded)
  return withEntries([
    { title: "Needs you", note: Format.leftOut(harness.omitted.attention), entries: items },
    { title: "Live", entries: Rows.live(status, now) }
  ])
}

function latest(status, profile, now) {
  const entries = Rows.history(status.harness.sessions.filter(session => session.profile === profile.name), now)
  const note = profile.sessionCount > entries.length ? `${entries.length} of ${Format.count(profile.sessionCount)}` : ""
  const remark = entries.length ? "" : profile.sessionCount ? "None to list. Search finds archived sessions too." : "No sessions yet."
  return { title: "Sessions", note: note || (profile.sessionCount ? String(entries.length) : ""), entries, remark }
}

function matches(status, { sessions, error, settled }, now) {
  const entries = Rows.history(sessions, now, status.harness.profiles.length > 1)
  const isCut = status.harness.profiles.some(({ name }) => sessions.filter(session => session.profile === name).length >= MAX_FOUND)
  const note = !settled ? "searching" : isCut ? `the first ${entries.length}` : String(entries.length)
  return { title: "Found", note, entries, remark: error || (settled && !entries.length ? "No session matches." : "") }
}

// The sections below them.
function lower({ status, page }) {
  if (page !== "Now") return []
  return withEntries([
    { title: "Setup", entries: Rows.setup(status.harness.setup) },
    { title: "Could not read", note: Format.leftOut(status.harness.omitted.problems), entries: Rows.problems(status) }
  ])
}

function withEntries(sections) {
  return sections.filter(section => section.entries.length > 0)
}

function buttons(view) {
  if (view.status.harness.state === "missing") return [{ key: "install", title: "Open the menu", glyph: "" }]
  if (!view.status.installed) return []
  return [
    { key: "open", title: "Open Hermes", glyph: Format.GLYPHS.terminal, go: ["open", ...profileArguments(view)] },
    { key: "new", title: "New session", glyph: Format.GLYPHS.plus, go: ["new", ...profileArguments(view)] }
  ]
}

// For the selected profile, Hermes makes its own choice.
function profileArguments({ status, profile }) {
  return profile.name === status.harness.profile ? [] : [`--profile=${profile.name}`]
}

// The keys that apply, those of the entry under the cursor first.
function hints({ status, page }, entry, isTyping) {
  const harness = status.harness
  if (harness.state === "missing") return ""
  if (isTyping) return Format.joined(["↑↓ choose", entry?.hint && `↵ ${entry.hint}`, "Esc stop searching"])
  const ofEntry = [entry?.hint && `↵ ${entry.hint}`, entry?.hides && "x hide", entry?.session?.cwd && status.installed && "N new here"]
  const general = ofEntry.some(Boolean) ? [] : [
    "1-4 pages",
    "/ search",
    harness.profiles.length > 1 && page !== "Usage" && "h l profile",
    status.installed && "n new",
    "p private"
  ]
  const anyHidden = harness.attention.some(item => item.hidden)
  return Format.joined([...ofEntry, ...general, anyHidden && "u unhide"].filter(Boolean).map(hint => hint.replace(/ /g, "\u00a0")))
}
