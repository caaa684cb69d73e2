.pragma library

// Pure functions over places. A place is one profile, of this machine or of a host; the panel shows one at a time.
// It is {key, label, dim, host, machine, profile}. Its machine is the host, or else `harness` itself.

function all(status) {
  const { here, hosts, profiles } = status.harness
  const own = here || hosts.length === 0 ? profiles.map(profile => place(status, null, profile)) : []
  return own.concat(...hosts.map(host => host.profiles.map(profile => place(status, host, profile))))
}

function place(status, host, profile) {
  return {
    key: `${profile.name}@${host?.name ?? ""}`,
    label: label(status, host?.name, profile.name) || profile.name,
    dim: host?.fresh === false,
    machine: host ?? status.harness,
    host,
    profile
  }
}

// Returns one place for each machine: the shown one, or else its first. Usage is summed over a machine's profiles.
function machines(status, shown) {
  const firsts = all(status).filter(each => each.profile.name === each.machine.profiles[0].name)
  const chosen = firsts.map(each => each.host?.name === shown.host?.name ? shown : each)
  return chosen.map(each => Object.assign({}, each, { label: each.host ? `@${each.host.name}` : "here" }))
}

function withKey(status, key) {
  const places = all(status)
  const find = wanted => places.find(each => each.key === wanted)
  return find(key) ?? find(`${status.harness.profile}@`) ?? places[0]
}

// Returns the sessions of all machines as {session, host}, where `host` is a name or null.
function sessions(status) {
  const placed = (machine, host) => machine.sessions.map(session => ({ session, host }))
  return placed(status.harness, null).concat(...status.harness.hosts.map(host => placed(host, host.name)))
}

function hostNamed(status, name) {
  return status.harness.hosts.find(host => host.name === name)
}

// News may name a host that has since been forgotten.
function machineNamed(status, name) {
  return name ? hostNamed(status, name) ?? { profiles: [], sessions: [] } : status.harness
}

// Returns a label such as "work", "@box" or "work@box". The profile is named only if its machine has several.
function label(status, hostName, profile) {
  const named = machineNamed(status, hostName).profiles.length > 1 ? profile : ""
  return hostName ? `${named}@${hostName}` : named
}

function sessionOf(status, item) {
  return machineNamed(status, item.host).sessions.find(session => session.id === item.sessionId && session.profile === item.profile)
}
