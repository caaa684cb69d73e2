.pragma library
.import "Format.js" as Format

// Pure functions from the status to the Usage page.
// A chart is {title, note, bars}. A bar is {label, share, value, cost, strong}. Bars go by money where there
// are prices, and else by tokens.
// A gauge is {label, value, share, mark, tone, remark}. Its `mark` is a second share, such as the forecast.

const MAX_BARS = 6
const NEARLY_SPENT = 0.8
const NONE = { title: "", note: "", tokens: "", cost: "", days: [], length: 0, outlook: null, limits: [], charts: [], footnote: "" }

// Returns the page's content. `machine` is `harness` or a host; a host with release 1.0 has no month.
function page(machine, now) {
  const { usage, omitted, private: costsHidden } = machine
  const month = usage.month ?? { tokens: null, costUsd: null, budgetUsd: null, days: [], models: [], profiles: [] }
  const bar = (row, label, strong) => ({
    row,
    label,
    strong,
    value: row.tokens === null ? "unknown" : Format.tokens(row.tokens),
    cost: costsHidden || !row.tokens && !row.costUsd ? "" : Format.shortCost(row)
  })
  const today = usage.days[usage.days.length - 1]
  const isToday = day => day.date === today.date && machine.fresh !== false
  const days = usage.days.map(day => bar(day, isToday(day) ? "Today" : Format.weekday(day.date), isToday(day)))
  const models = month.models.map(row => bar(row, row.model.split("/").pop(), false))
  const profiles = month.profiles.map(row => bar(row, row.name, false))
  const charts = [
    { title: "Last 7 days", note: "estimate", bars: withShares(days) },
    largest("Month by model", models, omitted.models ?? 0),
    largest("Month by profile", profiles.length > 1 && month.tokens ? profiles : [], 0)
  ]
  const isPartial = !costsHidden && [...usage.days, month].some(row => row.costPartial || row.tokens && row.costUsd === null)
  return {
    title: Qt.formatDate(new Date(`${today.date}T12:00:00`), "MMMM"),
    note: usage.incomplete ? "incomplete" : profiles.length > 1 ? "all profiles" : "",
    tokens: month.tokens === null ? "Unknown" : `${Format.tokens(month.tokens)} tokens`,
    cost: costsHidden || !month.tokens ? "" : Format.cost(month.costUsd, month.costPartial),
    days: shares(month.days),
    length: daysIn(today.date),
    outlook: outlook(month),
    limits: machine.limits.map(each => limit(each, machine.profiles.length > 1, now)),
    charts: charts.filter(each => each.bars.length > 0),
    footnote: isPartial ? "? and + mark tokens that Hermes has no price for." : ""
  }
}

// Returns each row's share of the largest.
function shares(rows) {
  const field = rows.some(row => row.costUsd > 0) ? "costUsd" : "tokens"
  const peak = Math.max(0, ...rows.map(row => row[field] ?? 0))
  return rows.map(row => peak > 0 ? (row[field] ?? 0) / peak : 0)
}

function withShares(bars) {
  const all = shares(bars.map(bar => bar.row))
  return bars.map(({ label, value, cost, strong }, index) => ({ label, value, cost, strong, share: all[index] }))
}

function largest(title, bars, omitted) {
  const sorted = bars.slice().sort(({ row: one }, { row: other }) => (other.costUsd ?? 0) - (one.costUsd ?? 0) || (other.tokens ?? 0) - (one.tokens ?? 0))
  return { title, note: Format.leftOut(bars.length + omitted - MAX_BARS), bars: withShares(sorted.slice(0, MAX_BARS)) }
}

// Returns the gauge of the budget and the forecast, or null if there is neither. With no budget it has no bar.
function outlook({ costUsd, costPartial, budgetUsd, budgetReached, forecastUsd, removedUsd }) {
  const spent = removedUsd ? (costUsd ?? 0) + removedUsd : costUsd
  const remark = Format.joined([
    forecastUsd && Format.forecast(forecastUsd, costPartial),
    removedUsd && `Counts ${Format.cost(removedUsd, false)} of deleted sessions`
  ])
  if (budgetUsd === null) return remark ? { label: "", value: "", tone: "", remark } : null
  return {
    label: Format.budget(spent, costPartial, budgetUsd),
    value: "",
    share: (spent ?? 0) / budgetUsd,
    mark: (forecastUsd ?? 0) / budgetUsd,
    tone: budgetReached ? "urgent" : "",
    remark
  }
}

function limit({ profile, provider, label, usedPercent, remainingUsd, resetsAt, at, source }, withProfile, now) {
  const isOver = Date.parse(resetsAt) <= now
  const share = source === "error" ? 1 : usedPercent === null ? undefined : usedPercent / 100
  return {
    label: Format.joined([withProfile && profile, provider, label]),
    value: Format.joined([
      source === "error" && "reached",
      usedPercent !== null && `${Math.round(usedPercent)}% used`,
      remainingUsd !== null && `${Format.cost(remainingUsd, false)} left`
    ]),
    share,
    tone: isOver ? "dim" : share >= NEARLY_SPENT ? "urgent" : "",
    remark: Format.joined([resetsAt && (isOver ? "Has reset since" : `Resets ${resetTime(resetsAt, now)}`), at && `as of ${Format.relative(at, now)}`])
  }
}

// Returns a time such as "at 14:05, in 2h".
function resetTime(time, now) {
  const isSoon = Date.parse(time) - now < 20 * 3600 * 1000
  return `${isSoon ? "at" : "on"} ${Qt.formatDateTime(new Date(time), isSoon ? "hh:mm" : "MMM d, hh:mm")}, ${Format.relative(time, now)}`
}

function daysIn(date) {
  const [year, month] = date.split("-").map(Number)
  return new Date(year, month, 0).getDate()
}
