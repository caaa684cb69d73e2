"""Reads Hermes's lists of open sessions and background commands, and returns those whose process is alive.

An open session need not be busy.
"""

from functools import partial
from typing import NamedTuple

from .. import safe_io
from ..base import values
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.survey import Source, Survey, how_many
from ..base.vocabulary import Holder
from . import process

SMALL_STEP_SECONDS = 300


class Opening(NamedTuple):
    holder: Holder
    since: float
    folder: str = ""  # only the companion tells


OPENINGS = Source[dict[str, Opening]](
    "registry", remedy="Hermes writes this file again when it next opens a session.", describe=how_many
)
COMMANDS = Source[dict[str, str]](
    "background", remedy="Hermes writes this file again when it next starts a command.", describe=how_many
)


def gather_openings(survey: Survey, home: str) -> dict[str, Opening]:
    return survey.read(OPENINGS, read_openings, f"{home}/runtime/active_sessions.json").value or {}


def read_openings(env: Environment, path: str) -> dict[str, Opening] | None:
    document = safe_io.read_json(path, safe_io.MIB, dict)
    if document is None:
        return None
    entries = document.get("entries", [])
    if not isinstance(entries, list):
        raise SourceError(f"{path} has the wrong type in entries")
    openings = {}
    for entry in map(values.mapping, entries):
        recorded = values.epoch(entry.get("process_start_time"))
        pid = values.count(entry.get("pid"))
        found = process.locate(env, pid, recorded, partial(_has_start_time, env, recorded), recorded or 0)
        if found:
            surface = values.text(entry.get("surface")).removeprefix("gateway:")
            since = values.epoch(entry.get("updated_at")) or values.epoch(entry.get("started_at")) or 0
            session = values.text(entry.get("session_id"))
            openings[session] = Opening(Holder(found.pid, surface or None), since)
    return openings


def _has_start_time(env: Environment, recorded: float | None, found: process.Process) -> bool:
    """Return whether the process started at the recorded time, allowing for steps of the clock."""
    if recorded is None:
        return found.may_be_hermes()
    shift = abs(found.started_at(env) - recorded)
    # Hermes adds the process's ticks to a boot time in whole seconds. A step changes the boot time, but the
    # fraction of a second still has to match.
    boot = recorded - found.start_ticks / process.TICKS
    stepped = shift <= SMALL_STEP_SECONDS or abs(boot - round(boot)) < 1e-5
    return shift <= process.CLOCK_SLACK or (stepped and found.may_be_hermes())


def gather_commands(survey: Survey, home: str) -> dict[str, str]:
    return survey.read(COMMANDS, read_commands, f"{home}/processes.json").value or {}


def read_commands(env: Environment, path: str) -> dict[str, str] | None:
    """Return the session key of each command that is still alive, by Hermes's id for the command.

    Each Hermes process overwrites the file with its own, so the companions' reports may know of more.
    """
    entries = safe_io.read_json(path, safe_io.MIB, list)
    if entries is None:
        return None
    running = {}
    for entry in map(values.mapping, entries):
        start_ticks = values.count(entry.get("host_start_time"))
        if start_ticks and process.started(env, values.count(entry.get("pid")), start_ticks):
            running[values.text(entry.get("session_id"))] = values.text(entry.get("session_key"))
    return running
