"""Turns another machine's status object, from release 1.2 on, into a report. Nothing in it is trusted.

What comes out fits the schema, has this machine's times, and has no pid and no word of a third machine.
"""

import re
from collections.abc import Sized
from datetime import datetime
from typing import Any, cast

from ..alerts.listing import MAX_NEWS
from ..base import fields, shapes, values
from ..base.shapes import ShapeError
from ..money.reading import TOP
from ..probes.cron.jobs import MAX_RUNS
from ..probes.limits import MAX_LIMITS
from ..rules import attention, caps, gateways
from ..rules.status_object import Harness, News, Omitted, load_harness
from ..rules.usage import WEEK
from .clock_offset import ClockOffset
from .merge import Report

MAX_PROFILES = 50
MAX_ROWS = 200  # sessions, and jobs


def report(document: object, now: float, clocks: ClockOffset) -> Report | None:
    """Return the report; None if the status came too late to be believed. Raises ShapeError."""
    status = values.mapping(document)
    sent = values.mapping(status.get("harness"))
    harness = load_harness(sent | {"hosts": [], "bell": None})
    skew = clocks.of_line(_moment(harness.generated_at), now)
    if skew is None:
        return None

    own_items = [item for item in harness.all_items() if item.host is None and not item.hidden]
    items = attention.ranked((item._replace(cause=item.cause or item.kind) for item in own_items), hidden=())
    whole = caps.applied(harness._replace(attention=items))
    capped = caps.most_pressing(whole, profiles=MAX_PROFILES, rows=MAX_ROWS, more_items=caps.MAX_MORE_ITEMS)
    is_evident = any(gateways.is_evident(profile.gateway) for profile in capped.profiles)
    taken = Report(
        skew=0,
        version=values.text(status.get("version")),
        present=status.get("installed") is True or is_evident,
        private=harness.private,
        profiles=capped.profiles,
        sessions=sorted(
            capped.sessions, key=lambda row: _moment(row.last_active_at or harness.generated_at), reverse=True
        ),
        cron=capped.cron,
        usage=capped.usage,
        attention=capped.all_items(),
        problems=capped.problems,
        omitted=_omitted(harness, capped, _omitted_by_hosts(sent)),
        unjudged=capped.unjudged,
        setup=None if harness.setup and harness.setup.hidden else harness.setup,
        coverage=harness.coverage,
        limits=harness.limits[:MAX_LIMITS],
        sent_at=abs(harness.time()),
        happenings=_own_happenings(harness),
    )
    return checked(taken, skew)._replace(skew=skew)


def checked(taken: Report, shift: float = 0) -> Report:
    """Return a report that is safe to show, with its times shifted. Raises ShapeError.

    A stored report goes through this too, since its file may have been changed.
    """
    cleaned = cast(Report, _cleaned(taken._replace(skew=0), [], shift))
    _check(cleaned)
    return cleaned._replace(skew=taken.skew)


def _own_happenings(harness: Harness) -> list[News]:
    """Return what has happened on the host itself, less what has been read there."""
    latest = {entry.id: entry for entry in [*harness.happenings, *harness.news] if entry.host is None}
    return [entry for entry in latest.values() if entry.at and not entry.read][:MAX_NEWS]


def _omitted(sent: Harness, capped: Harness, of_its_hosts: int) -> Omitted:
    """Return how much the report lacks, whether the host or this machine has left it out."""
    # The caps count the items in `more_attention` as omitted, but the report has them.
    carried = sum(not item.hidden for item in sent.more_attention + capped.more_attention)
    total = Omitted(*(there + here for there, here in zip(sent.omitted, capped.omitted, strict=True)))
    return total._replace(attention=max(0, total.attention - carried - of_its_hosts))


def _omitted_by_hosts(sent: dict[str, Any]) -> int:
    """Return how many of the items that the host counts as omitted are those of its own hosts."""
    counts = [
        values.mapping(values.mapping(host).get("omitted")) for host in values.listing(sent.get("hosts"))
    ]
    return sum(values.count(omitted.get("attention")) or 0 for omitted in counts)


def _check(taken: Report) -> None:
    month = taken.usage.month
    if not taken.profiles or len(taken.usage.days) != WEEK or (month and not 1 <= len(month.days) <= 31):
        raise ShapeError("a list has the wrong length")
    if any(len(rows) > most for rows, most in _capped_lists(taken)):
        raise ShapeError("a list is too long")
    for day in taken.usage.days + (month.days if month else []):
        _check_date(day.date)
    if month and month.budget_usd is not None and month.budget_usd < 0.01:
        raise ShapeError("a number is out of range")
    if not all(problem.message and problem.hint for problem in taken.problems):
        raise ShapeError("a problem has no words")
    required = [row.turn.since for row in taken.sessions if row.turn]
    required += [row.missed.at for row in taken.sessions if row.missed]
    required += [job.last_run.at for job in taken.cron if job.last_run]
    required += [run.at for job in taken.cron for run in job.runs or []]
    required += [entry.at for entry in taken.happenings]
    if None in required:
        raise ShapeError("a time is missing")
    if not all(item.cause for item in taken.attention):
        raise ShapeError("an item has no cause")


def _capped_lists(taken: Report) -> list[tuple[Sized, int]]:
    month = taken.usage.month
    lists: list[tuple[Sized, int]] = [(taken.problems, caps.MAX_PROBLEMS), (taken.limits, MAX_LIMITS)]
    lists += [(taken.usage.models, caps.MAX_MODELS)]
    lists += [(month.models, caps.MAX_MODELS), (month.top, TOP)] if month else []
    lists += [(month.projects, caps.MAX_PROJECTS)] if month else []
    lists += [(job.runs or [], MAX_RUNS) for job in taken.cron]
    return lists + [(profile.gateway.platforms, caps.MAX_PLATFORMS) for profile in taken.profiles]


def _cleaned(value: Any, marks: list[object], skew: float) -> Any:
    """Return the value made safe to show. `marks` are those of the field that holds it."""
    if fields.PID in marks:
        return None
    if value is None or isinstance(value, bool):
        return value
    if shapes.is_record(value):
        record = type(value)
        return record(
            *(_cleaned(getattr(value, name), fields.marks(record, name), skew) for name in value._fields)
        )
    if isinstance(value, list):
        return [_cleaned(item, marks, skew) for item in value]
    if fields.TIME in marks:
        return values.iso(values.epoch(_moment(value) + skew))
    if isinstance(value, str):
        return values.text(value)
    if not 0 <= value <= values.MAX_COUNT:
        raise ShapeError("a number is out of range")
    return value


def _check_date(text: str) -> None:
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", text, re.ASCII):
        raise ShapeError("a date is malformed")
    _moment(text)


def _moment(time: str | None) -> float:
    """Return a time as epoch seconds, however implausible: a machine with no battery may start in 1970."""
    try:
        return datetime.fromisoformat(time or "").timestamp()
    except (ValueError, OverflowError):
        raise ShapeError("a time is malformed") from None
