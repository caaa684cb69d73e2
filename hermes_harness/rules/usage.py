"""Adds up every profile's spending over the last seven local days."""

import time
from collections import Counter
from datetime import date, timedelta
from typing import NamedTuple

from ..probes.home import Home
from ..probes.ledger.spending import Spend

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


def total(midnights: list[float], homes: list[Home]) -> Usage:
    dates = [date.fromtimestamp(midnight + 12 * 3600).isoformat() for midnight in midnights]
    ledgers = [home.ledger for home in homes if home.ledger]
    incomplete = any(home.ledger_unread for home in homes)
    if incomplete and not ledgers:
        days = [Day(date=day, tokens=None, cost_usd=None, cost_partial=False) for day in dates]
        return Usage(estimated=True, incomplete=True, days=days, models=[])
    spends = [spend for ledger in ledgers for spend in ledger.spending]
    days = [_day(day, [spend for spend in spends if spend.day == index]) for index, day in enumerate(dates)]
    return Usage(estimated=True, incomplete=incomplete, days=days, models=_by_model(spends))


def _day(day: str, spends: list[Spend]) -> Day:
    priced = [spend.cost for spend in spends if spend.cost is not None]
    return Day(
        date=day,
        tokens=sum(spend.tokens for spend in spends),
        cost_usd=round(sum(priced), 6) if priced or not spends else None,
        cost_partial=0 < len(priced) < len(spends),
    )


def _by_model(spends: list[Spend]) -> list[ModelUsage]:
    totals: Counter[str] = Counter()
    for spend in spends:
        totals[spend.model] += spend.tokens
    return [ModelUsage(model, tokens) for model, tokens in totals.most_common()[:MAX_MODELS] if tokens]
