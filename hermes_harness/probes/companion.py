"""Reads what the companion records inside each Hermes process. Gives the sessions' latest turns.

An installed companion outlives updates of this package, so every format version ever written stays readable.
"""

import os
from typing import NamedTuple, get_args

from .. import safe_io
from ..base import values
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.survey import Source, Survey, how_many
from ..base.vocabulary import PLUGIN, Holder, Presence, TurnState
from . import process

LIMIT = 64 * safe_io.KIB
MAX_FILES = 64
BELL = "bell"
STAMP = "installed"


class Turn(NamedTuple):
    session_id: str
    profile: str
    state: TurnState
    since: float
    seconds: float  # from its start until `since`
    holder: Holder
    is_open: bool


class Bell(NamedTuple):
    path: str
    installed_at: float


_REMEDY = "Delete the file, or run `hermes-companion install` again and restart Hermes."
FILES = Source[list[str]]("companion", remedy=_REMEDY, describe=how_many)
TURNS = Source[list[Turn]]("companion", remedy=_REMEDY, describe=how_many)
PRESENCE_WORDS: dict[Presence, str] = {
    "absent": "not installed, so approvals and questions are not seen; run `hermes-companion install`",
    "installed": "installed but not enabled; run `hermes -p {name} plugins enable hermes-harness`",
    "enabled": "enabled; `hermes-companion status` says whether it is up to date",
}


def gather(survey: Survey, hermes_root: str) -> list[Turn]:
    turns = []
    for path in survey.read(FILES, read_names, state_folder(hermes_root)).value or []:
        turns += survey.read(TURNS, read_turns, path).value or []
    return turns


def bell(hermes_root: str) -> Bell | None:
    folder = state_folder(hermes_root)
    installed_at = safe_io.modified_at(f"{folder}/{STAMP}")
    return None if installed_at is None else Bell(f"{folder}/{BELL}", installed_at)


def state_folder(hermes_root: str) -> str:
    return f"{hermes_root}/{PLUGIN}"


def plugin_folder(home: str) -> str:
    return f"{home}/plugins/{PLUGIN}"


def presence(home: str, enabled: bool) -> Presence:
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
        session = values.text(entry.get("id"))
        since = values.epoch(entry.get("since"))
        if not session or since is None or entry.get("state") not in get_args(TurnState):
            raise SourceError(f"{path} has a session of the wrong type")
        is_open = entry.get("open") is True
        if is_open and not alive:
            continue  # killed: nothing that it last said still holds
        started_at = values.epoch(entry.get("turnStartedAt")) or since
        turn = Turn(
            session_id=session,
            profile=profile,
            state=entry["state"],
            since=since,
            seconds=max(0, since - started_at),
            holder=Holder(pid, values.text(entry.get("platform")) or None),
            is_open=is_open,
        )
        turns.append(turn)
    return turns
