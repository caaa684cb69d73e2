"""Reads the state of each session's `/goal` and `/loop`. Their texts are never selected."""

import json
import sqlite3
from typing import Any, NamedTuple

from ...base import values
from .schema import Schema

# How Hermes's reason for a pause begins, with our words for it. The rest may quote the goal or a command.
_PAUSES = {
    "user-": "user",
    "turn budget": "out of turns",
    "tick budget": "out of runs",
    "judge API": "judge unreachable",
    "judge model": "judge unreadable",
    "judged unachievable": "judged unachievable",
    "stop condition": "judged unachievable",
    "quality gate": "quality gate",
    "context compression": "context full",
}
_PAUSE = "CASE {} END".format(
    " ".join(
        f"WHEN json_extract(value, '$.paused_reason') GLOB '{beginning}*' THEN '{words}'"
        for beginning, words in _PAUSES.items()
    )
)
_FIELDS = (
    "status",
    "turns_used",
    "max_turns",
    "created_at",
    "last_turn_at",
    "last_fired_at",
    "waiting_on_pid",
    "waiting_on_session",
    "waiting_until",
)
_PATHS = ", ".join(f"'$.{name}'" for name in _FIELDS)


class StoredGoal(NamedTuple):
    kind: str  # goal or loop
    status: str  # active, paused, done or cleared
    at: float  # of its latest turn, or else of its start
    turns: int | None = None
    max_turns: int | None = None
    pause: str | None = None  # our words for why it is paused, where Hermes's are known
    parked: bool = False  # it waits for a process or a time

    def has_paused_itself(self) -> bool:
        return self.status == "paused" and self.pause != "user"


def read(db: sqlite3.Connection, schema: Schema, sessions: list[str]) -> dict[str, list[StoredGoal]]:
    """Return the goal and the loop of each of these sessions that has one."""
    keys = [f"{kind}:{session}" for session in sessions for kind in ("goal", "loop")]
    return _select(db, schema, "key IN (SELECT value FROM json_each(?))", json.dumps(keys))


def paused_at(db: sqlite3.Connection, schema: Schema) -> dict[str, float]:
    """Return when the goal or loop of each session has paused itself."""
    of_both_kinds = "key BETWEEN 'goal:' AND 'goal;' OR key BETWEEN 'loop:' AND 'loop;'"
    paused = _select(db, schema, f"({of_both_kinds}) AND instr(value, ?)", '"paused"')
    times = {
        session: [goal.at for goal in goals if goal.has_paused_itself()] for session, goals in paused.items()
    }
    return {session: max(moments) for session, moments in times.items() if moments}


def _select(
    db: sqlite3.Connection, schema: Schema, condition: str, argument: object
) -> dict[str, list[StoredGoal]]:
    if not schema.columns_of("state_meta"):
        return {}
    query = f"""
        SELECT key, json_extract(value, {_PATHS}), {_PAUSE} FROM state_meta
        WHERE {condition} AND substr(key, 1, 5) IN ('goal:', 'loop:') AND json_valid(value)"""
    found: dict[str, list[StoredGoal]] = {}
    for key, cells, pause in db.execute(query, [argument]):
        kind, _, session = values.text(key).partition(":")
        fields = dict(zip(_FIELDS, json.loads(cells), strict=True))
        found.setdefault(session, []).append(_goal(kind, fields, pause))
    return found


def _goal(kind: str, fields: dict[str, Any], pause: str | None) -> StoredGoal:
    times = [values.epoch(fields[name]) or 0 for name in ("created_at", "last_turn_at", "last_fired_at")]
    return StoredGoal(
        kind=kind,
        status=values.text(fields["status"]),
        at=max(times),
        turns=values.count(fields["turns_used"]),
        max_turns=values.count(fields["max_turns"]),
        pause=pause,
        parked=any(fields[name] for name in ("waiting_on_pid", "waiting_on_session", "waiting_until")),
    )
