.pragma library

// Returns the argv that runs one of this plugin's scripts. A bare python3 could be a mise shim.
function command(script, args) {
  const path = decodeURIComponent(String(Qt.resolvedUrl(`../../scripts/${script}`)).replace(/^file:\/\//, ""))
  return ["/usr/bin/python3", "-I", path, ...args]
}
