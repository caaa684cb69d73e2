"""Renders a month's spending as text, JSON or CSV. Each spend is in one row, so all cuts add up alike."""

import csv
import io
import json
import re
from collections.abc import Callable
from datetime import date
from typing import NamedTuple

from ..base import shapes
from ..base.environment import Environment
from ..base.words import cost
from ..money.amounts import API_OWNER, Spend, Split, summed
from ..money.reading import Spending
from ..probes import projects
from ..rules.usage import Labels, spender_name

HIDDEN = "Hidden"
UNDETAILED = "Deleted sessions, with no details"  # release 1.2 kept only their month and profile

_HEADINGS = ["Tokens", "Input", "Output", "Cache read", "Cache write"]


class Report(NamedTuple):
    env: Environment
    last: date  # the month's last day, or today
    cut: str
    whose: str
    private: bool
    spending: Spending  # of that month alone
    labels: dict[str, Labels]


class Row(NamedTuple):
    name: str
    tokens: int
    split: Split
    cost_usd: float | None
    cost_partial: bool
    own_prices: bool
    removed_usd: float | None  # the part of the cost that deleted sessions have spent
    id: str | None  # of a session or a job
    profile: str | None  # likewise


class _Group(NamedTuple):
    """What the spends of one row have in common."""

    name: str = ""
    project: str = ""
    profile: str = ""
    owner: str = ""
    job: str = ""


def rows(report: Report, *, with_idle_days: bool = True) -> list[Row]:
    """Return each day in order, or else the costliest first."""
    groups: dict[_Group, list[Spend]] = {}
    if report.cut == "day" and with_idle_days:
        groups = {_Group(str(report.last.replace(day=day))): [] for day in range(1, report.last.day + 1)}
    for spend in report.spending.spends:
        groups.setdefault(_group(report.cut, spend), []).append(spend)
    order = sorted(groups)
    if report.cut != "day":
        order.sort(key=lambda group: summed(groups[group]).rank())
    project_names = projects.names(group.project for group in groups if group.project)
    return [
        _row(report, group, _name(report, group, groups[group], project_names), groups[group])
        for group in order
    ]


def _group(cut: str, spend: Spend) -> _Group:
    if cut == "profile":
        return _Group(spend.profile)
    if not spend.model:
        return _Group(UNDETAILED)
    if cut == "project":
        return _Group(project=spend.project) if spend.project else _Group("No project")
    if cut == "job" and not spend.job:
        return _Group("Not a job")
    if cut in ("session", "job"):
        return _Group(profile=spend.profile, owner=spend.owner, job=spend.job)
    return _Group(spend.day if cut == "day" else spend.model)


def _name(report: Report, group: _Group, spends: list[Spend], project_names: dict[str, str]) -> str:
    if group.name:
        return group.name
    if group.owner not in ("", API_OWNER) and all(spend.is_gone for spend in spends):
        return "Deleted session"
    if report.private:
        return HIDDEN
    if group.project:
        return project_names[group.project]
    labels = report.labels.get(group.profile, Labels())
    return spender_name(report.env, report.spending, labels, group.owner, group.job)[0]


def _row(report: Report, group: _Group, name: str, spends: list[Spend]) -> Row:
    whole = summed(spends)
    row = Row(
        name=name,
        tokens=whole.tokens,
        split=whole.split,
        cost_usd=whole.usd,
        cost_partial=whole.partial,
        own_prices=whole.own_prices,
        removed_usd=summed(spend for spend in spends if spend.is_gone).usd,
        id=None if group.owner == API_OWNER else group.job or group.owner or None,
        profile=group.profile or None,
    )
    return row._replace(cost_usd=None, cost_partial=False, removed_usd=None) if report.private else row


def as_json(report: Report) -> str:
    return json.dumps(shapes.dump(rows(report)), separators=(",", ":"))


def as_csv(report: Report) -> str:
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(map(shapes.camel, [*Row._fields[:2], *Split._fields, *Row._fields[3:]]))
    writer.writerows(map(_cell, [*row[:2], *row.split, *row[3:]]) for row in rows(report))
    return output.getvalue().removesuffix("\n")


def _cell(value: object) -> object:
    if isinstance(value, str):  # some spreadsheets also start a cell after a semicolon
        return re.sub(r"(^|;)(?=[\s\"]*[-=+@])", r"\1'", value)
    if isinstance(value, bool):
        return json.dumps(value)
    return f"{value:.6f}".rstrip("0").rstrip(".") if isinstance(value, float) else value


def as_text(report: Report) -> str:
    title = ", ".join(filter(None, [f"{report.last:%B %Y}", report.whose, f"by {report.cut}"]))
    if not report.spending.spends:
        return f"{title}\nNothing was spent."
    total = _row(report, _Group(), "Total", report.spending.spends)
    shown = rows(report, with_idle_days=False)
    figures = [["Cost  ", *_HEADINGS], *map(_figures, [*shown, total])]
    if report.private:
        figures = [cells[1:] for cells in figures]
    widths = [max(map(len, column)) for column in zip(*figures, strict=True)]
    names = [report.cut.capitalize(), *(_long_name(report, row) for row in [*shown, total])]
    table = [
        "  ".join([*map(str.rjust, cells, widths), name]) for cells, name in zip(figures, names, strict=True)
    ]
    notes = [] if report.private else _notes(report, total)
    return "\n".join([title, "", *table, *([""] if notes else []), *notes])


def _figures(row: Row) -> list[str]:
    amount = "unknown" if row.cost_usd is None else cost(row.cost_usd, partial=False)
    marks = "+" * row.cost_partial + "*" * row.own_prices
    return [f"{amount}{marks:2}", *(f"{count:,}" for count in (row.tokens, *row.split))]


def _long_name(report: Report, row: Row) -> str:
    """Return the name with what tells it from another of the same."""
    details = ", ".join(filter(None, [row.profile if len(report.labels) > 1 else None, row.id]))
    return f"{row.name}  ({details})" if details else row.name


def _notes(report: Report, total: Row) -> list[str]:
    notes = []
    if total.removed_usd:
        is_partial = summed(each for each in report.spending.spends if each.is_gone).partial
        notes.append(f"Of the total, {cost(total.removed_usd, is_partial)} is from deleted sessions.")
    if total.cost_partial:
        notes.append("+ leaves out what has no price.")
    if total.own_prices:
        notes.append("* uses your own prices.")
    return notes


FORMATS: dict[str, Callable[[Report], str]] = {"text": as_text, "json": as_json, "csv": as_csv}
