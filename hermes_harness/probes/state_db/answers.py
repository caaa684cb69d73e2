"""Reads when a model last replied in any session, and which logins were refused. No text is selected."""

import sqlite3
from typing import NamedTuple

from ...base import values
from . import last_message
from .schema import Schema

MAX_MESSAGES = 2000
ENOUGH_REPLIES = 20  # more than one, since messages that are written anew may keep their times


class Answers(NamedTuple):
    replied_at: float = 0
    refused_at: dict[str, float] = {}  # each session's latest refused login


def read(db: sqlite3.Connection, schema: Schema) -> Answers:
    """Return what the newest messages tell. They are taken by row id, as no index has their times alone."""
    query = f"""
        SELECT substr(CAST(session_id AS TEXT), 1, {values.MAX_TEXT}), timestamp,
            {last_message.closing(schema)}
        FROM messages WHERE role = 'assistant' AND rowid > (SELECT max(rowid) FROM messages) - {MAX_MESSAGES}
        ORDER BY rowid DESC"""
    replies = []
    refused_at: dict[str, float] = {}
    for session, timestamp, closed_as in db.execute(query):
        at = values.epoch(timestamp) or 0
        if closed_as == "login":
            refused_at.setdefault(values.text(session), at)
        elif closed_as is None:
            replies.append(at)
        if len(replies) == ENOUGH_REPLIES:
            break
    return Answers(max(replies, default=0), refused_at)
