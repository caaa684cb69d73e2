"""Spreads each session's tokens and cost over days. An estimate: Hermes keeps only lifetime sums."""

import json
import sqlite3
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
    spends = []
    for rowid, session, first, model, tokens, *pricing in db.execute(query, [json.dumps(active)]):
        last, cost = ranking[rowid], _cost(*pricing)
        before = [int(last < midnight) for midnight in midnights] + [1]  # all on its last day
        # Few sessions span a midnight, and only those need their messages counted.
        if any((values.epoch(first) or last) < midnight <= last for midnight in midnights):
            before = _replies_before(db, session, midnights) or before
        for day, (start, end) in enumerate(pairwise(before)):
            if end > start and (tokens or cost):
                # Rounding the running total keeps the days' sum equal to the session's.
                share = tokens * end // before[-1] - tokens * start // before[-1]
                priced = None if cost is None else cost * (end - start) / before[-1]
                spends.append(
                    Spend(day=day, model=values.text(model) or "unknown", tokens=share, cost=priced)
                )
    return spends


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
