.pragma library
.import "Status.js" as Status
.import "Format.js" as Format

// Pure functions from the status to the panel's rows.
// An entry is {key, glyph, tone, title, detail, note}, and may lead to a `session` or be an `item` to hide.
// A fact is {label, value, tone, detail}.

const FOLDED_ROWS = 4

const TONES = { waiting: "urgent", working: "accent", failed: "urgent", open: "" }

function attention(status, items) {
  return items.map(item => ({
    key: item.id,
    glyph: Format.GLYPHS[item.kind] ?? Format.GLYPHS.alert,
    tone: "urgent",
    title: item.title,
    detail: item.detail,
    note: Format.profileNote(status, item.profile),
    session: Status.sessionOf(status, item),
    item
  }))
}

// Several tasks would fill the panel, so they are one row until it is unfolded.
function grouped(entries, unfolded) {
  const tasks = entries.filter(entry => entry.item.kind === "kanban")
  if (tasks.length < 2 || unfolded.includes("tasks")) return entries
  const title = `${tasks.length} tasks need you`
  const detail = tasks.map(entry => entry.detail).filter(Boolean).join(", ")
  const row = { key: tasks[0].key, glyph: Format.GLYPHS.more, tone: "urgent", title, detail, brief: true, note: "" }
  return entries.filter(entry => !tasks.includes(entry)).concat([Object.assign(row, { unfolds: "tasks" })])
}

function sessions(status, profile, now) {
  return status.harness.sessions.filter(session => session.profile === profile.name).map(session => ({
    key: `session:${session.id}`,
    glyph: ["cli", "tui"].includes(session.source) ? Format.GLYPHS.terminal : Format.GLYPHS.chat,
    tone: TONES[Format.activity(session)] ?? "dim",
    title: session.title,
    detail: Format.joined([session.source, session.tokens && `${Format.tokens(session.tokens)} tokens`, session.model]),
    brief: true,
    note: Format.activity(session) || Format.relative(session.lastActiveAt, now),
    pressing: ["waiting", "working"].includes(session.activity),
    session
  }))
}

function jobs(status, profile, now) {
  return status.harness.cron.filter(job => job.profile === profile.name).map(job => {
    const due = Format.relative(job.nextRunAt, now)
    const pressing = ["failed", "overdue"].includes(job.health)
    const notes = { failed: job.failure === "delivery" ? "undelivered" : "failed", overdue: due ? `due ${due}` : "no next run", paused: "paused" }
    return {
      key: `job:${job.id}`,
      glyph: job.health === "paused" ? Format.GLYPHS.paused : Format.GLYPHS.job,
      tone: pressing ? "urgent" : "dim",
      title: job.name,
      detail: "",
      note: notes[job.health] ?? due,
      pressing
    }
  })
}

function problems(status) {
  return status.harness.problems.map((problem, index) => ({
    key: `problem:${index}`,
    glyph: Format.GLYPHS.info,
    tone: "dim",
    title: problem.message,
    detail: problem.hint,
    note: "",
    wrapped: true
  }))
}

// The first few entries and the pressing ones, then one that unfolds the rest.
function folded(entries, section, unfolded) {
  const shown = entries.filter((entry, index) => index < FOLDED_ROWS || entry.pressing)
  const rest = entries.filter(entry => !shown.includes(entry))
  if (unfolded.includes(section) || rest.length < 2) return entries
  // It has the key of the first entry that it hides, so the cursor stays in place.
  const more = { key: rest[0].key, glyph: Format.GLYPHS.more, tone: "dim", title: `${rest.length} more`, detail: "", note: "" }
  return shown.concat([Object.assign(more, { unfolds: section })])
}

function facts(status, profile, now) {
  const harness = status.harness
  const selected = profile.name === harness.profile
  const recorded = source => source === "record" ? `From the record, ${Format.relative(harness.recordUpdatedAt, now) || "age unknown"}` : ""
  const model = selected ? status.activeModel : profile.model
  return [
    profile.paused && { label: "Hermes", value: "Paused" },
    gateway(profile.gateway),
    ...profile.gateway.platforms.map(platform),
    model && { label: "Model", value: model, detail: selected ? recorded(harness.modelSource) : "" },
    selected && harness.sessionSource === "record"
      && { label: "Session", value: status.currentSessionTitle || status.currentSessionId, detail: recorded("record") },
    nodes(status, recorded(harness.nodesSource)),
    harness.updateAvailable && { label: "Update", value: "Available", tone: "accent" }
  ].filter(Boolean)
}

function gateway(verdict) {
  const tone = verdict.fault || verdict.cause ? "urgent" : verdict.running ? "" : "dim"
  return { label: "Gateway", value: Format.gateway(verdict), tone, detail: verdict.exitReason }
}

function platform({ name, state, error, needsAttention }) {
  const tone = needsAttention ? "urgent" : state === "connected" ? "" : "dim"
  return { label: `  ${Format.capitalized(name)}`, value: Format.capitalized(state), tone, detail: error }
}

function nodes(status, origin) {
  const source = status.harness.nodesSource
  if (source === "pending") return { label: "Nodes", value: "Checking", tone: "dim" }
  if (source === "none") return status.hermesNodeAvailable && { label: "Nodes", value: "Unknown", tone: "dim" }
  const offline = Object.keys(status.nodes).filter(alias => !status.nodes[alias].online)
  const detail = Format.joined([origin, offline.length > 0 && `Offline: ${offline.slice(0, 8).join(", ")}${offline.length > 8 ? ", …" : ""}`])
  return { label: "Nodes", value: `${status.nodesOnline}/${status.nodesTotal} online`, detail }
}
