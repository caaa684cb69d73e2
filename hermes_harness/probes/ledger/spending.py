"""Spreads each session's tokens and cost over days. An estimate: Hermes keeps only lifetime sums."""

import json
import sqlite3
from itertools import pairwise
from typing import NamedTuple

from ... import values
from .schema import Schema

_PRICED = ("actual", "estimated", "included")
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
        SELECT s.rowid, {schema.text("model")}, {schema.tokens()}, {schema.column("cost_status")},
            {schema.column("actual_cost_usd")}, {schema.column("estimated_cost_usd")},
            (SELECT json_array({"count(CASE WHEN timestamp < ? THEN 1 END), " * len(midnights)} count(*))
             FROM messages WHERE session_id = s.id AND role = 'assistant')
        FROM sessions s WHERE s.rowid IN (SELECT value FROM json_each(?))"""
    active = [rowid for rowid, last_active in ranking.items() if last_active >= midnights[0]]
    spends = []
    for rowid, model, tokens, status, actual, estimated, counts in db.execute(
        query, [*midnights, json.dumps(active)]
    ):
        replies_before = json.loads(counts)
        if not replies_before[-1]:  # no reply is stored: all of it falls on the day of its last activity
            replies_before = [*(int(ranking[rowid] < midnight) for midnight in midnights), 1]
        replies = replies_before[-1]
        cost = _cost(status, actual, estimated)
        for day, (start, end) in enumerate(pairwise(replies_before)):
            if end > start and (tokens or cost):
                # Rounding the running total keeps the days' sum equal to the session's.
                share = tokens * end // replies - tokens * start // replies
                priced = None if cost is None else cost * (end - start) / replies
                spends.append(Spend(day, values.text(model) or "unknown", share, priced))
    return spends


def _cost(status: object, *amounts: object) -> float | None:
    """Hermes stores 0.0 for a model that it has no price for, and says so only in the status."""
    known = [amount for amount in amounts if isinstance(amount, int | float) and 0 <= amount < _MAX_COST]
    if status == "included":
        return 0.0
    if status == "actual" and known:
        return known[0]
    if status in _PRICED or status is None:
        return next(filter(None, known), 0.0 if known and status else None)
    return None
