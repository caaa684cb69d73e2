"""hermes-harness usage: reads all that a month has cost, for a report or for the panel."""

import json
import re
import sys
from argparse import Namespace
from datetime import date, timedelta
from typing import NamedTuple

from ..base import shapes
from ..base.environment import Environment
from ..base.errors import ActError, SourceError, UsageError
from ..base.survey import Survey
from ..base.vocabulary import DEFAULT
from ..migrate import spent
from ..money import prices, reading
from ..probes import profiles
from ..probes.cron import jobs
from ..rules import usage
from . import command


class _Month(NamedTuple):
    last: date  # today, if it is not over
    spending: reading.Spending
    labels: dict[str, usage.Labels]
    warnings: list[str]  # on prices that cannot be used, whose tokens then count as unpriced


def report(env: Environment, args: Namespace) -> None:
    from ..views import report as view

    command.require_output()
    month = _read(env, _first_day(env, args.month))
    spends = [each for each in month.spending.spends if args.profile in (None, each.profile)]
    if not spends:  # a deleted profile still has its months
        profiles.gather(Survey(env), args.profile)  # which refuses an unknown one
    whose = f"profile {args.profile}" if args.profile else "all profiles" if len(month.labels) > 1 else ""
    spending = month.spending._replace(spends=spends)
    print(
        view.FORMATS[args.format](
            view.Report(env, month.last, args.by, whose, args.private, spending, month.labels)
        )
    )
    for warning in month.warnings:
        command.complain("hermes-harness", warning)


def for_panel(env: Environment) -> None:
    """Print the parts of the Usage page for a month that lies so many months back."""
    from ..rules.privacy import without_private
    from ..views.panel import pages, rows
    from ..views.panel import usage as view

    asked = json.loads(sys.stdin.buffer.readline())
    today = date.fromtimestamp(env.now)
    year, index = divmod(today.year * 12 + today.month - 1 - asked["back"], 12)
    found = _read(env, date(year, index + 1, 1))
    month = usage.of_month(env, found.spending, found.labels, found.last)
    month = without_private(month) if asked["privacy"] else month
    lower = [pages.Section("Costliest", rows.costliest(month, None))] if month.top else []
    page = view.of_month(month, found.last, private=asked["privacy"])
    print(json.dumps(shapes.dump({"usage": page._replace(title=f"{found.last:%B %Y}"), "lower": lower})))


def _first_day(env: Environment, typed: str | None) -> date:
    present = date.fromtimestamp(env.now).replace(day=1)
    if typed is None:
        return present
    if not re.fullmatch(r"[2-9][0-9]{3}-(0[1-9]|1[0-2])", typed):
        raise UsageError(
            f"--month is a year from 2000 on and a month, such as {present:%Y-%m}, not {typed!r}"
        )
    first = date.fromisoformat(f"{typed}-01")
    if first > present:
        raise UsageError(f"{typed} has not begun; this month is {present:%Y-%m}")
    return first


def _read(env: Environment, first: date) -> _Month:
    """Read every profile, since a session may be in two. What would make the month smaller is an error."""
    survey, lenient = Survey(env), Survey(env)
    folders = profiles.gather(survey, DEFAULT, limit=None).folders
    removed = spent.removed(survey, profiles.root_digest(env))
    for problem in survey.problems():
        raise ActError(problem.with_hint())
    for place in [folders[DEFAULT], *(each.place for each in survey.readings)]:
        if profiles.is_barred(place):
            raise ActError(f"{env.shorten(place)} cannot be entered. Check its permissions.")
    end = (first + timedelta(days=31)).replace(day=1)
    last = min(end - timedelta(days=1), date.fromtimestamp(env.now))
    spending = reading.of_month(env, folders, first, end, prices.gather(lenient))
    return _Month(
        last,
        spending._replace(spends=usage.between(spending.spends + removed, f"{first:%Y-%m}", last)),
        labels={name: usage.Labels(jobs=_job_names(env, name, folder)) for name, folder in folders.items()},
        warnings=[problem.with_hint() for problem in lenient.problems()],
    )


def _job_names(env: Environment, profile: str, folder: str) -> dict[str, str]:
    """Return the jobs' names by their ids. A job whose name cannot be read goes by its id."""
    try:
        stored = jobs.read_jobs(env, f"{folder}/cron/jobs.json", profile)
    except SourceError as error:
        stored = error.salvaged
    return {each.job.id: each.job.name for each in stored or []}
