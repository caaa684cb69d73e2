"""What needs the user. A false alarm costs more trust than a late one.

A title is our own wording; the user's words go in the detail, which is private. An id is
"kind:profile:digest", and stays the same for as long as its cause does.
"""

import re
import zlib
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple, get_args

from ..base import values
from ..base.vocabulary import Fault, Kind, State, TurnState
from ..probes.cron import MISSED_TICKS_SECONDS, OVERDUE_SECONDS, Schedule
from ..probes.kanban import BlockedTask
from .gateways import Gateway
from .sessions import Session

MAX_ITEMS = 50

_TURNS: dict[TurnState, tuple[Kind, str]] = {
    "approval": ("approval", "Approval needed"),
    "question": ("question", "Question for you"),
    "failed": ("turn", "Turn failed"),
}
_FAULTS: dict[Fault, tuple[str, str]] = {
    "start-failed": ("Gateway failed to start", "Hermes recorded no reason."),
    "died": ("Gateway died", "Its process ended without shutting down."),
    "unit-failed": ("Gateway service failed", "See `hermes gateway status`."),
}


class Item(NamedTuple):
    id: str
    kind: Kind
    profile: str
    title: str
    detail: str
    session_id: str | None = None
    hidden: bool = False


def ranked(items: Iterable[Item], hidden: Container[str]) -> list[Item]:
    """The most urgent first. Past the cap, hidden items are the first to go."""

    def urgency(item: Item) -> int:
        return get_args(Kind).index(item.kind)

    unique = {item.id: item._replace(hidden=item.id in hidden) for item in items}
    kept = sorted(unique.values(), key=lambda item: (item.hidden, urgency(item)))[:MAX_ITEMS]
    return sorted(kept, key=urgency)


def overall_state(installed: bool, sessions: list[Session], items: list[Item]) -> State:
    activities = {session.activity for session in sessions}
    if not installed:
        return "missing"
    if "waiting" in activities:
        return "waiting"
    if "working" in activities:
        return "working"
    return "ready" if all(item.hidden for item in items) else "trouble"


def of_sessions(sessions: Iterable[Session]) -> Iterator[Item]:
    for session in sessions:
        if session.turn and session.turn.state in _TURNS:
            kind, title = _TURNS[session.turn.state]
            item = _item(kind, session.profile, cause=session.turn.id, title=title, detail=session.title)
            yield item._replace(session_id=session.id)


def of_gateway(profile: str, gateway: Gateway) -> Iterator[Item]:
    if gateway.fault:
        title, usual_detail = _FAULTS[gateway.fault]
        # Each death is a new cause, but a start that keeps failing in the same way is one.
        episode = gateway.fault_at if gateway.fault == "died" else _gist(gateway.exit_reason)
        detail = gateway.exit_reason or usual_detail
        yield _item("gateway", profile, cause=f"{gateway.fault} {episode}", title=title, detail=detail)
    for platform in gateway.platforms:
        if platform.needs_attention:
            yield _item(
                "platform",
                profile,
                cause=f"{platform.name} {_gist(platform.error)}",
                title=f"{platform.name.capitalize()} is down",
                detail=platform.error or platform.state,
            )


def of_jobs(profile: str, schedule: Schedule) -> Iterator[Item]:
    for job in schedule.jobs:
        if job.health == "failed":
            yield _item(
                "cron",
                profile,
                cause=f"{job.id} {job.failure} {_gist(job.error)}",
                title="Scheduled job failed" if job.failure == "run" else "Job result not delivered",
                detail=f"{job.name}: {job.error}" if job.error else job.name,
            )


def of_scheduler(profile: str, schedule: Schedule, gateway: Gateway, *, paused: bool) -> Iterator[Item]:
    ticker = schedule.ticker
    ticking = ticker and ticker.silent_seconds < MISSED_TICKS_SECONDS
    about_to_tick = gateway.starting or (gateway.running and ticker and ticker.just_woke)
    if paused or ticking or about_to_tick:
        return
    overdue = [job.name for job in schedule.jobs if job.health == "overdue"]
    stalled = gateway.running and ticker and ticker.silent_seconds > OVERDUE_SECONDS
    if overdue:
        title = "Scheduled job overdue" if len(overdue) == 1 else f"{len(overdue)} scheduled jobs overdue"
        no_gateway = gateway.running is False
        why = "No gateway is running to start" if no_gateway else "The scheduler has not started"
        yield _item("cron", profile, cause="scheduler", title=title, detail=f"{why} {', '.join(overdue)}")
    elif stalled and any(job.next_run_at for job in schedule.jobs):
        detail = "The gateway runs, but no longer starts jobs."
        yield _item("cron", profile, cause="scheduler", title="Scheduler stopped", detail=detail)


def of_tasks(tasks: Iterable[BlockedTask], profiles: list[str]) -> Iterator[Item]:
    for task in tasks:
        profile = task.assignee if task.assignee in profiles else profiles[0]
        cause = f"{task.board} {task.id}"
        yield _item("kanban", profile, cause=cause, title="Task blocked", detail=task.title or task.id)


def _item(kind: Kind, profile: str, *, cause: str, title: str, detail: str) -> Item:
    return Item(
        id=f"{kind}:{profile}:{zlib.crc32(cause.encode()):08x}",
        kind=kind,
        profile=profile,
        title=values.text(title),
        detail=values.text(detail),
    )


def _gist(error: str | None) -> str:
    """An error without the times, counts and ids that differ from one failure to the next."""
    return re.sub(r"\w*\d\w*", "", error or "")
