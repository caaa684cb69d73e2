"""Adds up every profile's spending over the last seven local days, and over a month."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import Annotated, NamedTuple

from ..base import values
from ..base.environment import Environment
from ..base.fields import Label, Private
from ..money.amounts import API_OWNER, Cost, Spend, Split, summed, summed_by
from ..money.reading import TOP, Spending
from ..probes.projects import names
from . import budget, sessions

WEEK = 7

IsPartial = Annotated[bool, Private(False)]  # some of the tokens have no price


class Day(NamedTuple):
    date: Label
    tokens: int | None
    cost_usd: float | None
    cost_partial: IsPartial
    own_prices: bool = False


class ModelUsage(NamedTuple):
    model: Label
    tokens: int
    cost_usd: float | None = None
    cost_partial: IsPartial = False
    own_prices: bool = False
    split: Split | None = None


class ProjectUsage(NamedTuple):
    name: str | None  # None for what was spent in no folder
    tokens: int
    cost_usd: float | None
    cost_partial: IsPartial = False
    own_prices: bool = False


class ProfileUsage(NamedTuple):
    name: Label
    tokens: int | None
    cost_usd: float | None
    cost_partial: IsPartial
    own_prices: bool = False
    removed_usd: float | None = None  # None while its sums are not whole
    sessions_key: Label | None = None  # likewise


class Costliest(NamedTuple):
    """A session or a job, with its part of the month."""

    profile: Label
    session_id: Label | None  # None for a job, and for a run that cannot be resumed
    job_id: Label | None
    title: Annotated[str, Private("Hidden")]
    tokens: int
    cost_usd: float | None
    cost_partial: IsPartial = False
    own_prices: bool = False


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
    projects: list[ProjectUsage] = []
    split: Split | None = None
    own_prices: bool = False

    def spent_usd(self) -> float | None:
        """Return what counts against the budget."""
        return (self.cost_usd or 0) + self.removed_usd if self.removed_usd else self.cost_usd


class Usage(NamedTuple):
    estimated: bool
    incomplete: bool
    days: list[Day]
    models: list[ModelUsage]
    month: Month | None = None


class Labels(NamedTuple):
    """What the spending does not hold of one profile."""

    sessions_key: str = ""
    jobs: dict[str, str] = {}  # their names, by id
    titles: dict[str, str] = {}  # the present ones of the listed conversations, by their first ids


def first_day(today: date) -> date:
    """Return the first day that the usage needs."""
    return min(today.replace(day=1), today - timedelta(days=WEEK - 1))


def total(
    env: Environment, spending: Spending, profiles: Mapping[str, Labels], budget_usd: float | None
) -> Usage:
    """Return the usage of the last seven days, and of the month so far."""
    today = date.fromtimestamp(env.now)
    is_whole = spending.whole >= profiles.keys()
    month = of_month(env, spending, profiles, today)
    month = month._replace(
        budget_usd=budget_usd,
        budget_reached=budget.mark_reached(month.spent_usd(), budget_usd),
        forecast_usd=budget.forecast(month.spent_usd(), env.now) if is_whole else None,
    )
    first = today - timedelta(days=WEEK - 1)
    in_week = _present(between(spending.spends, first.isoformat(), today))
    return Usage(
        estimated=True,
        incomplete=not is_whole,
        days=_by_day(in_week, first, today, is_known=month.tokens is not None),
        models=_by_model(in_week),
        month=month,
    )


def of_month(env: Environment, spending: Spending, profiles: Mapping[str, Labels], last: date) -> Month:
    """Return a month up to a day, with no budget. What Hermes no longer has is only in `removed_usd`."""
    in_month = between(spending.spends, f"{last:%Y-%m}", last)
    present = _present(in_month)
    removed = [spend for spend in in_month if spend.is_gone]
    is_known = bool(present) or spending.whole >= profiles.keys()
    cost = summed(present)
    by_project = summed_by(lambda spend: spend.project, _present(spending.of_projects or in_month))
    name_of = names(filter(None, by_project))
    by_profile = summed_by(lambda spend: spend.profile, present)
    removed_by_profile = summed_by(lambda spend: spend.profile, removed)
    return Month(
        *_figures(cost if is_known else None)[:3],
        budget_usd=None,
        budget_reached=None,
        days=_by_day(present, last.replace(day=1), last, is_known=is_known),
        models=_by_model(present),
        profiles=[
            ProfileUsage(name, *_figures(by_profile.get(name)))
            if name not in spending.whole
            else ProfileUsage(
                name,
                *_figures(by_profile.get(name, Cost())),
                removed_usd=removed_by_profile.get(name, Cost()).usd,
                sessions_key=labels.sessions_key or None,
            )
            for name, labels in profiles.items()
        ],
        top=_costliest(env, spending, profiles, _present(spending.of_costliest or in_month)),
        removed_usd=summed(removed).usd,
        projects=[ProjectUsage(name_of.get(path), *each[:4]) for path, each in by_project.items()],
        split=cost.split if is_known else None,
        own_prices=cost.own_prices,
    )


def between(spends: list[Spend], first: str, last: date) -> list[Spend]:
    """Return the spends of some days. What a wrong clock has dated later in the last one's month is its."""
    last_day = last.isoformat()
    return [
        spend._replace(day=last_day) if spend.day > last_day else spend
        for spend in spends
        if first <= spend.day and spend.day[:7] <= last_day[:7]
    ]


