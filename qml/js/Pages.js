.pragma library
.import "Format.js" as Format
.import "Rows.js" as Rows

// Pure functions from a view, {status, profile, page, unfolded, now}, to what the panel shows.
// A section is {title, entries}, and may have a `note` beside its title and a `remark` under its rows.

const NAMES = ["Now", "History", "Usage", "Jobs"]

function isOfOneProfile(page) {
  return page === "History" || page === "Jobs"
}

function hasFacts({ status, page }) {
  return page === "Now" && status.harness.state !== "missing"
}

// The sections above the facts.
function upper({ status, profile, page, unfolded, now }) {
  const harness = status.harness
  if (page === "History") {
    const entries = Rows.history(status, profile, now)
    return [{ title: "Sessions", entries, remark: entries.length ? "" : "No sessions yet." }]
  }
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
function hints({ status, page }, entry) {
  const harness = status.harness
  if (harness.state === "missing") return ""
  const ofEntry = [entry?.hint && `↵ ${entry.hint}`, entry?.hides && "x hide", entry?.session?.cwd && status.installed && "N new here"]
  const general = ofEntry.some(Boolean) ? [] : [
    "1-4 pages",
    harness.profiles.length > 1 && page !== "Usage" && "h l profile",
    status.installed && "n new",
    "p private"
  ]
  const anyHidden = harness.attention.some(item => item.hidden)
  return Format.joined([...ofEntry, ...general, anyHidden && "u unhide"].filter(Boolean).map(hint => hint.replace(/ /g, "\u00a0")))
}
