"""Adds up every profile's spending over the last seven local days, and over the month so far."""

import time
from collections.abc import Iterable
from datetime import date, timedelta

from ..base.tuples import NamedTuple
from ..probes.home import Home
from ..probes.state_db.spending import NANOS, Spend, summed

WEEK = 7
BUDGET_MARKS = (80, 100)  # percent


class Day(NamedTuple):
    date: str
    tokens: int | None
    cost_usd: float | None
    cost_partial: bool


class ModelUsage(NamedTuple):
    model: str
    tokens: int
    cost_usd: float | None = None
    cost_partial: bool = False


class ProfileUsage(NamedTuple):
    name: str
    tokens: int | None
    cost_usd: float | None
    cost_partial: bool


class Month(NamedTuple):
    tokens: int | None
    cost_usd: float | None
    cost_partial: bool
    budget_usd: float | None
    budget_reached: int | None  # the highest of BUDGET_MARKS that the cost has reached
    days: list[Day]
    models: list[ModelUsage]
    profiles: list[ProfileUsage]


class Usage(NamedTuple):
    estimated: bool
    incomplete: bool
    days: list[Day]
    models: list[ModelUsage]
    month: Month | None = None


def midnights(now: float) -> list[float]:
    """From the week that ends on the 1st to the month's end: the same all month, so sums can be kept.

    A day is not always 24 hours long.
    """
    start = _first_day(now)
    end = (date.fromtimestamp(now).replace(day=28) + timedelta(days=4)).replace(day=1)
    return [time.mktime((start + timedelta(days=day)).timetuple()) for day in range((end - start).days + 1)]


def total(now: float, homes: list[Home], budget_usd: float | None = None) -> Usage:
    start = _first_day(now)
    today = (date.fromtimestamp(now) - start).days
    spent = {home.name: _spends(home, today) for home in homes}
    incomplete = any(
        home.state_db_unread or (home.state_db and not home.state_db.is_summed) for home in homes
    )
    is_known = not incomplete or any(home.state_db and home.state_db.spending is not None for home in homes)

    by_day: list[list[Spend]] = [[] for _ in range(today + 1)]
    for spends in spent.values():
        for spend in spends or ():
            by_day[spend.day].append(spend)
    days = [
        Day((start + timedelta(days=day)).isoformat(), *_sum(spends if is_known else None))
        for day, spends in enumerate(by_day)
    ]
    first = WEEK - 1  # of the month
    week = [spend for spends in by_day[-WEEK:] for spend in spends]
    month = [spend for spends in by_day[first:] for spend in spends]
    tokens, cost_usd, cost_partial = _sum(month if is_known else None)
    return Usage(
        estimated=True,
        incomplete=incomplete,
        days=days[-WEEK:],
        models=_by_model(week),
        month=Month(
            tokens=tokens,
            cost_usd=cost_usd,
            cost_partial=cost_partial,
            budget_usd=budget_usd,
            budget_reached=_reached(cost_usd, budget_usd),
            days=days[first:],
            models=_by_model(month),
            profiles=[ProfileUsage(name, *_sum(_since(first, spends))) for name, spends in spent.items()],
        ),
    )


def _first_day(now: float) -> date:
    return date.fromtimestamp(now).replace(day=1) - timedelta(days=WEEK - 1)


def _spends(home: Home, today: int) -> list[Spend] | None:
    """None if they are not known. What a wrong clock has dated later counts today."""
    if home.state_db is None:
        return None if home.state_db_unread else []
    spends = home.state_db.spending
    return spends and [spend._replace(day=today) if spend.day > today else spend for spend in spends]


def _since(day: int, spends: list[Spend] | None) -> list[Spend] | None:
    return spends and [spend for spend in spends if spend.day >= day]


def _sum(spends: list[Spend] | None) -> tuple[int | None, float | None, bool]:
    """Tokens, dollars, and whether some of the tokens have no price."""
    if spends is None:
        return None, None, False
    if not spends:
        return 0, 0, False
    tokens, nanos, partial = summed(spends)
    return tokens, None if nanos is None else round(nanos / NANOS, 6), partial


def _by_model(spends: Iterable[Spend]) -> list[ModelUsage]:
    """The one with the most tokens first."""
    grouped: dict[str, list[Spend]] = {}
    for spend in spends:
        grouped.setdefault(spend.model, []).append(spend)
    models = []
    for model, its_spends in sorted(grouped.items()):
        tokens, cost_usd, cost_partial = _sum(its_spends)
        models.append(
            ModelUsage(model=model, tokens=tokens or 0, cost_usd=cost_usd, cost_partial=cost_partial)
        )
    return sorted(models, key=lambda each: each.tokens, reverse=True)


def _reached(cost_usd: float | None, budget_usd: float | None) -> int | None:
    if cost_usd is None or budget_usd is None:
        return None
    percent = round(100 * cost_usd / budget_usd, 6)
    return max((mark for mark in BUDGET_MARKS if percent >= mark), default=None)
