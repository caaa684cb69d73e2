"""Adds up every profile's spending over the last seven local days, and over the month so far."""

import time
from datetime import date, timedelta
from typing import Annotated, NamedTuple

from ..base import values
from ..base.environment import Environment
from ..base.fields import Label, Private
from ..probes.home import NO_DATABASE, Home
from ..probes.state_db import Spender
from ..probes.state_db.blocks import TOP
from ..probes.state_db.spending import FIRST_OF_MONTH, Spend, summed
from . import budget, sessions

WEEK = 7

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
    removed_usd: float | None = None  # None while its sums are not whole
    sessions_key: Label | None = None  # likewise; as in `budget.Seen`


class Costliest(NamedTuple):
    """A session or a job, with its part of the month."""

    profile: Label
    session_id: Label | None  # None for a job, and for a run that cannot be resumed
    job_id: Label | None
    title: Annotated[str, Private("Hidden")]
    tokens: int
    cost_usd: float | None
    cost_partial: IsPartial = False


class Month(NamedTuple):
    tokens: int | None
    cost_usd: float | None
    cost_partial: IsPartial
    budget_usd: float | None
    budget_reached: int | None  # the highest of `budget.MARKS` that the spending has reached
    days: list[Day]
    models: list[ModelUsage]
    profiles: list[ProfileUsage]
    top: list[Costliest] = []
    forecast_usd: float | None = None
    removed_usd: float | None = None

    def spent_usd(self) -> float | None:
        """Return what counts against the budget."""
        return (self.cost_usd or 0) + self.removed_usd if self.removed_usd else self.cost_usd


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


def total(
    env: Environment,
    homes: list[Home],
    budget_usd: float | None = None,
    seen: dict[str, budget.Seen] | None = None,
) -> Usage:
    """Return the usage of all the homes together, for the last seven days and for the month.

    `seen` is what the notifier has stored of each profile's month.
    """
    start = _first_day(env.now)
    today = (date.fromtimestamp(env.now) - start).days
    by_profile = {home.name: _spends(home, today) for home in homes}
    incomplete = not all(home.state_db.is_summed for home in homes)
    has_sums = any(home.state_db is not NO_DATABASE and home.state_db.spending is not None for home in homes)
    is_known = has_sums or not incomplete

    by_day: list[list[Spend]] = [[] for _ in range(today + 1)]
    for spends in by_profile.values():
        for spend in spends or ():
            by_day[spend.day].append(spend)
    days = [
        Day((start + timedelta(days=day)).isoformat(), *_sum(spends if is_known else None))
        for day, spends in enumerate(by_day)
    ]
    seen = seen or {}
    profiles = [
        _of_profile(home, by_profile[home.name], seen.get(home.name, budget.Seen())) for home in homes
    ]
    removed = {name: each.removed_usd for name, each in seen.items()}  # also of profiles that have gone
    removed |= {each.name: each.removed_usd for each in profiles if each.removed_usd is not None}
    in_week = [spend for spends in by_day[-WEEK:] for spend in spends]
    in_month = [spend for spends in by_day[FIRST_OF_MONTH:] for spend in spends]
    tokens, cost_usd, cost_partial = _sum(in_month if is_known else None)
    month = Month(
        tokens=tokens,
        cost_usd=cost_usd,
        cost_partial=cost_partial,
        budget_usd=budget_usd,
        budget_reached=None,
        days=days[FIRST_OF_MONTH:],
        models=_by_model(in_month),
        profiles=profiles,
        top=_costliest(env, homes),
        removed_usd=round(sum(removed.values()), 6),
    )
    month = month._replace(
        budget_reached=budget.mark_reached(month.spent_usd(), budget_usd),
        forecast_usd=None if incomplete else budget.forecast(month.spent_usd(), env.now),
    )
    return Usage(
        estimated=True, incomplete=incomplete, days=days[-WEEK:], models=_by_model(in_week), month=month
    )


def _of_profile(home: Home, spends: list[Spend] | None, seen: budget.Seen) -> ProfileUsage:
    in_month = spends and [spend for spend in spends if spend.day >= FIRST_OF_MONTH]
    tokens, cost_usd, cost_partial = _sum(in_month)
    # A database that is missing may only have been moved for a while.
    if home.state_db is NO_DATABASE or not home.state_db.is_summed:
        return ProfileUsage(home.name, tokens, cost_usd, cost_partial)
    key = home.state_db.sessions_key
    return ProfileUsage(home.name, tokens, cost_usd, cost_partial, budget.removed(seen, key, cost_usd), key)


def _costliest(env: Environment, homes: list[Home]) -> list[Costliest]:
    spenders = [(home, each) for home in homes for each in home.state_db.costliest]
    ranked = sorted(spenders, key=lambda pair: pair[1].cost.rank())
    return [_as_costliest(env, home, spender) for home, spender in ranked[:TOP]]


def _as_costliest(env: Environment, home: Home, spender: Spender) -> Costliest:
    conversation, cost = spender.conversation, spender.cost
    names = (each.job.name for each in home.schedule.jobs if each.job.id == spender.job_id)
    return Costliest(
        profile=home.name,
        session_id=conversation.ids[0] if conversation and spender.can_be_resumed else None,
        job_id=spender.job_id,
        title=sessions.title_with_folder(env, conversation)
        if conversation
        else next(names, values.text(f"Job {spender.job_id}")),
        tokens=cost.tokens,
        cost_usd=cost.dollars(),
        cost_partial=cost.partial,
    )


def _first_day(now: float) -> date:
    """Return the first day of the week that ends on the 1st of this month."""
    return date.fromtimestamp(now).replace(day=1) - timedelta(days=FIRST_OF_MONTH)


def _spends(home: Home, today: int) -> list[Spend] | None:
    """Return what the home has spent, or None if that is not known."""
    spends = home.state_db.spending
    if spends is None:
        return None
    # What a wrong clock has dated in the future counts as today's.
    return [spend._replace(day=today) if spend.day > today else spend for spend in spends]


def _sum(spends: list[Spend] | None) -> tuple[int | None, float | None, bool]:
    """Return the tokens, the dollars, and whether only some of the tokens have a price."""
    if spends is None:
        return None, None, False
    cost = summed(spends)
    return cost.tokens, cost.dollars(), cost.partial


def _by_model(spends: list[Spend]) -> list[ModelUsage]:
    """Return each model's usage, the most tokens first, and equal ones by name."""
    grouped: dict[str, list[Spend]] = {}
    for spend in spends:
        grouped.setdefault(spend.model, []).append(spend)
    models = []
    for model, its_spends in sorted(grouped.items()):
        cost = summed(its_spends)
        models.append(ModelUsage(model, cost.tokens, cost.dollars(), cost.partial))
    return sorted(models, key=lambda each: each.tokens, reverse=True)
