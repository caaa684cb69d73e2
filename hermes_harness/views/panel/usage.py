"""The Usage page: a month, its budget and forecast, the limits, and the charts."""

import calendar
import time
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from ...base import values
from ...base.environment import Environment
from ...base.words import budget, cost, forecast, joined
from ...money import prices
from ...money.amounts import Split
from ...probes.limits import Limit
from ...rules.status_object import Harness, Host
from ...rules.usage import Month
from .. import words
from ..words import Spent

MAX_BARS = 6
NEARLY_SPENT = 0.8
SOON_SECONDS = 20 * 3600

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
    remark: str = ""  # under its bars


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
    split: str
    days: list[float]  # the share of each day so far
    length: int  # of the month, in days
    outlook: Gauge | None
    limits: list[Gauge]
    charts: list[Chart]
    footnote: str
    has_past: bool = True  # earlier months can be shown


def page(machine: Harness | Host, now: float) -> Usage:
    """Return the page for the month so far."""
    usage = machine.usage
    host = machine if isinstance(machine, Host) else None
    week = [(date.fromisoformat(day.date).strftime("%a"), day) for day in usage.days]
    if not host or host.fresh:
        week[-1] = ("Today", usage.days[-1])
    month = usage.month or _NO_MONTH
    today = date.fromisoformat(usage.days[-1].date)
    shown = of_month(month, today, machine.private, machine.omitted.models, host)
    return shown._replace(
        note="incomplete" if usage.incomplete else shown.note,
        limits=[limit(each, machine.profile_note(each.profile or ""), now) for each in machine.limits],
        charts=[
            *shown.charts,
            Chart("Last 7 days", "estimate", _bars(week, machine.private, strong="Today")),
        ],
        footnote="" if machine.private else _footnote(month, usage.days),
        has_past=not host,
    )


def of_month(
    month: Month, last: date, private: bool, omitted_models: int = 0, host: Host | None = None
) -> Usage:
    """Return what the page shows of any month."""
    models = [(each.model.rpartition("/")[2], each) for each in month.models]
    profiles = [(each.name, each) for each in month.profiles if each.tokens or each.cost_usd]
    projects = [(each.name or "No project", each) for each in month.projects]
    has_projects = any(each.name for each in month.projects)  # under privacy none has a name
    advice = "" if private else _how_to_price(month, host)
    charts = [
        _largest("By project", projects if has_projects else [], 0, private),
        _largest("By model", models, omitted_models, private)._replace(remark=advice),
        _largest("By profile", profiles if len(profiles) > 1 else [], 0, private),
    ]
    has_cost = words.has_spent(month) and not private
    return Usage(
        title=last.strftime("%B"),
        note="all profiles" if len(month.profiles) > 1 else "",
        tokens="Unknown" if month.tokens is None else f"{words.tokens(month.tokens)} tokens",
        cost=_whole_cost(month) if has_cost else "",
        split=_split(month.split or Split()),
        days=_shares(month.days),
        length=calendar.monthrange(last.year, last.month)[1],
        outlook=_outlook(month),
        limits=[],
        charts=[chart for chart in charts if chart.bars],
        footnote="" if private else _footnote(month, []),
    )


def _split(split: Split) -> str:
    if not sum(split):
        return ""
    cached = split.cache_read + split.cache_write
    return joined(
        f"{words.tokens(split.input)} input",
        f"{words.tokens(split.output)} output",
        f"{words.tokens(cached)} cache ({cached / sum(split):.0%})" if cached else "no cache",
    )


def _whole_cost(month: Month) -> str:
    amount = cost(month.cost_usd, partial=False) + "*" * month.own_prices
    return f"{amount} + unpriced" if month.cost_partial else amount


def _how_to_price(month: Month, host: Host | None) -> str:
    """Return how to add a price for the unpriced model with the most tokens, or ""."""
    model = next((each.model for each in month.models if each.tokens and each.cost_usd is None), None)
    if model is None:
        return ""
    env = Environment()
    place = f"prices.yaml on {host.name}" if host else env.shorten(prices.path_of(env))
    return f"Add its price, in dollars for a million tokens, to\n{place}, as in\n{model}: {prices.EXAMPLE}"


def _footnote(month: Month, days: Sequence[Spent]) -> str:
    notes = ["? and + mark what has no price."] if any(map(words.lacks_a_price, [month, *days])) else []
    return " ".join(notes + ["* uses your own prices."] * month.own_prices)


def _shares(spends: Sequence[Spent]) -> list[float]:
    has_prices = any(each.cost_usd for each in spends)
    amounts = [(each.cost_usd if has_prices else each.tokens) or 0 for each in spends]
    peak = max(amounts, default=0)
    return [amount / peak if peak else 0 for amount in amounts]


def _bars(labelled: Sequence[tuple[str, Spent]], private: bool, strong: str | None = None) -> list[Bar]:
    bars = []
    for (label, spent), share in zip(labelled, _shares([spent for _, spent in labelled]), strict=True):
        value = "unknown" if spent.tokens is None else words.tokens(spent.tokens)
        has_cost = words.has_spent(spent) and not private
        its_cost = (
            words.short_cost(spent.cost_usd, spent.cost_partial) + "*" * spent.own_prices if has_cost else ""
        )
        bars.append(Bar(label, value, its_cost, share, strong=label == strong))
    return bars


def _largest(title: str, labelled: Sequence[tuple[str, Spent]], omitted: int, private: bool) -> Chart:
    ranked = sorted(labelled, key=lambda pair: (-(pair[1].cost_usd or 0), -(pair[1].tokens or 0)))
    return Chart(title, words.left_out(len(ranked) + omitted - MAX_BARS), _bars(ranked[:MAX_BARS], private))


def _outlook(month: Month) -> Gauge | None:
    """Return the gauge of the budget and the forecast, if there is either. With no budget it has no meter."""
    removed = "Counts {} of deleted sessions" if month.budget_usd else "{} more in deleted sessions"
    remark = joined(
        forecast(month.forecast_usd, words.lacks_a_price(month)) if month.forecast_usd else None,
        removed.format(cost(month.removed_usd, partial=False)) if month.removed_usd else None,
    )
    if month.budget_usd is None:
        return Gauge("", remark) if remark else None
    return Gauge(
        label=budget(month.spent_usd(), words.lacks_a_price(month), month.budget_usd),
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
