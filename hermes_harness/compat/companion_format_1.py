"""Reads the state file of release 1.0's companion, which stays installed until the user updates it."""

from typing import Any

from ..base import values


def upgraded(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the content of a file of format 1 as format 2 would have it."""
    sessions = fields.get("sessions")
    turns = [_turn(values.mapping(entry)) for entry in sessions] if isinstance(sessions, list) else None
    return fields | {"version": 2, "turns": turns}


def _turn(entry: dict[str, Any]) -> dict[str, Any]:
    return entry | {
        "session": entry.get("id"),
        "startedAt": entry.get("turnStartedAt"),
        "closedAt": None if entry.get("open") is True else entry.get("since"),
    }
