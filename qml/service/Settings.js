.pragma library

// Returns valid settings. Omarchy neither merges defaults nor checks values, and `omarchy bar set` stores strings.
function of(raw) {
  const seconds = parseFloat(raw?.refreshIntervalSec)
  const notify = String(raw?.notify).toLowerCase()
  return {
    budget: String(raw?.monthlyBudgetUsd ?? "").slice(0, 100), // the watcher checks it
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
