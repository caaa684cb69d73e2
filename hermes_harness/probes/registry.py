"""Reads Hermes's registry of open sessions. Gives those whose process is alive: open, not busy."""

from typing import NamedTuple

from .. import safe_io, values
from ..environment import Environment
from ..errors import SourceError
from ..survey import Source
from . import process

SOURCE = Source("registry", "Hermes writes this file again when it next opens a session.")
MAX_ENTRIES = 500
TERMINALS = ("cli", "tui")


class Holder(NamedTuple):
    """The process that has a session open, and where the user meets it: cli, tui, telegram..."""

    pid: int
    surface: str | None


def read(env: Environment, path: str) -> dict[str, Holder] | None:
    document = safe_io.read_json(path, safe_io.MIB, dict)
    if document is None:
        return None
    entries = document.get("entries", [])
    if not isinstance(entries, list):
        raise SourceError(f"{path} has the wrong type in entries")
    holders = {}
    for entry in map(values.mapping, entries[-MAX_ENTRIES:]):
        found = process.find(entry.get("pid"))
        started_at = values.epoch(entry.get("process_start_time"))
        if found and (started_at is None or abs(found.started_at(env) - started_at) <= process.CLOCK_SLACK):
            surface = values.text(entry.get("surface")).removeprefix("gateway:")
            holders[values.text(entry.get("session_id"))] = Holder(found.pid, surface or None)
    return holders
