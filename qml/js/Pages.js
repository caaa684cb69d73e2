.pragma library
.import "Format.js" as Format
.import "Places.js" as Places
.import "Rows.js" as Rows

// Pure functions from a view, {status, place, page, unfolded, found, now}, to what the panel shows.
// A section is {title, entries}, and may have a `note` beside its title and a `remark` under its rows.

const NAMES = ["Now", "History", "Usage", "Jobs"]
const KEYS = [
  ["j k ↑ ↓", "Move the cursor"],
  ["↵", "Act on the row"],
  ["1 2 3 4", "Now, History, Usage, Jobs"],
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
const MAX_FOUND = 30 // the most matches that `hermes-harness find` gives for one profile

// Returns whether there is a Hermes to show, here or on a host.
function isPresent(status) {
  return status.harness.here || status.harness.hosts.length > 0
}

// Returns the places that h and l switch between on this page.
function choices({ status, place, page, found }) {
  if (found || page === "Keys") return []
  return page === "Usage" ? Places.machines(status, place) : Places.all(status)
}

function facts({ status, place, page, now }) {
  return page === "Now" && isPresent(status) ? Rows.facts(status, place, now) : []
}

// Returns the sections above the status section (gateway, model and nodes).
function upper({ status, place, page, unfolded, found, now }) {
  const harness = status.harness
  if (page === "History") return [found ? matches(status, found, now) : latest(place, now)]
  if (page === "Jobs") return [scheduled(place, now)]
  if (page !== "Now") return []
  const items = Rows.grouped(Rows.attention(status, now), unfolded)
  return withEntries([
    { title: "Needs you", note: Format.leftOut(harness.omitted.attention), entries: items },
    { title: "While you were away", entries: Rows.news(status, now, unfolded) },
    { title: "Live", entries: Rows.live(status, now) }
  ])
}

function scheduled({ machine, profile, host }, now) {
  const jobs = machine.cron.filter(job => job.profile === profile.name)
  const remark = jobs.length ? Format.jobsNote(jobs) : "No scheduled jobs. Ask Hermes for one, or run hermes cron create."
  return { title: "Scheduled jobs", note: Format.leftOut(machine.omitted.cron), entries: Rows.jobs(jobs, now, host), remark }
}

function latest({ machine, host, profile }, now) {
  const entries = Rows.history(machine.sessions.filter(session => session.profile === profile.name), now, { host })
  const note = profile.sessionCount > entries.length ? `${entries.length} of ${Format.count(profile.sessionCount)}` : ""
  const remark = entries.length ? "" : profile.sessionCount ? "None to list. Search finds archived sessions too." : "No sessions yet. Press n to start one."
  return { title: "Sessions", note: note || (profile.sessionCount ? String(entries.length) : ""), entries, remark }
}

function matches(status, { sessions, error, settled }, now) {
  const entries = Rows.history(sessions, now, { withProfiles: status.harness.profiles.length > 1 })
  const isCut = status.harness.profiles.some(({ name }) => sessions.filter(session => session.profile === name).length >= MAX_FOUND)
  const note = !settled ? "searching" : isCut ? `the first ${entries.length}` : String(entries.length)
  return { title: "Found", note, entries, remark: error || (settled && !entries.length ? "No session matches. Try fewer words, or the start of one." : "") }
}

// Returns the sections below the status section, or below the month.
function lower({ status, place, page }) {
  if (page === "Usage") return withEntries([{ title: "Costliest this month", entries: Rows.costliest(place.machine, place.host) }])
  if (page !== "Now") return []
  return withEntries([
    { title: "Setup", entries: Rows.setup(status.harness) },
    { title: "Could not read", note: Format.leftOut(status.harness.omitted.problems), entries: Rows.problems(status) }
  ])
}

function withEntries(sections) {
  return sections.filter(section => section.entries.length > 0)
}

// Returns a warning that the page shows a quiet host's last report, or "".
function caveat({ place, page, found, now }) {
  return place.dim && !["Now", "Keys"].includes(page) && !found ? `${Format.hostState(place.host, now)}. This is what ${place.host.name} last reported.` : ""
}

function buttons(view) {
  if (!isPresent(view.status)) return [{ key: "install", title: "Open the menu", glyph: "" }]
  const test = { key: "test", title: "Test alert", glyph: Format.GLYPHS.test }
  if (!view.status.installed || view.place.host) return [test]
  return [
    { key: "open", title: "Open Hermes", glyph: Format.GLYPHS.terminal, go: ["open", ...profileArguments(view)] },
    { key: "new", title: "New session", glyph: Format.GLYPHS.plus, go: ["new", ...profileArguments(view)] },
    test
  ]
}

// Returns the --profile argument for the shown profile. The one that Hermes has selected needs none.
function profileArguments({ status, place: { profile } }) {
  return profile.name === status.harness.profile ? [] : [`--profile=${profile.name}`]
}

// Returns the footer's key hints: those of the entry under the cursor, or else the general ones.
function hints(view, entry, isTyping) {
  const { status, page } = view
  const harness = status.harness
  if (!isPresent(status)) return ""
  if (isTyping) return Format.joined(["↑↓ choose", entry?.hint && `↵ ${entry.hint}`, "Esc stop searching"])
  const ofEntry = [entry?.hint && `↵ ${entry.hint}`, entry?.hides && "x hide", entry?.reads && "x read", entry?.reads && "m all read", entry?.session?.cwd && status.installed && "N new here"]
  const general = ofEntry.some(Boolean) ? [] : [
    "1-4 pages",
    harness.here && "/ search",
    choices(view).length > 1 && (page === "Usage" ? "h l machine" : "h l profile"),
    "? all keys"
  ]
  const anyHidden = harness.attention.some(item => item.hidden)
  return Format.joined([...ofEntry, ...general, anyHidden && "u unhide"].filter(Boolean).map(hint => hint.replace(/ /g, "\u00a0")))
}
