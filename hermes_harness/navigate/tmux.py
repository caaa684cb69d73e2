"""Finds and selects a pane of tmux, and lists the clients that can show it."""

from .. import safe_io
from ..base.environment import Environment

SECONDS = 2

_FLAGS = "#{window_active}#{pane_active}#{pane_in_mode}"
_SHOWN = "110"  # the active pane of the active window, and not in a mode such as copy mode
_PANE = "#{pane_tty} #{session_id} #{window_id} #{pane_id} #{session_attached} " + _FLAGS


class Pane:
    def __init__(self, env: Environment, variables: dict[str, str], tty: str) -> None:
        socket = variables.get("TMUX", "").rsplit(",", 2)[0]
        self._env = env
        self._tmux = ["tmux", "-S", socket] if socket else ["tmux"]
        # A window that is linked into several sessions is listed for each.
        rows = [row for row in self._rows("list-panes", "-a", "-F", _PANE) if len(row) == 6 and row[0] == tty]
        # Prefer a session that has a client, and then one that shows the pane.
        best = max(rows, key=lambda row: (row[4] != "0", row[5] == _SHOWN), default=[""] * 6)
        _, self._session, self._window, self._id, _, flags = best
        self.exists = bool(rows)
        self.is_shown = flags == _SHOWN

    def clients(self) -> list[int]:
        """Return the pids of the clients attached to the pane's session, the most recently used first."""
        rows = self._rows("list-clients", "-t", self._session, "-F", "#{client_activity} #{client_pid}")
        return [int(row[-1]) for row in sorted(rows, reverse=True) if row and row[-1].isdecimal()]

    def select(self) -> None:
        self._rows(
            "select-window", "-t", f"{self._session}:{self._window}", ";", "select-pane", "-t", self._id
        )

    def attach_command(self) -> list[str]:
        return ["env", "-u", "TMUX", *self._tmux, "attach-session", "-t", self._session]

    def _rows(self, *words: str) -> list[list[str]]:
        output = safe_io.ask(self._env, [*self._tmux, *words], SECONDS) or ""
        return [line.split() for line in output.splitlines()]
