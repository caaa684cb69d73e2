.pragma library

// Pure functions over the status object and the settings.

const SCHEMA_VERSION = 1

// Returns valid settings. Omarchy neither merges defaults nor checks values, and `omarchy bar set` stores strings.
function settings(raw) {
  const seconds = parseFloat(raw?.refreshIntervalSec)
  const notify = String(raw?.notify).toLowerCase()
  const budget = String(raw?.monthlyBudgetUsd ?? "").trim().replace(/^\$/, "")
  const isAmount = /^\d*\.?\d*$/.test(budget) && budget >= 0.01 && budget < 1e9
  return {
    budget: isAmount ? budget : "",
    budgetError: isAmount || budget === "" ? "" : "monthlyBudgetUsd must be an amount of dollars from 0.01 up, such as 50 or 12.50.",
    refreshIntervalSec: isNaN(seconds) ? 15 : Math.round(Math.min(300, Math.max(10, seconds))),
    notify: notify === "all" ? "all" : ["off", "false", "none"].includes(notify) ? "off" : "attention",
    sound: switchOf(raw?.sound, true),
    quota: switchOf(raw?.quota, false),
    privacy: switchOf(raw?.privacy, false)
  }
}

function switchOf(value, usual) {
  const word = String(value).toLowerCase()
  return ["true", "1", "on", "yes"].includes(word) || (usual && !["false", "0", "off", "no"].includes(word))
}

function layoutEntry(layout, id) {
  return Object.values(layout ?? {}).map(section => Array.from(section).find(entry => entry?.id === id)).find(Boolean)
}

// Returns {status, error} for a poll's output. `status` is null if there is an error.
function parse(output, exitCode, failure) {
  const refused = reason => ({ status: null, error: `hermes-status ${reason}.` })
  if (failure) return refused(failure)
  if (exitCode !== 0) return refused(`failed with exit status ${exitCode}`)
  let status = null
  try {
    status = JSON.parse(output)
  } catch (error) {
    return refused("printed malformed output")
  }
  // After a plugin update, new Python runs under the old QML until the shell restarts.
  if (status?.harness?.schemaVersion > SCHEMA_VERSION) return refused("is newer; run omarchy restart shell")
  return wellFormed(status) ? { status, error: "" } : refused("printed malformed output")
}

function wellFormed(status) {
  const harness = status?.harness
  const isList = list => Array.isArray(list) && list.every(row => row !== null && typeof row === "object")
  return harness?.schemaVersion === SCHEMA_VERSION
    && typeof status.version === "string"
    && ["problems", "profiles", "sessions", "cron", "attention", "hosts", "news", "limits"].every(name => isList(harness[name]))
    && typeof harness.omitted === "object"
    && isList(harness.usage?.days) && isList(harness.usage.models)
    && harness.profiles.length > 0 && harness.profiles.every(profile => isList(profile.gateway?.platforms))
}

// Returns the sessions that `hermes-harness find` printed, or none if it printed no list.
function sessionsIn(output) {
  try {
    return Array.from(JSON.parse(output))
  } catch (error) {
    return []
  }
}

function amended(object, changes) {
  return Object.assign({}, object, changes)
}

// Returns the polled status with the node fields of `fleet`, the status from the run that asks hermes-node.
function withNodes(polled, fleet, error) {
  if (!polled.hermesNodeAvailable) return polled
  const problems = (fleet?.harness.problems ?? []).filter(problem => problem.source === "nodes")
  if (error) {
    const hint = fleet ? `The nodes shown are from ${new Date(fleet.harness.generatedAt).toLocaleString()}.` : ""
    problems.push({ source: "nodes", message: `For the nodes, ${error}`, hint, profile: null })
  }
  return amended(polled, {
    nodes: fleet?.nodes ?? {},
    nodesOnline: fleet?.nodesOnline ?? 0,
    nodesTotal: fleet?.nodesTotal ?? 0,
    harness: amended(polled.harness, {
      nodesSource: fleet?.harness.nodesSource ?? (error ? "none" : "pending"),
      problems: polled.harness.problems.concat(problems)
    })
  })
}

// Returns the wake-up files to watch: the companion's, and that of `hermes-harness`.
function bells(status) {
  const { bell, ownBell } = status.harness
  return [bell, ownBell && { path: ownBell }].filter(Boolean)
}
