"""Spreads each session's tokens and cost over days. An estimate: Hermes keeps only lifetime sums."""

import json
import sqlite3
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ...base import values
from .schema import Schema

_COST_COLUMNS = ("cost_status", "actual_cost_usd", "estimated_cost_usd")
_MAX_COST = 1e9


class Spend(NamedTuple):
    day: int
    model: str
    tokens: int
    cost: float | None


def spread(
    db: sqlite3.Connection, schema: Schema, ranking: dict[int, float], midnights: list[float]
) -> list[Spend]:
    """Each day gets the share of a session that it has of the session's assistant messages."""
    query = f"""
        SELECT s.rowid, s.id, (SELECT min(timestamp) FROM messages WHERE session_id = s.id),
            {schema.text("model")}, {schema.tokens()}, {", ".join(map(schema.column, _COST_COLUMNS))}
        FROM sessions s WHERE s.rowid IN (SELECT value FROM json_each(?))"""
    active = [rowid for rowid, last_active in ranking.items() if last_active >= midnights[0]]
    spends: list[Spend] = []
    for rowid, session, first, model, tokens, *pricing in db.execute(query, [json.dumps(active)]):
        last_day = bisect_right(midnights, ranking[rowid]) - 1
        whole = Spend(
            day=last_day, model=values.text(model) or "unknown", tokens=tokens, cost=_cost(*pricing)
        )
        if not (whole.tokens or whole.cost):
            continue
        # Few sessions span a midnight, and only those need their messages counted.
        spans_midnight = (values.epoch(first) or ranking[rowid]) < midnights[last_day]
        replies = _replies_before(db, session, midnights) if spans_midnight else None
        spends += _shares(whole, replies) if replies else [whole]
    return spends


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
