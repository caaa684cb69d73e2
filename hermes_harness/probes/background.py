"""Reads processes.json: the commands that Hermes has left running in the background.

Each Hermes process overwrites the file with its own, so the companions' reports may know of more.
"""

from .. import safe_io
from ..base import values
from ..base.environment import Environment
from ..base.survey import Source, Survey, how_many
from . import process

SOURCE = Source[dict[str, str]](
    "background", remedy="Hermes writes this file again when it next starts a command.", describe=how_many
)


def gather(survey: Survey, home: str) -> dict[str, str]:
    return survey.read(SOURCE, read, f"{home}/processes.json").value or {}


def read(env: Environment, path: str) -> dict[str, str] | None:
    """Return the session key of each command that is still alive, by Hermes's id for the command."""
    entries = safe_io.read_json(path, safe_io.MIB, list)
    if entries is None:
        return None
    running = {}
    for entry in map(values.mapping, entries):
        start_ticks = values.count(entry.get("host_start_time"))
        if start_ticks and process.started(env, values.count(entry.get("pid")), start_ticks):
            running[values.text(entry.get("session_id"))] = values.text(entry.get("session_key"))
    return running
