.pragma library
.import "Format.js" as Format
.import "Places.js" as Places

// Pure functions from the status to the panel's rows.
// An entry is a selectable row, {key, glyph, tone, title, detail, note}. It may also have:
//   go       the arguments of `hermes-harness` that Enter runs
//   hint     the footer's words for what Enter does
//   hides    the id that `x` hides
//   reads    the id of the news that `x` marks as read
//   gauge    the share of the context that is used
//   session  only for this machine, so that a host's folder is never opened here
// A fact is a row of the status section, {label, value, tone, detail}.

const TONES = { waiting: "urgent", working: "accent", idle: "" }
const MAX_NEWS = 3 // until the user unfolds the rest

function attention(status, now) {
  return status.harness.attention.filter(item => !item.hidden).map(item => {
    const session = Places.sessionOf(status, item)
    const left = (Date.parse(item.deadline ?? item.retryAt) - now) / 1000
    const countdown = item.retryAt ? `retry in ${Format.countdown(left)}` : `${Format.countdown(left)} left`
    return {
      key: item.id,
      glyph: Format.GLYPHS[item.kind] ?? Format.GLYPHS.alert,
      tone: "urgent",
      title: Format.joined([item.title, item.reason]),
      detail: Format.joined([Places.label(status, item.host, item.profile), item.detail]),
      lines: session ? 1 : 2,
      note: isNaN(left) ? Format.relative(item.since, now) : countdown,
      noteTone: isNaN(left) ? "dim" : "",
      kind: item.kind,
      hides: item.id,
      go: ["go", `--item=${item.id}`],
      hint: asHint(item.action),
      session: item.host ? undefined : session
    }
  })
}

function asHint(action) {
  return action.charAt(0).toLowerCase() + action.slice(1)
}

// Returns an entry for each unread piece of news, the newest first.
function news(status, now, unfolded) {
  const entries = status.harness.news.filter(entry => !entry.read).map(entry => ({
    key: entry.id,
    glyph: Format.GLYPHS.news,
    tone: "accent",
    title: entry.title,
    detail: Format.joined([Places.label(status, entry.host, entry.profile), entry.detail]),
    note: Format.relative(entry.at, now),
    noteTone: "dim",
    reads: entry.id,
    go: ["go", `--item=${entry.id}`],
    hint: asHint(entry.action)
  }))
  if (entries.length <= MAX_NEWS + 1 || unfolded.includes("news")) return entries
  const title = Format.leftOut(entries.length - MAX_NEWS)
  const fold = { key: entries[MAX_NEWS].key, glyph: Format.GLYPHS.more, tone: "dim", title, detail: "", note: "", hint: "unfold", unfolds: "news" }
  return [...entries.slice(0, MAX_NEWS), fold]
}

// Folds several kanban tasks into one row, until the user unfolds it. They could fill the panel.
function grouped(entries, unfolded) {
  const tasks = entries.filter(entry => entry.kind === "kanban")
  if (tasks.length < 2 || unfolded.includes("tasks")) return entries
  const title = `${tasks.length} tasks need you`
  const detail = tasks.map(entry => entry.detail).filter(Boolean).join(", ")
  const row = { key: tasks[0].key, glyph: Format.GLYPHS.more, tone: "urgent", title, detail, hint: "unfold", note: "" }
  return entries.filter(entry => !tasks.includes(entry)).concat([Object.assign(row, { unfolds: "tasks" })])
}

// Returns an entry for each open session of all profiles and hosts, less those that an item holds up.
function live(status, now) {
  const withItems = status.harness.attention.filter(item => !item.hidden).map(item => Places.sessionOf(status, item))
  const placed = Places.sessions(status).filter(({ session }) => Format.activity(session) === "working" || !withItems.includes(session))
  const order = ["waiting", "working", "idle"]
  const open = order.reduce((all, activity) => all.concat(placed.filter(each => each.session.activity === activity)), [])
  return open.map(({ session, host }) => Object.assign(ofSession(session, Places.hostNamed(status, host)), {
    detail: Format.joined([
      session.yolo && `${Format.GLYPHS.unguarded} yolo`,
      Places.label(status, host, session.profile),
      session.cwd ? Format.folder(session.cwd) : session.surface,
      ...Format.marks(session),
      session.turn?.tool,
      session.queued > 0 && `${session.queued} queued`,
      session.context && !session.context.limit && `${Format.tokens(session.context.tokens)} in context`
    ]),
    note: liveNote(session, now),
    noteTone: session.turn?.unseen ? "accent" : toneOf(session) || "dim",
    gauge: session.context?.limit ? session.context.tokens / session.context.limit : undefined
  }))
}

function toneOf(session) {
  return Format.halt(session) ? "urgent" : TONES[session.activity]
}

function liveNote(session, now) {
  const turn = session.turn
  if (Format.halt(session)) return Format.halt(session)
  if (session.activity === "idle") return turn?.unseen ? "done while away" : Format.activity(session)
  const elapsed = ["working", "approval", "question"].includes(turn?.state) ? (now - Date.parse(turn.since)) / 1000 : -1
  return elapsed >= 0 ? `${session.activity} ${Format.duration(elapsed)}` : session.activity
}

function history(sessions, now, { host, withProfiles }) {
  return sessions.map(session => Object.assign(ofSession(session, host), {
    detail: Format.joined([
      withProfiles && session.profile,
      Format.folder(session.cwd) || session.source,
      session.tokens && `${Format.tokens(session.tokens)} tokens`,
      session.costUsd && Format.shortCost(session),
      session.model
    ]),
    note: Format.activity(session) || Format.relative(session.lastActiveAt, now)
  }))
}

