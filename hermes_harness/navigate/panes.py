"""Finds and selects a pane of tmux or herdr, and lists the clients that can show it."""

from typing import Any

from .. import safe_io
from ..base import values
from ..base.environment import Environment
from ..probes import places, process

SECONDS = 2

_FLAGS = "#{window_active}#{pane_active}#{pane_in_mode}"
_SHOWN = "110"  # the active pane of the active window, and not in a mode such as copy mode
_PANE = "#{pane_tty} #{session_id} #{window_id} #{pane_id} #{session_attached} " + _FLAGS


class TmuxPane:
    def __init__(self, env: Environment, variables: dict[str, str], tty: str) -> None:
        self._env = env
        self._tmux = places.tmux_command(variables)
        # A window that is linked into several sessions is listed for each.
        rows = [row for row in self._rows("list-panes", "-a", "-F", _PANE) if len(row) == 6 and row[0] == tty]
        # Prefer a session that has a client, and then one that shows the pane.
        best = max(rows, key=lambda row: (row[4] != "0", row[5] == _SHOWN), default=[""] * 6)
        _, self._session, self._window, self._id, _, flags = best
        self.exists = bool(rows)
        self._is_shown = flags == _SHOWN

    def clients(self) -> list[int]:
        """Return the pids of the clients attached to the pane's session, the most recently used first."""
        rows = self._rows("list-clients", "-t", self._session, "-F", "#{client_activity} #{client_pid}")
        return [int(row[-1]) for row in sorted(rows, reverse=True) if row and row[-1].isdecimal()]

    def viewers(self) -> list[int] | None:
        """Return the pids of the clients that show the pane."""
        return self.clients() if self._is_shown else []

    def select(self) -> None:
        self._rows(
            "select-window", "-t", f"{self._session}:{self._window}", ";", "select-pane", "-t", self._id
        )

    def describe(self) -> str:
        rows = self._rows("display-message", "-p", "-t", self._id, "#S:#I.#P (#W)")
        return f"in tmux pane {values.text(' '.join(rows[0])) if rows else self._id}"

    def attach_command(self) -> list[str]:
        return ["env", "-u", "TMUX", *self._tmux, "attach-session", "-t", self._session]

    def _rows(self, *words: str) -> list[list[str]]:
        output = safe_io.ask(self._env, [*self._tmux, *words], SECONDS) or ""
        return [line.split() for line in output.splitlines()]


class HerdrPane:
    def __init__(self, env: Environment, variables: dict[str, str]) -> None:
        self._env = env
        self._id = variables.get("HERDR_PANE_ID", "")
        socket = variables.get("HERDR_SOCKET_PATH", "")
        self._herdr = ["env", f"HERDR_SOCKET_PATH={socket}", "herdr"] if socket else ["herdr"]
        # A named session keeps its socket in sessions/NAME/.
        folders = socket.split("/")[-3:-1]
        self._session = folders[1] if folders[:1] == ["sessions"] else "default"
        self._info = values.mapping(self._call("pane", "get", self._id).get("pane")) if self._id else {}
        self._id = values.text(self._info.get("pane_id")) or self._id  # it changes when the pane is moved
        self.exists = bool(self._info)

    def clients(self) -> list[int]:
        """Return the pids of the clients attached to the pane's session, the most recently started first.

        All processes are searched: the client that started the server may be gone, and others may have come.
        """
        found = [
            each for each in process.everyone() if each.name == "herdr" and _session_of(each) == self._session
        ]
        return [each.pid for each in sorted(found, key=lambda each: each.start_ticks, reverse=True)]

    def viewers(self) -> list[int] | None:
        """Return None for several clients: each has a view of its own, and herdr tells of only one."""
        clients = self.clients()
        if len(clients) > 1:
            return None
        return clients if self._info.get("focused") is True else []

    def select(self) -> None:
        """Focus the pane and its tab.

        `agent focus` works only once herdr has recognised an agent in the pane, and in 0.9 moves no client.
        """
        self._call("agent", "focus", self._id)
        self._call("tab", "focus", values.text(self._info.get("tab_id")))

    def describe(self) -> str:
        return f"in herdr pane {values.text(self._id)}"

    def attach_command(self) -> list[str]:
        return ["herdr"] if self._session == "default" else ["herdr", "session", "attach", self._session]

    def _call(self, *words: str) -> dict[str, Any]:
        answer = values.parsed(safe_io.ask(self._env, [*self._herdr, *words], SECONDS))
        return values.mapping(values.mapping(answer).get("result"))


def _session_of(client: process.Process) -> str | None:
    """Return the session that a herdr process is attached to; None for the server or another command."""
    words = client.arguments()
    program_index = next((index for index, word in enumerate(words) if word.rpartition("/")[2] == "herdr"), 0)
    match words[program_index + 1 :]:
        case []:
            return client.variables("HERDR_SESSION").get("HERDR_SESSION", "default")
        case ["--session", name] | ["session", "attach", name]:
            return name
    return None
