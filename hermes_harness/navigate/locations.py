"""Finds where a process can be seen: in a window, or in a pane that a window shows."""

from ..base import values
from ..base.environment import Environment
from ..probes import places, process
from . import windows
from .panes import HerdrPane, TmuxPane

MAX_NESTING = 4


class Location:
    def __init__(self, env: Environment, pid: int, depth: int = 0) -> None:
        self._env = env
        self._pid = pid
        self._depth = depth
        terminal = places.terminal_of(pid)
        self._tty = terminal.tty if terminal else None
        self._terminal = terminal.maker if terminal else None
        self._intermediary = terminal.intermediary() if terminal else None
        self._pane = self._find_pane(terminal) if terminal and depth < MAX_NESTING else None

    def is_in_view(self) -> bool | None:
        """Return whether the user is looking at the process, or None if that cannot be told."""
        if self._pane:
            viewers = self._pane.viewers()
            views = {None} if viewers is None else {self._of_client(pid).is_in_view() for pid in viewers}
            if True in views:
                return True
            return None if None in views else False
        candidates = [] if self._intermediary else windows.around(self._env, self._pid)
        active = windows.active(self._env) if candidates else None
        if active is None:
            return None
        if active not in [window.address for window in candidates]:
            return False
        # Only a terminal's sole window is certain. An editor or Hermes Desktop may well show something else.
        is_terminals_window = self._terminal is not None and self._terminal.pid == candidates[0].pid
        return True if is_terminals_window and len(candidates) == 1 and not self._has_tabs() else None

    def reach(self) -> bool:
        """Bring the process into view, and return whether that worked."""
        if self._pane:
            self._pane.select()
            if not any(self._of_client(pid).reach() for pid in self._pane.clients()):
                windows.open_terminal(self._env, self._env.carrying(self._pane.attach_command()))
            return True
        candidates = [] if self._intermediary else windows.around(self._env, self._pid)
        window = candidates[0] if len(candidates) == 1 else None
        if len(candidates) > 1 and self._tty:
            window = windows.showing(self._env, self._tty, candidates)
        return window is not None and windows.focus(self._env, window)

    def describe(self) -> str:
        """Return where the process runs, such as "in foot on pts/3 as pid 512"."""
        program = self._intermediary or (self._terminal and values.text(self._terminal.name))
        terminal = program and f"{'over' if program == 'SSH' else 'in'} {program}"
        parts = [
            self._pane.describe() if self._pane else terminal,
            self._tty and f"on {self._tty.removeprefix('/dev/')}",
            f"as pid {self._pid}",
        ]
        return " ".join(filter(None, parts))

    def _has_tabs(self) -> bool:
        """Return whether the terminal serves several ttys. Which of them it shows cannot be told."""
        children = [
            each for each in process.everyone() if self._terminal and each.parent == self._terminal.pid
        ]
        own_tty = self._terminal.tty if self._terminal else None
        return len({child.tty for child in children} - {None, own_tty}) > 1

    def _of_client(self, pid: int) -> "Location":
        return Location(self._env, pid, self._depth + 1)

    def _find_pane(self, terminal: places.Terminal) -> TmuxPane | HerdrPane | None:
        """Return the tmux or herdr pane that the process runs in, if any.

        The program that made the tty decides which. The variables alone would mislead, since a terminal that
        was opened from a pane inherits them.
        """
        pane: TmuxPane | HerdrPane
        if self._intermediary == "tmux":
            pane = TmuxPane(self._env, terminal.variables(), terminal.tty)
        elif self._intermediary == "herdr":
            pane = HerdrPane(self._env, terminal.variables())
        else:
            return None
        return pane if pane.exists else None