function ofSession(session, host) {
  const glyph = ["cli", "tui"].includes(session.source) ? Format.GLYPHS.terminal : Format.GLYPHS.chat
  return {
    key: `session:${host?.name ?? ""}:${session.profile}:${session.id}`,
    glyph: session.activity === "waiting" ? Format.GLYPHS.waiting : glyph,
    tone: toneOf(session) ?? "dim",
    title: session.title,
    go: goTo(`--session=${session.id}`, session.profile, host),
    hint: host && !host.hasHook ? "copy its command" : host || session.pid ? "go there" : "resume",
    session: host ? undefined : session
  }
}

function goTo(target, profile, host) {
  return ["go", target, `--profile=${profile}`, ...(host ? [`--host=${host.name}`] : [])]
}

function jobs(listed, now, host) {
  return listed.map(job => {
    const due = Format.relative(job.nextRunAt, now)
    const notes = { failed: job.failure === "delivery" ? "undelivered" : "failed", overdue: due ? `due ${due}` : "no next run", paused: "paused" }
    const last = job.lastRun
    return {
      key: `job:${job.id}`,
      glyph: job.health === "paused" ? Format.GLYPHS.paused : Format.GLYPHS.job,
      tone: host?.fresh !== false && ["failed", "overdue"].includes(job.health) ? "urgent" : "dim",
      title: job.name,
      detail: [Format.joined([
        job.schedule,
        last ? `ran ${Format.relative(last.at, now)}${last.seconds ? ` for ${Format.duration(last.seconds)}` : ""}` : "not run yet",
        job.health === "failed" && due && `next ${due}`,
        job.monthCostUsd && `${Format.shortCost({ costUsd: job.monthCostUsd, costPartial: job.monthCostPartial })} this month`
      ]), job.error].filter(Boolean).join("\n"),
      lines: 4,
      note: notes[job.health] ?? due,
      go: goTo(`--job=${job.id}`, job.profile, host),
      hint: !host ? "show the last output" : host.hasHook ? "go to the host" : "say where it is"
    }
  })
}

// Returns an entry for each of the month's costliest sessions and jobs.
function costliest({ usage, private: costsHidden, profiles }, host) {
  return (usage.month?.top ?? []).map((row, index) => {
    const target = row.jobId ? `--job=${row.jobId}` : row.sessionId && `--session=${row.sessionId}`
    return {
      key: `top:${row.profile}:${target || index}`,
      glyph: row.jobId ? Format.GLYPHS.job : Format.GLYPHS.terminal,
      tone: "dim",
      title: Format.joined([profiles.length > 1 && row.profile, row.title]),
      detail: "",
      note: costsHidden || row.costUsd === null ? `${Format.tokens(row.tokens)} tokens` : Format.shortCost(row),
      noteTone: "",
      go: target ? goTo(target, row.profile, host) : undefined,
      hint: target && (row.jobId ? "show the last output" : "go there")
    }
  })
}

function setup({ setup: own, hosts }) {
  const isShown = note => note && !note.hidden
  const row = ({ id, title, detail }, changes) =>
    Object.assign({ key: id, glyph: Format.GLYPHS.plug, tone: "accent", title, detail, lines: 2, note: "", hides: id }, changes)
  const remote = hosts.filter(host => isShown(host.setup)).map(host => row(host.setup, { title: `${host.setup.title} on ${host.name}` }))
  if (!isShown(own)) return remote
  return [row(own, own.needsInstall ? { key: "setup", hint: "open a terminal" } : {}), ...remote]
}

function problems(status) {
  const remote = status.harness.hosts.map(host => host.problems.map(problem => ({ message: `On ${host.name}: ${problem.message}`, hint: problem.hint })))
  return status.harness.problems.concat(...remote).map((problem, index) => ({
    key: `problem:${index}`,
    glyph: Format.GLYPHS.info,
    tone: "dim",
    title: problem.message,
    detail: problem.hint,
    note: "",
    wrapped: true
  }))
}

// Returns the facts of the shown place, then one for each other host.
function facts(status, { profile, host }, now) {
  const shown = host ? hostFacts(host, profile, now) : ownFacts(status, profile, now)
  const others = status.harness.hosts.filter(each => each.name !== host?.name)
  return shown.filter(Boolean).concat(others.map(each => hostState(each, now)))
}

function hostState(host, now) {
  return { label: `@${host.name}`, value: Format.hostState(host, now), tone: host.fresh ? "" : "dim" }
}

function hostFacts(host, profile, now) {
  const tone = host.fresh ? "" : "dim"
  return [
    hostState(host, now),
    profile.paused && Format.hostState(host, now) !== "Paused" && { label: "Hermes", value: "Paused", tone },
    gateway(profile.gateway),
    ...profile.gateway.platforms.map(platform),
    profile.model && { label: "Model", value: profile.model, tone },
    host.version && { label: "Version", value: Format.version(host.version), tone }
  ]
}

function ownFacts(status, profile, now) {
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
  ]
}

function gateway(verdict) {
  const tone = verdict.fault || verdict.cause ? "urgent" : verdict.running ? "" : "dim"
  const remedy = verdict.outdated ? "Run hermes gateway restart to load the installed version." : ""
  return { label: "Gateway", value: Format.gateway(verdict), tone, detail: verdict.exitReason ?? remedy }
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
