.pragma library
.import "Status.js" as Status
.import "Format.js" as Format

// Pure functions from the status to the panel's rows.
// An entry is {key, glyph, tone, title, detail, note}. Enter runs its `go`, the arguments of `hermes-harness`,
// which its `hint` puts in words. `hides` is the id for `x`, and `gauge` a share of the context.
// A fact is {label, value, tone, detail}.

const TONES = { waiting: "urgent", working: "accent", failed: "urgent", open: "" }
const WITH_EVIDENCE = ["gateway", "platform", "cron"]

function attention(status, now) {
  return status.harness.attention.filter(item => !item.hidden).map(item => {
    const session = Status.sessionOf(status, item)
    const hasEvidence = WITH_EVIDENCE.includes(item.kind) && !["no-gateway", "never"].includes(item.cause)
    const left = (Date.parse(item.deadline) - now) / 1000
    return {
      key: item.id,
      glyph: Format.GLYPHS[item.kind] ?? Format.GLYPHS.alert,
      tone: "urgent",
      title: Format.joined([item.title, item.reason]),
      detail: Format.joined([Format.profileNote(status, item.profile), item.detail]),
      lines: session ? 1 : 2,
      note: isNaN(left) ? Format.relative(item.since, now) : `${Format.countdown(left)} left`,
      noteTone: isNaN(left) ? "dim" : "",
      kind: item.kind,
      hides: item.id,
      go: session ? goTo(session) : hasEvidence ? ["go", `--item=${item.id}`] : undefined,
      hint: session ? "go there" : hasEvidence ? "show why" : "show all",
      session
    }
  })
}

// Several tasks would fill the panel, so they are one row until it is unfolded.
function grouped(entries, unfolded) {
  const tasks = entries.filter(entry => entry.kind === "kanban")
  if (tasks.length < 2 || unfolded.includes("tasks")) return entries
  const title = `${tasks.length} tasks need you`
  const detail = tasks.map(entry => entry.detail).filter(Boolean).join(", ")
  const row = { key: tasks[0].key, glyph: Format.GLYPHS.more, tone: "urgent", title, detail, hint: "unfold", note: "" }
  return entries.filter(entry => !tasks.includes(entry)).concat([Object.assign(row, { unfolds: "tasks" })])
}

// Those of all profiles that are open, the waiting ones first.
function live(status, now) {
  const order = ["waiting", "working", "idle"]
  const sessions = order.reduce((all, activity) => all.concat(status.harness.sessions.filter(each => each.activity === activity)), [])
  return sessions.map(session => Object.assign(ofSession(session), {
    detail: Format.joined([
      session.yolo && `${Format.GLYPHS.unguarded} yolo`,
      Format.profileNote(status, session.profile),
      session.cwd ? Format.folder(session.cwd) : session.surface,
      session.turn?.tool,
      session.queued > 0 && `${session.queued} queued`,
      session.context && !session.context.limit && `${Format.tokens(session.context.tokens)} in context`
    ]),
    note: liveNote(session, now),
    noteTone: session.turn?.unseen ? "accent" : TONES[Format.activity(session)] || "dim",
    gauge: session.context?.limit ? session.context.tokens / session.context.limit : undefined
  }))
}

function liveNote(session, now) {
  const turn = session.turn
  if (session.activity === "idle") return turn?.unseen ? "done while away" : Format.activity(session)
  const elapsed = ["working", "approval", "question"].includes(turn?.state) ? (now - Date.parse(turn.since)) / 1000 : -1
  return elapsed >= 0 ? `${session.activity} ${Format.duration(elapsed)}` : session.activity
}

function history(sessions, now, withProfiles) {
  return sessions.map(session => Object.assign(ofSession(session), {
    detail: Format.joined([
      withProfiles && session.profile,
      Format.folder(session.cwd) || session.source,
      session.tokens && `${Format.tokens(session.tokens)} tokens`,
      session.model
    ]),
    note: Format.activity(session) || Format.relative(session.lastActiveAt, now)
  }))
}

function ofSession(session) {
  const glyph = ["cli", "tui"].includes(session.source) ? Format.GLYPHS.terminal : Format.GLYPHS.chat
  return {
    key: `session:${session.profile}:${session.id}`,
    glyph: session.activity === "waiting" ? Format.GLYPHS.waiting : glyph,
    tone: TONES[Format.activity(session)] ?? "dim",
    title: session.title,
    go: goTo(session),
    hint: session.pid ? "go there" : "resume",
    session
  }
}

function goTo(session) {
  return ["go", `--session=${session.id}`, `--profile=${session.profile}`]
}

function jobs(listed, now) {
  return listed.map(job => {
    const due = Format.relative(job.nextRunAt, now)
    const notes = { failed: job.failure === "delivery" ? "undelivered" : "failed", overdue: due ? `due ${due}` : "no next run", paused: "paused" }
    return {
      key: `job:${job.id}`,
      glyph: job.health === "paused" ? Format.GLYPHS.paused : Format.GLYPHS.job,
      tone: ["failed", "overdue"].includes(job.health) ? "urgent" : "dim",
      title: job.name,
      detail: job.error ?? "",
      note: notes[job.health] ?? due
    }
  })
}

function setup(note) {
  if (!note || note.hidden) return []
  const { id, title, detail } = note
  return [{ key: "setup", glyph: Format.GLYPHS.plug, tone: "accent", title, detail, lines: 2, note: "", hides: id, hint: "open a terminal" }]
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
