"""Asks the desktop whether the user is away, what is in view, and whether Do Not Disturb is on."""

import os
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from . import safe_io
from .alerts.screen import Screen
from .base import values
from .base.environment import Environment
from .base.errors import SourceError
from .navigate.locations import Location
from .rules.status_object import Harness

SECONDS = 2
AWAY_SECONDS = 150
PAUSE_SECONDS = 1  # without input, after which the widget reports that it has stopped

_QUIET_FILES = ("notifications/quiet.json", "notifications.json")  # from Omarchy 4.5, and before
_SWITCHES = {"true": True, "false": False, "on": True, "off": False}


class Report(NamedTuple):
    """What the widget has observed of keyboard and pointer; see qml/service/Input.qml."""

    at: float  # when input last began or stopped; 0 if there has been none
    is_active: bool
    since: float  # when it began to observe


class Input:
    """Tells when the user last gave input. What Hermes's `computer_use` tool does is not the user's."""

    def __init__(self) -> None:
        self.report: Report | None = None  # None while input is not observed
        self._trusted_at = 0.0  # the last input as of the last poll that found the tool at rest
        self._is_driven = False
        self._driven_until = 0.0

    def note(self, harness: Harness) -> None:
        """Take from a status whether Hermes is driving this desktop."""
        was_driven = self._is_driven
        turns = [session.turn for session in harness.sessions if session.turn]
        self._is_driven = any((turn.state, turn.tool) == ("working", "computer_use") for turn in turns)
        if was_driven or self._is_driven:
            self._driven_until = harness.time()
        self._trusted_at = self.last_at(harness.time()) or 0

    def last_at(self, now: float) -> float | None:
        if self.report is None:
            return None
        latest = max(self.report.at, now - PAUSE_SECONDS) if self.report.is_active else self.report.at
        is_own = not self._is_driven and not latest <= self._driven_until <= now
        at = latest if is_own else self._trusted_at
        return at if at <= now + PAUSE_SECONDS else 0  # else it dates from before the clock was set back


def of(env: Environment, observed: Input | None = None) -> Screen:
    """Return the questions for one step. Each is asked once at most."""
    report = observed.report if observed else None
    input_at = observed.last_at(env.now) if observed else None

    @cache
    def away() -> bool | None:
        if report is None or input_at is None:
            return is_away(env)
        return env.now - max(input_at, report.since) >= AWAY_SECONDS or bool(_is_locked(env))

    def is_in_view(pid: int) -> bool | None:
        is_shown = Location(env, pid).is_in_view()
        return False if is_shown is not False and away() else is_shown

    return Screen(cache(is_in_view), away, is_quiet=cache(lambda: is_quiet(env)), input_at=input_at)


def is_away(env: Environment) -> bool | None:
    """Return whether Omarchy says that the screen is locked or idle; None if it does not say."""
    is_locked = _is_locked(env)
    if is_locked:
        return True
    idleness = _idleness(env)
    if idleness.get("idle") or idleness.get("inIdleCycle"):
        return True
    return is_locked if "idle" in idleness else None


def stays_awake(env: Environment) -> bool:
    """Return whether Omarchy has been told never to go idle."""
    idleness = _idleness(env)
    return idleness.get("stayAwake") is True or idleness.get("enabled") is False


def _is_locked(env: Environment) -> bool | None:
    return _SWITCHES.get(_ask(env, "lock", "isLocked"))


def _idleness(env: Environment) -> dict[str, object]:
    return values.mapping(values.parsed(_ask(env, "idle", "status")))


def is_quiet(env: Environment) -> bool:
    """Return whether Do Not Disturb is on. Its file is tried first, since asking the shell delays a toast."""
    folder = f"{env.home}/.local/state/omarchy"  # whatever XDG_STATE_HOME is
    with suppress(SourceError):
        for name in _QUIET_FILES:
            if (text := safe_io.read_text(f"{folder}/{name}", safe_io.MIB)) is not None:
                # Later releases make the file empty.
                return safe_io.parse_json(name, text.strip() or "{}", dict).get("dnd") is True
        # The service makes its folder when it starts, and the file when it is first switched.
        if os.path.isdir(f"{folder}/notifications"):
            return False
    return _SWITCHES.get(_ask(env, "notifications", "isDnd"), False)


def _ask(env: Environment, *words: str) -> str:
    program = env.program("omarchy-shell")
    return (safe_io.ask(env, [program, *words], SECONDS) or "").strip() if program else ""
