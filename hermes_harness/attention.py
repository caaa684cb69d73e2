"""Pure rules from facts to what needs the user. A false alarm costs more trust than a late one.

A title is our own wording; the user's words go in the detail, which a view may hide. An id starts with
its kind, and stays the same for as long as its cause does.
"""

import re
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from . import values
from .gateways import Gateway
from .probes.cron import MISSED_TICKS_SECONDS, OVERDUE_SECONDS, Job, Ticker
from .probes.kanban import BlockedTask
from .sessions import Session

MAX_ITEMS = 50
KINDS = ("approval", "question", "turn", "gateway", "platform", "cron", "kanban")  # most urgent first

_TURNS = {
    "approval": ("approval", "Approval needed"),
    "question": ("question", "Question for you"),
    "failed": ("turn", "Turn failed"),
}
_FAULTS = {
    "start-failed": ("Gateway failed to start", "Hermes recorded no reason."),
    "died": ("Gateway died", "Its process ended without shutting down."),
    "unit-failed": ("Gateway service failed", "See `hermes gateway status`."),
}


class Item(NamedTuple):
    id: str
    kind: str
    profile: str
    title: str
    detail: str
    session_id: str | None


def ranked(items: Iterable[Item]) -> list[Item]:
    unique = {item.id: item for item in items}
    return sorted(unique.values(), key=lambda item: KINDS.index(item.kind))[:MAX_ITEMS]


def overall_state(installed: bool, sessions: list[Session], items: list[Item]) -> str:
    activities = {session.activity for session in sessions}
    if not installed:
        return "missing"
    return next(
        (state for state in ("waiting", "working") if state in activities), "trouble" if items else "ready"
    )


def of_sessions(sessions: Iterable[Session]) -> Iterator[Item]:
    for session in sessions:
        if session.turn and session.turn.state in _TURNS:
            kind, title = _TURNS[session.turn.state]
            yield _item(kind, session.profile, session.turn.id, title, session.title, session.id)


def of_gateway(profile: str, gateway: Gateway) -> Iterator[Item]:
    if gateway.fault:
        title, detail = _FAULTS[gateway.fault]
        # Each death is a new cause, but a start that keeps failing in the same way is one.
        cause = gateway.fault_at if gateway.fault == "died" else _gist(gateway.exit_reason)
        yield _item("gateway", profile, f"{gateway.fault} {cause}", title, gateway.exit_reason or detail)
    for platform in gateway.platforms:
        if platform.needs_attention:
            cause, title = f"{platform.name} {_gist(platform.error)}", f"{platform.name.capitalize()} is down"
            yield _item("platform", profile, cause, title, platform.error or platform.state)


def of_jobs(
    profile: str, jobs: list[Job], ticker: Ticker | None, gateway: Gateway, paused: bool
) -> Iterator[Item]:
    for job in jobs:
        if job.health == "failed":
            title = "Scheduled job failed" if job.failure == "run" else "Job result not delivered"
            detail = f"{job.name}: {job.error}" if job.error else job.name
            yield _item("cron", profile, f"{job.id} {job.failure} {_gist(job.error)}", title, detail)

    ticking = ticker and (
        ticker.silent_seconds < MISSED_TICKS_SECONDS or (ticker.just_woke and gateway.running)
    )
    if paused or gateway.starting or ticking:
        return
    overdue = [job.name for job in jobs if job.health == "overdue"]
    stalled = gateway.running and ticker and ticker.silent_seconds > OVERDUE_SECONDS
    if overdue:
        title = "Scheduled job overdue" if len(overdue) == 1 else f"{len(overdue)} scheduled jobs overdue"
        why = (
            "No gateway is running to start" if gateway.running is False else "The scheduler has not started"
        )
        yield _item("cron", profile, "scheduler", title, f"{why} {', '.join(overdue)}")
    elif stalled and any(job.next_run_at for job in jobs):
        yield _item(
            "cron", profile, "scheduler", "Scheduler stopped", "The gateway runs, but no longer starts jobs."
        )


def of_tasks(tasks: Iterable[BlockedTask], profiles: list[str]) -> Iterator[Item]:
    for task in tasks:
        profile = task.assignee if task.assignee in profiles else profiles[0]
        yield _item("kanban", profile, f"{task.board} {task.id}", "Task blocked", task.title or task.id)


def _item(
    kind: str, profile: str, cause: str, title: str, detail: str, session_id: str | None = None
) -> Item:
    item_id = f"{kind}:{profile}:{zlib.crc32(cause.encode()):08x}"
    return Item(item_id, kind, profile, values.text(title), values.text(detail), session_id)


def _gist(error: str | None) -> str:
    """An error without the times, counts and ids that differ from one failure to the next."""
    return re.sub(r"\w*\d\w*", "", error or "")
