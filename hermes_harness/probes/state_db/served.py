"""Reads how the gateway has served others: its API's latest requests, and replies that chats did not get.

No text is selected.
"""

import sqlite3
from typing import NamedTuple

from ...base import values
from ...base.vocabulary import API
from . import last_message
from .schema import Schema

MAX_REQUESTS = 100
MAX_REPLIES = 500  # as many as Hermes keeps
LAST_RETRY = 2  # after so many, Hermes 0.22 sends a reply again only when it restarts


class Requests(NamedTuple):
    answered_at: float = 0
    failed: list[str] = []  # the sessions that have failed since, as far as Hermes has stored that


class Undelivered(NamedTuple):
    platform: str
    at: float
    may_be_retried: bool


def requests(db: sqlite3.Connection, schema: Schema) -> Requests:
    query = f"""
        SELECT {schema.text("id")} FROM sessions s WHERE source = ?
        ORDER BY rowid DESC LIMIT {MAX_REQUESTS}"""
    failed: list[str] = []
    for (session,) in db.execute(query, [API]).fetchall():
        last = last_message.read(db, schema, session)
        if last and last.ending == "reply":
            return Requests(last.at, failed)
        if last and last.ending in ("failed", "login", "limit"):
            failed.append(session)
    return Requests(0, failed)


def undelivered(db: sqlite3.Connection, schema: Schema) -> list[Undelivered]:
    """Return the replies that a platform has refused, less those of chats that have got one since."""
    needed = {"session_key", "platform", "state", "attempts", "created_at"}
    if not needed <= schema.columns_of("delivery_obligations"):
        return []
    query = f"""
        SELECT substr(CAST(platform AS TEXT), 1, {values.MAX_TEXT}), created_at,
            state = 'failed' AND attempts < {LAST_RETRY}
        FROM delivery_obligations LEFT JOIN (
            SELECT session_key, max(created_at) AS delivered FROM delivery_obligations
            WHERE state = 'delivered' GROUP BY session_key) USING (session_key)
        WHERE state IN ('failed', 'abandoned') AND created_at > ifnull(delivered, 0)
        ORDER BY created_at LIMIT {MAX_REPLIES}"""
    retries = schema.release() == 22
    return [
        Undelivered(values.text(platform), values.epoch(at) or 0, retries and bool(has_tries))
        for platform, at, has_tries in db.execute(query)
    ]
