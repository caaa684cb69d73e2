"""Reads what the companion records inside each Hermes process. Gives the sessions' latest turns.

An installed companion outlives updates of this package, so every format version ever written stays readable.
"""

import os
from typing import NamedTuple

from .. import safe_io, values
from ..environment import Environment
from ..errors import SourceError
from ..survey import Source
from . import process
from .config import PLUGIN
from .registry import Holder

SOURCE = Source("companion", "Delete the file, or run `hermes-companion install` again and restart Hermes.")
LIMIT = 64 * safe_io.KIB
MAX_FILES = 64
BELL = "bell"
STAMP = "installed"

WAITING = ("approval", "question")
BUSY = (*WAITING, "working")
_STATES = (*BUSY, "finished", "interrupted", "failed")


class Turn(NamedTuple):
    session_id: str
    profile: str
    state: str
    since: float
    seconds: float  # from its start until `since`
    holder: Holder
    is_open: bool


def state_folder(hermes_root: str) -> str:
    return f"{hermes_root}/{PLUGIN}"


def plugin_folder(home: str) -> str:
    return f"{home}/plugins/{PLUGIN}"


def presence(home: str, enabled: bool) -> str:
    if not os.path.exists(f"{plugin_folder(home)}/__init__.py"):
        return "absent"
    return "enabled" if enabled else "installed"


def read_names(env: Environment, folder: str) -> list[str] | None:
    """The newest files written in this boot: a pid and its start time are unique only within one."""
    paths = (f"{folder}/{name}" for name in safe_io.list_folder(folder) if name.endswith(".json"))
    written = {path: safe_io.modified_at(path) or env.now for path in paths}
    recent = sorted((path for path in written if written[path] >= env.booted_at), key=written.__getitem__)
    return recent[-MAX_FILES:] if os.path.isdir(folder) else None


def read_turns(_env: Environment, path: str) -> list[Turn] | None:
    fields = safe_io.read_json(path, LIMIT, dict, follow=False)
    if fields is None:
        return None
    if fields.get("version") != 1:
        hint = "Update Hermes Harness, or run `hermes-companion install` and restart Hermes."
        raise SourceError(f"{path} has a format version that this release does not know", hint=hint)
    pid, entries = values.count(fields.get("pid")), fields.get("sessions")
    if not pid or not isinstance(entries, list):
        raise SourceError(f"{path} has the wrong type in pid or sessions")
    found = process.find(pid)
    alive = found is not None and found.start_ticks == fields.get("startTime")
    profile = values.text(fields.get("profile"))
    turns = []
    for entry in map(values.mapping, entries):
        session, state = values.text(entry.get("id")), entry.get("state")
        since, is_open = values.epoch(entry.get("since")), entry.get("open") is True
        if not session or since is None or state not in _STATES:
            raise SourceError(f"{path} has a session of the wrong type")
        if is_open and not alive:
            continue  # killed: nothing that it last said still holds
        seconds = max(0, since - (values.epoch(entry.get("turnStartedAt")) or since))
        holder = Holder(pid, values.text(entry.get("platform")) or None)
        turns.append(Turn(session, profile, state, since, seconds, holder, is_open))
    return turns
