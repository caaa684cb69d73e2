"""Adds up every profile's spending over the last seven local days."""

import time
from collections import Counter
from datetime import date, timedelta
from typing import NamedTuple

from .probes.ledger import Ledger
from .probes.ledger.spending import Spend
from .survey import Reading

DAYS = 7
MAX_MODELS = 20


class Day(NamedTuple):
    date: str
    tokens: int | None
    cost_usd: float | None
    cost_partial: bool


class ModelUsage(NamedTuple):
    model: str
    tokens: int


class Usage(NamedTuple):
    estimated: bool
    incomplete: bool
    days: list[Day]
    models: list[ModelUsage]


def midnights(now: float) -> list[float]:
    """When each day began, oldest first. A day is not always 24 hours long."""
    today = date.fromtimestamp(now)
    return [time.mktime((today - timedelta(days=back)).timetuple()) for back in reversed(range(DAYS))]


def total(midnights: list[float], ledgers: list[Reading[Ledger]]) -> Usage:
    dates = [date.fromtimestamp(midnight + 12 * 3600).isoformat() for midnight in midnights]
    incomplete = any(ledger.problem for ledger in ledgers)
    if incomplete and not any(ledger.value for ledger in ledgers):
        return Usage(True, incomplete, [Day(day, None, None, False) for day in dates], [])
    spends = [spend for ledger in ledgers if ledger.value for spend in ledger.value.spending]
    by_model: Counter[str] = Counter()
    for spend in spends:
        by_model[spend.model] += spend.tokens
    return Usage(
        estimated=True,
        incomplete=incomplete,
        days=[
            _day(day, [spend for spend in spends if spend.day == index]) for index, day in enumerate(dates)
        ],
        models=[ModelUsage(*pair) for pair in by_model.most_common(MAX_MODELS) if pair[1]],
    )


def _day(day: str, spends: list[Spend]) -> Day:
    priced = [spend.cost for spend in spends if spend.cost is not None]
    cost = round(sum(priced), 6) if priced or not spends else None
    return Day(day, sum(spend.tokens for spend in spends), cost, cost_partial=0 < len(priced) < len(spends))
