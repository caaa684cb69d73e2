"""Reads Hermes's registry of open sessions. Gives those whose process is alive: open, not busy."""

from .. import safe_io
from ..base import values
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.survey import Source, Survey, how_many
from ..base.vocabulary import Holder
from . import process

MAX_ENTRIES = 500
SOURCE = Source[dict[str, Holder]](
    "registry", remedy="Hermes writes this file again when it next opens a session.", describe=how_many
)


def gather(survey: Survey, home: str) -> dict[str, Holder]:
    return survey.read(SOURCE, read, f"{home}/runtime/active_sessions.json").value or {}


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
