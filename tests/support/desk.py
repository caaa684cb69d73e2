"""Fakes of the desktop's programs, for the cases that need no compositor. tmux is real."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from . import eventually

# It knows only the older form of dispatch. A window's title follows what its terminal is sent.
HYPRCTL = """
case $1 in
  dispatch) if [ "$2" = focuswindow ]; then echo "$3" >>"$HOME/focused"; echo ok
    elif [ "$2" = alterzorder ]; then echo "$3" >>"$HOME/raised"; echo ok; else echo no; fi ;;
  *) cat "$HOME/$1" ;;
esac
"""
TERMINAL = """shift; for word; do printf '[%s]' "$word"; done >"$HOME/launch.$$"; echo >>"$HOME/launch.$$"
cat "$HOME/launch.$$" >>"$HOME/launches"
"""
# From its source: JSON on stdout, or on stderr with status 1. `agent focus` needs an agent that it knows.
HERDR = """
echo "$HERDR_SOCKET_PATH $*" >>"$HOME/herdr.log"
case "$1 $2 $3" in
  "pane get w1:p2") printf '{"id":"cli","result":{"type":"pane_info","pane":%s}}\\n' "$(cat "$HOME/pane")" ;;
  "tab focus w1:t2") echo '{"id":"cli:tab:focus","result":{"type":"tab_info"}}' ;;
  *) echo '{"id":"cli","error":{"code":"not_found"}}' >&2; exit 1 ;;
esac
"""
# Makes a terminal, runs a command in it, and keeps what that is sent. It takes the name that it is given.
HOST = """
import ctypes, os, pty, sys
ctypes.CDLL(None).prctl(15, sys.argv[1].encode())
for _ in range(int(os.environ.get("TABS", 1)) - 1):
    if pty.fork()[0] == 0:
        os.execvp("sleep", ["sleep", "600"])
pid, terminal = pty.fork()
if pid == 0:
    os.execvp(sys.argv[2], sys.argv[2:])
print(pid, flush=True)
with open(f"screen.{os.getpid()}", "wb", buffering=0) as screen:
    while True:
        screen.write(os.read(terminal, 4096))
"""


class Desk:
    def __init__(self, machine):
        self.machine = machine
        self.windows = []
        self.socket = f"/tmp/hermes-harness-{os.urandom(4).hex()}"  # the home is too long a path for one
        machine.env |= {"PATH": f"{machine.bin}:/usr/bin:/bin", "TERM": "xterm"}
        machine.program("hyprctl", HYPRCTL)
        machine.program("omarchy-launch-tui", TERMINAL)
        machine.program("herdr", HERDR)
        self.look_at(None)

    def close(self):
        subprocess.run(["tmux", "-S", self.socket, "kill-server"], capture_output=True)
        Path(self.socket).unlink(missing_ok=True)

    def host(self, name, *command, **variables):
        """Returns the pids of the host and of its command."""
        argv = [sys.executable, "-c", HOST, name, *command]
        child = self.machine.spawn(
            *argv, stdout=subprocess.PIPE, cwd=self.machine.home, env=self.machine.env | variables
        )
        pid = int(child.stdout.readline())
        eventually(lambda: not self.machine.stat(pid).startswith(f"{pid} ({name})"))
        return child.pid, pid

    def window(self, *command, tabs=1, **variables):
        """A terminal with one window. Returns its address and the command's pid."""
        host, pid = self.host("foot", *command or ("sleep", "600"), TABS=str(tabs), **variables)
        return self.add_window(host), pid

    def add_window(self, pid):
        self.windows.append({"address": f"0x{len(self.windows)}", "pid": pid, "title": "A title"})
        self.machine.write("clients", self.windows)
        return self.windows[-1]["address"]

    def look_at(self, address):
        self.machine.write("activewindow", json.dumps({"address": address} if address else {}))

    def focused(self):
        return [line.removeprefix("address:") for line in self.machine.lines("focused")]

    def launches(self):
        return eventually(lambda: self.machine.lines("launches"))

    def tmux(self, words):
        argv = ["tmux", "-S", self.socket, "-f", os.devnull, *shlex.split(words)]
        return subprocess.check_output(argv, env=self.machine.env, text=True).strip()
