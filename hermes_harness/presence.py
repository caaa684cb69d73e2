"""Asks the desktop whether the user is away, what is in view, and whether Do Not Disturb is on."""

import json
import os
from contextlib import suppress
from functools import cache

from . import safe_io
from .alerts.screen import Screen
from .base import values
from .base.environment import Environment
from .base.errors import SourceError
from .navigate.locations import Location

SECONDS = 2

_QUIET_FILES = ("notifications/quiet.json", "notifications.json")  # from Omarchy 4.5, and before
_SWITCHES = {"true": True, "false": False, "on": True, "off": False}


def of(env: Environment) -> Screen:
    """Return the questions for one step. Each is asked once at most."""
    away = cache(lambda: is_away(env))

    def is_in_view(pid: int) -> bool | None:
        is_shown = Location(env, pid).is_in_view()
        return False if is_shown is not False and away() else is_shown

    return Screen(is_in_view=cache(is_in_view), is_away=away, is_quiet=cache(lambda: is_quiet(env)))


def is_away(env: Environment) -> bool | None:
    """Return whether the screen is locked or idle; None if that cannot be told."""
    is_locked = _SWITCHES.get(_ask(env, "lock", "isLocked"))
    if is_locked:
        return True
    with suppress(ValueError):
        idleness = values.mapping(json.loads(_ask(env, "idle", "status")))
        if idleness.get("idle") or idleness.get("inIdleCycle"):
            return True
        return is_locked if "idle" in idleness else None
    return None


def is_quiet(env: Environment) -> bool:
    """Return whether Do Not Disturb is on. Its file is tried first, since asking the shell delays a toast."""
    folder = f"{env.home}/.local/state/omarchy"  # whatever XDG_STATE_HOME is
    with suppress(SourceError):
        for name in _QUIET_FILES:
            if (settings := safe_io.read_json(f"{folder}/{name}", safe_io.MIB, dict)) is not None:
                return settings.get("dnd") is True
        # The service makes its folder when it starts, and the file when it is first switched.
        if os.path.isdir(f"{folder}/notifications"):
            return False
    return _SWITCHES.get(_ask(env, "notifications", "isDnd"), False)


def _ask(env: Environment, *words: str) -> str:
    program = env.program("omarchy-shell")
    return (safe_io.ask(env, [program, *words], SECONDS) or "").strip() if program else ""
