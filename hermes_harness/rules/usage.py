"""Adds up every profile's spending over the last seven local days, and over the month so far."""

import time
from datetime import date, timedelta
from typing import Annotated

from ..base.fields import Label, Private
from ..base.tuples import NamedTuple
from ..probes.home import Home
from ..probes.state_db.spending import NANOS, Spend, summed

WEEK = 7
BUDGET_MARKS = (80, 100)  # percent


IsPartial = Annotated[bool, Private(False)]  # some of the tokens have no price


class Day(NamedTuple):
    date: Label
    tokens: int | None
    cost_usd: float | None
    cost_partial: IsPartial


class ModelUsage(NamedTuple):
    model: Label
    tokens: int
    cost_usd: float | None = None
    cost_partial: IsPartial = False


class ProfileUsage(NamedTuple):
    name: Label
    tokens: int | None
    cost_usd: float | None
    cost_partial: IsPartial


class Month(NamedTuple):
    tokens: int | None
    cost_usd: float | None
    cost_partial: IsPartial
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
    """Return every local midnight from six days before the 1st of this month to the month's end.

    The list is the same all month, so that sums by day can be cached. `Spend.day` is an index into it.
    """
    start = _first_day(now)
    in_next_month = date.fromtimestamp(now).replace(day=28) + timedelta(days=4)
    end = in_next_month.replace(day=1)
    dates = [start + timedelta(days=day) for day in range((end - start).days + 1)]
    # Each date is converted by itself, because a day is not always 24 hours long.
    return [time.mktime(each.timetuple()) for each in dates]


def total(now: float, homes: list[Home], budget_usd: float | None = None) -> Usage:
    """Return the usage of all the homes together, for the last seven days and for the month."""
    start = _first_day(now)
    today = (date.fromtimestamp(now) - start).days
    first_of_month = WEEK - 1  # like `today`, in days from `start`
    by_profile = {home.name: _spends(home, today) for home in homes}
    incomplete = any(_is_incomplete(home) for home in homes)
    has_sums = any(home.state_db and home.state_db.spending is not None for home in homes)
    is_known = has_sums or not incomplete

    by_day: list[list[Spend]] = [[] for _ in range(today + 1)]
    for spends in by_profile.values():
        for spend in spends or ():
            by_day[spend.day].append(spend)
    days = [
        Day((start + timedelta(days=day)).isoformat(), *_sum(spends if is_known else None))
        for day, spends in enumerate(by_day)
    ]
    profiles = [
        ProfileUsage(name, *_sum(_since(first_of_month, spends))) for name, spends in by_profile.items()
    ]
    week = [spend for spends in by_day[-WEEK:] for spend in spends]
    month = [spend for spends in by_day[first_of_month:] for spend in spends]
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
            budget_reached=_budget_mark_reached(cost_usd, budget_usd),
            days=days[first_of_month:],
            models=_by_model(month),
            profiles=profiles,
        ),
    )


def _first_day(now: float) -> date:
    """Return the first day of the week that ends on the 1st of this month."""
    return date.fromtimestamp(now).replace(day=1) - timedelta(days=WEEK - 1)


def _is_incomplete(home: Home) -> bool:
    """Return whether the home's database could not be read, or is still being summed."""
    return home.state_db_unread or (home.state_db is not None and not home.state_db.is_summed)


def _spends(home: Home, today: int) -> list[Spend] | None:
    """Return what the home has spent, or None if that is not known."""
    if home.state_db is None:
        return None if home.state_db_unread else []
    spends = home.state_db.spending
    if spends is None:
        return None
    # What a wrong clock has dated in the future counts as today's.
    return [spend._replace(day=today) if spend.day > today else spend for spend in spends]


def _since(day: int, spends: list[Spend] | None) -> list[Spend] | None:
    return None if spends is None else [spend for spend in spends if spend.day >= day]


def _sum(spends: list[Spend] | None) -> tuple[int | None, float | None, bool]:
    """Return the tokens, the dollars, and whether only some of the tokens have a price."""
    if spends is None:
        return None, None, False
    if not spends:
        return 0, 0, False
    tokens, nanos, is_partial = summed(spends)
    return tokens, _dollars(nanos), is_partial


def _dollars(nanos: int | None) -> float | None:
    return None if nanos is None else round(nanos / NANOS, 6)


def _by_model(spends: list[Spend]) -> list[ModelUsage]:
    """Return each model's usage, the most tokens first, and equal ones by name."""
    grouped: dict[str, list[Spend]] = {}
    for spend in spends:
        grouped.setdefault(spend.model, []).append(spend)
    models = []
    for model, its_spends in sorted(grouped.items()):
        tokens, nanos, is_partial = summed(its_spends)
        models.append(ModelUsage(model, tokens, cost_usd=_dollars(nanos), cost_partial=is_partial))
    return sorted(models, key=lambda each: each.tokens, reverse=True)


def _budget_mark_reached(cost_usd: float | None, budget_usd: float | None) -> int | None:
    """Return the highest of BUDGET_MARKS that the cost has reached, if any."""
    if cost_usd is None or budget_usd is None:
        return None
    percent = round(100 * cost_usd / budget_usd, 6)  # unrounded, 2.32 of 2.90 is just under 80
    return max((mark for mark in BUDGET_MARKS if percent >= mark), default=None)
