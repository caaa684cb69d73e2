.pragma library

// The argv that runs one of this plugin's scripts. Never a bare python3, which may be a mise shim.
function command(script, args) {
  const path = decodeURIComponent(String(Qt.resolvedUrl(`../../scripts/${script}`)).replace(/^file:\/\//, ""))
  return ["/usr/bin/python3", "-I", path, ...args]
}
