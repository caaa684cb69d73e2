.pragma library
.import "Format.js" as Format

// Pure functions from the status to the Usage page.
// A chart is {title, note, bars}. A bar is {label, share, value, cost, strong}.

const MAX_BARS = 6
const NONE = { title: "", note: "", tokens: "", cost: "", days: [], length: 0, budget: null, charts: [], footnote: "" }

// Returns the page's content. `machine` is `harness` or a host; a host with release 1.0 has no month.
function page(machine) {
  const { usage, omitted, private: costsHidden } = machine
  const month = usage.month ?? { tokens: null, budgetUsd: null, days: [], models: [], profiles: [] }
  const amount = row => ({
    value: row.tokens === null ? "unknown" : Format.tokens(row.tokens),
    cost: costsHidden || !row.tokens && !row.costUsd ? "" : shortCost(row)
  })
  const today = usage.days[usage.days.length - 1]
  const isToday = day => day.date === today.date && machine.fresh !== false
  const days = usage.days.map(day => Object.assign(amount(day), {
    label: isToday(day) ? "Today" : Format.weekday(day.date), tokens: day.tokens, strong: isToday(day)
  }))
  const models = month.models.map(row => Object.assign(amount(row), { label: row.model.split("/").pop(), tokens: row.tokens }))
  const profiles = month.profiles.map(row => Object.assign(amount(row), { label: row.name, tokens: row.tokens }))
  const charts = [
    chart("Last 7 days", "estimate", days),
    largest("Month by model", models, omitted.models ?? 0),
    largest("Month by profile", profiles.length > 1 && month.tokens ? profiles : [], 0)
  ]
  const peak = Math.max(1, ...month.days.map(day => day.tokens ?? 0))
  const isPartial = !costsHidden && [...usage.days, month].some(row => row.costPartial || row.tokens && row.costUsd === null)
  return {
    title: Qt.formatDate(new Date(`${today.date}T12:00:00`), "MMMM"),
    note: usage.incomplete ? "incomplete" : profiles.length > 1 ? "all profiles" : "",
    tokens: month.tokens === null ? "Unknown" : `${Format.tokens(month.tokens)} tokens`,
    cost: costsHidden || !month.tokens ? "" : Format.cost(month.costUsd, month.costPartial),
    days: month.days.map(day => (day.tokens ?? 0) / peak),
    length: daysIn(today.date),
    budget: budget(month),
    charts: charts.filter(each => each.bars.length > 0),
    footnote: isPartial ? "? and + mark tokens that Hermes has no price for." : ""
  }
}

function shortCost({ costUsd, costPartial }) {
  return costUsd === null ? "?" : Format.cost(costUsd, false) + (costPartial ? "+" : "")
}

function chart(title, note, rows) {
  const peak = Math.max(1, ...rows.map(row => row.tokens ?? 0))
  return { title, note, bars: rows.map(row => Object.assign({ share: (row.tokens ?? 0) / peak }, row)) }
}

function largest(title, rows, omitted) {
  const sorted = rows.slice().sort((one, other) => (other.tokens ?? 0) - (one.tokens ?? 0))
  return chart(title, Format.leftOut(rows.length + omitted - MAX_BARS), sorted.slice(0, MAX_BARS))
}

function budget({ costUsd, costPartial, budgetUsd, budgetReached }) {
  if (budgetUsd === null) return null
  return { text: Format.budget(costUsd, costPartial, budgetUsd), share: (costUsd ?? 0) / budgetUsd, tone: budgetReached ? "urgent" : "" }
}

function daysIn(date) {
  const [year, month] = date.split("-").map(Number)
  return new Date(year, month, 0).getDate()
}