def _costliest(
    env: Environment, spending: Spending, profiles: Mapping[str, Labels], spends: list[Spend]
) -> list[Costliest]:
    """Return the costliest conversations and jobs."""
    costs = summed_by(lambda spend: (spend.profile, spend.owner, spend.job), spends)
    rows = []
    for (profile, owner, job), cost in list(costs.items())[:TOP]:
        title, session_id = spender_name(env, spending, profiles.get(profile, Labels()), owner, job)
        rows.append(Costliest(profile, session_id, job or None, title, *cost[:4]))
    return rows


def spender_name(
    env: Environment, spending: Spending, labels: Labels, owner: str, job: str
) -> tuple[str, str | None]:
    """Return the name of a conversation or a job, and the id by which a conversation can be resumed."""
    if job:
        return labels.jobs.get(job) or values.text(f"Job {job}"), None
    if known := spending.owner(owner):
        conversation = known.conversation._replace(title=labels.titles.get(owner, known.conversation.title))
        session_id = conversation.ids[0] if known.can_be_resumed else None
        return sessions.title_with_folder(env, conversation), session_id
    return "API requests" if owner == API_OWNER else values.text(f"Session {owner}"), None


def by_job(spending: Spending, today: date) -> dict[tuple[str, str], Cost]:
    """Return the month's cost of each job, by its profile and id."""
    in_month = between(spending.spends, f"{today:%Y-%m}", today)
    return summed_by(lambda spend: (spend.profile, spend.job), _present(in_month))


def _present(spends: list[Spend]) -> list[Spend]:
    return [spend for spend in spends if not spend.is_gone]


def _figures(cost: Cost | None) -> tuple[int | None, float | None, bool, bool]:
    return cost[:4] if cost else (None, None, False, False)


def _by_day(spends: list[Spend], first: date, last: date, *, is_known: bool) -> list[Day]:
    costs = summed_by(lambda spend: spend.day, spends)
    days = [(first + timedelta(days=number)).isoformat() for number in range((last - first).days + 1)]
    return [Day(day, *_figures(costs.get(day, Cost()) if is_known else None)) for day in days]


def _by_model(spends: list[Spend]) -> list[ModelUsage]:
    """Return each model's usage, the most tokens first, and equal ones by name."""
    costs = summed_by(lambda spend: spend.model, spends)
    return sorted(
        (ModelUsage(model, *cost) for model, cost in costs.items()),
        key=lambda each: (-each.tokens, each.model),
    )
