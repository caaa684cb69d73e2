"""Spreads each session's tokens and cost over days. An estimate: Hermes keeps only lifetime sums."""

import json
import sqlite3
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ... import cache
from ...base import values
from ...base.environment import Environment
from .schema import LAST_MESSAGE, Schema

STEP = 1000  # messages between two looks at every session

_LAST_ACTIVE = f"ifnull({LAST_MESSAGE}, s.started_at)"
_COST_COLUMNS = ("cost_status", "actual_cost_usd", "estimated_cost_usd")
_MAX_COST = 1e9


class Spend(NamedTuple):
    day: int
    model: str
    tokens: int
    cost: float | None


class Week(NamedTuple):
    ids: list[str]


def spread(
    env: Environment, db: sqlite3.Connection, path: str, schema: Schema, midnights: list[float]
) -> list[Spend]:
    """Each day gets the share of a session that it has of the session's assistant messages."""
    query = f"""
        SELECT s.rowid, s.id, (SELECT min(timestamp) FROM messages WHERE session_id = s.id),
            {schema.text("model")}, {schema.tokens()}, {", ".join(map(schema.column, _COST_COLUMNS))}
        FROM sessions s WHERE s.rowid IN (SELECT value FROM json_each(?))"""
    ranking = _active_since(env, db, path, midnights[0])
    spends: list[Spend] = []
    for rowid, session, first, model, tokens, *pricing in db.execute(query, [json.dumps(list(ranking))]):
        last_day = bisect_right(midnights, ranking[rowid]) - 1
        whole = Spend(
            day=last_day, model=values.text(model) or "unknown", tokens=tokens, cost=_cost(*pricing)
        )
        # Few sessions span a midnight, and only those need their messages counted.
        spans_midnight = (values.epoch(first) or ranking[rowid]) < midnights[last_day]
        replies = _replies_before(db, session, midnights) if spans_midnight else None
        spends += _shares(whole, replies) if replies else [whole]
    return [spend for spend in spends if spend.tokens or spend.cost]


def _active_since(env: Environment, db: sqlite3.Connection, path: str, since: float) -> dict[int, float]:
    """Their last activity by rowid. Whatever has become active after the cached look has a later message."""

    def look() -> Week:
        rows = db.execute(f"SELECT id FROM sessions s WHERE {_LAST_ACTIVE} >= ?", [since])
        return Week([session for (session,) in rows if isinstance(session, str)])

    mark = (db.execute("SELECT max(rowid) FROM messages").fetchone()[0] or 0) // STEP * STEP
    query = "SELECT rowid, session_id, timestamp FROM messages WHERE rowid <= ? ORDER BY rowid DESC LIMIT 1"
    week = cache.Entry(env, Week, path, [since, mark, ascii(db.execute(query, [mark]).fetchone())]).get_or(
        look
    )
    query = f"""SELECT s.rowid, {_LAST_ACTIVE} FROM sessions s WHERE s.id IN (
        SELECT value FROM json_each(?)
        UNION ALL SELECT session_id FROM messages WHERE rowid > ?
        UNION ALL SELECT id FROM sessions WHERE started_at >= ?)"""
    rows = db.execute(query, [json.dumps(week.ids), mark, since])
    return {rowid: at for rowid, at in rows if (values.epoch(at) or 0) >= since}


def _shares(whole: Spend, replies_before: list[int]) -> Iterator[Spend]:
    replies = replies_before[-1]
    for day, (start, end) in enumerate(pairwise(replies_before)):
        if end > start:
            # Rounding the running total keeps the days' sum equal to the session's.
            tokens = whole.tokens * end // replies - whole.tokens * start // replies
            cost = None if whole.cost is None else whole.cost * (end - start) / replies
            yield whole._replace(day=day, tokens=tokens, cost=cost)


def _replies_before(db: sqlite3.Connection, session: str, midnights: list[float]) -> list[int] | None:
    """How many assistant messages precede each midnight, then how many there are; None if none."""
    query = f"""
        SELECT {"sum(timestamp < ?), " * len(midnights)} count(*)
        FROM messages WHERE session_id = ? AND role = 'assistant' """
    counts = list(db.execute(query, [*midnights, session]).fetchone())
    return counts if counts[-1] else None


def _cost(status: object, *amounts: object) -> float | None:
    """Hermes stores 0.0 for a model that it has no price for, and says so only in the status."""
    known = [amount for amount in amounts if isinstance(amount, int | float) and 0 <= amount < _MAX_COST]
    if status == "included":
        return 0.0
    if status == "actual" and known:
        return known[0]
    if status in ("actual", "estimated", None):
        return next(filter(None, known), 0.0 if known and status else None)
    return None
