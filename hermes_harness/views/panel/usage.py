"""The Usage page: the month so far, its budget and forecast, the limits, and the charts."""

import calendar
import time
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from ...base import values
from ...base.words import budget, cost, forecast, joined
from ...probes.limits import Limit
from ...rules.status_object import Harness, Host
from ...rules.usage import Day, ModelUsage, Month, ProfileUsage
from .. import words

MAX_BARS = 6
NEARLY_SPENT = 0.8
SOON_SECONDS = 20 * 3600

Spent = Day | ModelUsage | ProfileUsage | Month
_NO_MONTH = Month(None, None, False, None, None, [], [], [])  # a stored report of release 1.0 has none


class Bar(NamedTuple):
    label: str
    value: str
    cost: str
    share: float  # of the largest; by money where there are prices, and else by tokens
    strong: bool


class Chart(NamedTuple):
    title: str
    note: str
    bars: list[Bar]


class Gauge(NamedTuple):
    label: str
    remark: str
    value: str = ""
    tone: str = ""
    share: float | None = None  # None for no meter
    mark: float = 0  # a second share, such as the forecast


class Usage(NamedTuple):
    title: str
    note: str
    tokens: str
    cost: str
    days: list[float]  # the share of each day so far
    length: int  # of the month, in days
    outlook: Gauge | None
    limits: list[Gauge]
    charts: list[Chart]
    footnote: str


def page(machine: Harness | Host, now: float) -> Usage:
    usage = machine.usage
    month = usage.month or _NO_MONTH
    today = date.fromisoformat(usage.days[-1].date)
    week = [(date.fromisoformat(day.date).strftime("%a"), day) for day in usage.days]
    if isinstance(machine, Harness) or machine.fresh:
        week[-1] = ("Today", usage.days[-1])
    models = [(each.model.rpartition("/")[2], each) for each in month.models]
    profiles = [(each.name, each) for each in month.profiles] if len(month.profiles) > 1 else []
    charts = [
        Chart("Last 7 days", "estimate", _bars(week, machine.private, strong="Today")),
        _largest("Month by model", models, machine.omitted.models, machine.private),
        _largest("Month by profile", profiles if month.tokens else [], 0, machine.private),
    ]
    spends: list[Spent] = [*usage.days, month]
    has_unpriced = any(each.cost_partial or (each.tokens and each.cost_usd is None) for each in spends)
    return Usage(
        title=today.strftime("%B"),
        note="incomplete" if usage.incomplete else "all profiles" if profiles else "",
        tokens="Unknown" if month.tokens is None else f"{words.tokens(month.tokens)} tokens",
        cost=cost(month.cost_usd, month.cost_partial) if month.tokens and not machine.private else "",
        days=_shares(month.days),
        length=calendar.monthrange(today.year, today.month)[1],
        outlook=_outlook(month),
        limits=[limit(each, machine.profile_note(each.profile or ""), now) for each in machine.limits],
        charts=[chart for chart in charts if chart.bars],
        footnote="? and + mark tokens that Hermes has no price for."
        if has_unpriced and not machine.private
        else "",
    )


def _shares(spends: Sequence[Spent]) -> list[float]:
    has_prices = any(each.cost_usd for each in spends)
    amounts = [(each.cost_usd if has_prices else each.tokens) or 0 for each in spends]
    peak = max(amounts, default=0)
    return [amount / peak if peak else 0 for amount in amounts]


def _bars(labelled: Sequence[tuple[str, Spent]], private: bool, strong: str | None = None) -> list[Bar]:
    bars = []
    for (label, spent), share in zip(labelled, _shares([spent for _, spent in labelled]), strict=True):
        value = "unknown" if spent.tokens is None else words.tokens(spent.tokens)
        has_cost = not private and (spent.tokens or spent.cost_usd)
        its_cost = words.short_cost(spent.cost_usd, spent.cost_partial) if has_cost else ""
        bars.append(Bar(label, value, its_cost, share, strong=label == strong))
    return bars


def _largest(title: str, labelled: Sequence[tuple[str, Spent]], omitted: int, private: bool) -> Chart:
    ranked = sorted(labelled, key=lambda pair: (-(pair[1].cost_usd or 0), -(pair[1].tokens or 0)))
    return Chart(title, words.left_out(len(ranked) + omitted - MAX_BARS), _bars(ranked[:MAX_BARS], private))


def _outlook(month: Month) -> Gauge | None:
    """Return the gauge of the budget and the forecast, if there is either. With no budget it has no meter."""
    remark = joined(
        forecast(month.forecast_usd, month.cost_partial) if month.forecast_usd else None,
        f"Counts {cost(month.removed_usd, partial=False)} of deleted sessions" if month.removed_usd else None,
    )
    if month.budget_usd is None:
        return Gauge("", remark) if remark else None
    return Gauge(
        label=budget(month.spent_usd(), month.cost_partial, month.budget_usd),
        remark=remark,
        tone="urgent" if month.budget_reached else "",
        share=(month.spent_usd() or 0) / month.budget_usd,
        mark=(month.forecast_usd or 0) / month.budget_usd,
    )


def limit(known: Limit, profile_note: str, now: float) -> Gauge:
    percent = words.limit_percent(known)
    share = None if percent is None else percent / 100
    resets_at = values.epoch(known.resets_at)
    reset, tone = "", "urgent" if (share or 0) >= NEARLY_SPENT else ""
    if resets_at and resets_at <= now:
        reset, tone = "Has reset since", "dim"
    elif resets_at:
        form = "at %H:%M" if resets_at - now < SOON_SECONDS else "on %b %-d, %H:%M"
        reset = (
            f"Resets {time.strftime(form, time.localtime(resets_at))}, {words.relative(known.resets_at, now)}"
        )
    return Gauge(
        label=joined(profile_note, known.provider, known.label),
        remark=joined(reset, known.at and f"as of {words.relative(known.at, now)}"),
        value=joined(*words.limit_figures(known)),
        tone=tone,
        share=share,
    )
