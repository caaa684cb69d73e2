"""Opens a terminal's window, and finds the one that a process runs in, from Hyprland's list of windows."""

import os
import re
import time
from collections.abc import Container
from contextlib import suppress
from typing import NamedTuple

from .. import safe_io
from ..base import values
from ..base.environment import Environment
from ..base.errors import ActError
from ..probes import process

TERMINAL = "org.omarchy.terminal"
SECONDS = 2
TITLE_LOOKS = 20

_SAVE_TITLE = "\x1b[22;2t"
_RESTORE_TITLE = "\x1b[23;2t"


class Window(NamedTuple):
    address: str
    pid: int
    title: str
    is_floating: bool


def open_terminal(env: Environment, command: list[str], app_id: str = TERMINAL) -> None:
    if launcher := env.program("omarchy-launch-tui"):
        start = [launcher, f"--app-id={app_id}"]
    elif launcher := env.program("xdg-terminal-exec"):
        start = [launcher]
    else:
        raise ActError("there is nothing to open a terminal with; install xdg-terminal-exec")
    safe_io.launch(env, [*start, *command])


def around(env: Environment, pid: int) -> list[Window]:
    """Return all windows of the nearest process in the ancestry of `pid` that has any.

    A terminal program may serve several windows from one process.
    """
    listed = _list_windows(env)
    for ancestor in process.ancestry(pid):
        if own := [window for window in listed if window.pid == ancestor.pid]:
            return own
    return []


def showing(env: Environment, tty: str, candidates: list[Window]) -> Window | None:
    """Return the window among the candidates that shows this terminal.

    The terminal is given a unique title for a moment, and the window that takes on that title is the one.
    """
    unique_title = f"hermes-harness-{os.urandom(4).hex()}"
    titles = {window.address: window.title for window in candidates}
    found = None
    with suppress(OSError):
        safe_io.write_terminal(tty, f"{_SAVE_TITLE}\x1b]2;{unique_title}\x07")
        found = _window_titled(env, unique_title, titles)
        # Not every terminal can restore a title, so the old one is set first, as far as it is known.
        old_titles = {titles[found.address]} if found else set(titles.values())
        old_title = old_titles.pop() if len(old_titles) == 1 else ""
        safe_io.write_terminal(tty, f"\x1b]2;{old_title}\x07{_RESTORE_TITLE}")
    return found


def _window_titled(env: Environment, title: str, addresses: Container[str]) -> Window | None:
    for _ in range(TITLE_LOOKS):
        for window in _list_windows(env):
            if title in window.title and window.address in addresses:
                return window
        time.sleep(0.025)
    return None


def active(env: Environment) -> str | None:
    """Return the address of the focused window: "" if there is none, and None if Hyprland cannot be asked."""
    window = _query(env, "activewindow")
    return values.text(window.get("address")) if isinstance(window, dict) else None


def focus(env: Environment, window: Window) -> bool:
    """Focus the window, and return whether that worked. A floating one is raised too."""
    target = f"address:{window.address}"
    is_focused = _dispatch(env, f'hl.dsp.focus({{ window = "{target}" }})', "focuswindow", target)
    if is_focused and window.is_floating:
        raising = f'hl.dsp.window.alter_zorder({{ window = "{target}", mode = "top" }})'
        _dispatch(env, raising, "alterzorder", f"top,{target}")
    return is_focused


def _dispatch(env: Environment, in_lua: str, *older: str) -> bool:
    """Hyprland takes the first form with a Lua config, and the second with the older kind."""
    answers = (safe_io.ask(env, ["hyprctl", "dispatch", *form], SECONDS) or "" for form in ([in_lua], older))
    return any(answer.strip() == "ok" for answer in answers)


def _list_windows(env: Environment) -> list[Window]:
    windows = [
        Window(
            address=values.text(each.get("address")),
            pid=values.count(each.get("pid")) or 0,
            title=values.text(each.get("title")),
            is_floating=each.get("floating") is True,
        )
        for each in map(values.mapping, values.listing(_query(env, "clients")))
    ]
    return [window for window in windows if re.fullmatch(r"0x[0-9a-f]+", window.address)]


def _query(env: Environment, subject: str) -> object:
    return values.parsed(safe_io.ask(env, ["hyprctl", subject, "-j"], SECONDS))
