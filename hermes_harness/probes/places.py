"""Finds the terminal that a process runs in, and says in a few words where that is."""

from typing import NamedTuple

from .. import cache, safe_io
from ..base import values
from ..base.environment import Environment
from ..base.survey import Source, Survey, how_many
from . import process

SECONDS = 1
MAX_AGE_SECONDS = 30  # a window of tmux may be moved or renumbered

# Programs that stand between a process and its window. Their servers descend from one client's window,
# which need not be the one that shows the process.
_INTERMEDIARIES = {"tmux": "tmux", "herdr": "herdr", "zellij": "Zellij", "screen": "screen", "sshd": "SSH"}

SOURCE = Source[dict[int, str]]("places", remedy="Check that tmux answers.", describe=how_many)


class Terminal(NamedTuple):
    tty: str
    maker: process.Process | None  # of the tty: a terminal emulator, or a server such as tmux's
    members: list[process.Process]  # the process, and those of its ancestors that are on the tty

    def intermediary(self) -> str | None:
        name = self.maker.name.lower() if self.maker else ""
        return next((words for program, words in _INTERMEDIARIES.items() if name.startswith(program)), None)

    def variables(self) -> dict[str, str]:
        """Return those of tmux and herdr. All members are asked: one that retitles itself loses its own."""
        found: dict[str, str] = {}
        for member in self.members:
            found |= member.variables("TMUX", "HERDR_PANE_ID", "HERDR_SOCKET_PATH")
        return found


def terminal_of(pid: int) -> Terminal | None:
    ancestry = process.ancestry(pid)
    # The TUI's backend has no tty of its own, so the nearest ancestor's counts.
    tty = next((each.tty for each in ancestry if each.tty), None)
    members = [each for each in ancestry if each.tty == tty]
    return Terminal(tty, process.find(members[-1].parent), members) if tty else None


def tmux_command(variables: dict[str, str]) -> list[str]:
    socket = variables.get("TMUX", "").rsplit(",", 2)[0]
    return ["tmux", "-S", socket] if socket else ["tmux"]


def gather(survey: Survey, pids: list[int]) -> dict[int, str]:
    return (survey.read(SOURCE, read, "/proc", sorted(pids)).value or {}) if pids else {}


def read(env: Environment, _place: str, pids: list[int]) -> dict[int, str]:
    """Return the place of each process that has a terminal, such as "tmux work:2" or "foot"."""
    return cache.remembered(env, "places", pids, lambda: _places(env, pids), max_age=MAX_AGE_SECONDS)


def _places(env: Environment, pids: list[int]) -> dict[int, str]:
    windows: dict[str, dict[str, str]] = {}  # by the server's socket, and then by tty
    places = {}
    for pid in pids:
        terminal = terminal_of(pid)
        if terminal is None or terminal.maker is None:
            continue
        program, within = terminal.intermediary() or terminal.maker.name, ""
        if program == "tmux":
            command = tmux_command(terminal.variables())
            if command[-1] not in windows:
                windows[command[-1]] = _tmux_windows(env, command)
            within = windows[command[-1]].get(terminal.tty, "")
        elif program == "herdr":
            within = terminal.variables().get("HERDR_PANE_ID", "")
        places[pid] = values.text(f"{program} {within}")
    return places


def _tmux_windows(env: Environment, tmux: list[str]) -> dict[str, str]:
    output = safe_io.ask(env, [*tmux, "-u", "list-panes", "-a", "-F", "#{pane_tty} #S:#I"], SECONDS)
    return {tty: window for tty, _, window in (line.partition(" ") for line in (output or "").splitlines())}
