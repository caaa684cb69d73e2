"""What needs the user.

A false alarm costs more trust than a late one, and a lost approval more than either.
"""

from collections.abc import Container, Iterable, Iterator
from typing import get_args

from ...base import values
from ...base.redaction import gist
from ...base.vocabulary import WAITING, Kind, State, TurnState
from ...probes.kanban import BlockedTask
from ..gateways import Gateway
from ..sessions import Session
from .items import Item, Subject

TURN_KINDS: dict[TurnState, Kind] = {"approval": "approval", "question": "question", "failed": "turn"}

_TURN_TITLES = {
    "approval": "Approval needed",
    "question": "Question for you",
    "password": "Password needed",
    "failed": "Turn failed",
    "lost": "Turn lost in a crash",
}
_MISSED_TITLES = {"approval": "Approval missed", "question": "Question missed", "password": "Password missed"}
_GATEWAY_WORDS = {
    "start-failed": ("Gateway failed to start", "Hermes recorded no reason."),
    "died": ("Gateway died", "Its process ended without shutting down."),
    "unit-failed": ("Gateway service failed", "See `hermes gateway status`."),
    "crash-loop": ("Gateway keeps restarting", "It ends soon after each start."),
    "stalled": ("Gateway is frozen", "Its process lives, but its heartbeat has stopped."),
}


def ranked(items: Iterable[Item], hidden: Container[str]) -> list[Item]:
    """The most urgent first."""
    unique = {item.id: item._replace(hidden=item.id in hidden) for item in items}
    return sorted(unique.values(), key=lambda item: get_args(Kind).index(item.kind))


def overall_state(present: bool, sessions: list[Session], items: list[Item]) -> State:
    activities = {session.activity for session in sessions}
    if "waiting" in activities or any(item.kind in WAITING for item in items):
        return "waiting"
    if "working" in activities:
        return "working"
    if not present and "idle" not in activities:
        return "missing"
    return "ready" if all(item.hidden for item in items) else "trouble"


def of_sessions(sessions: Iterable[Session]) -> Iterator[Item]:
    for session in sessions:
        turn = session.turn
        if turn and turn.state in TURN_KINDS:
            cause = turn.cause if turn.cause in _TURN_TITLES else turn.state
            subject = Subject(TURN_KINDS[turn.state], session.profile, session.id)
            item = subject.item(
                cause, title=_TURN_TITLES[cause], detail=session.title, episode=turn.id, since=turn.since
            )
            yield item._replace(session_id=session.id, deadline=turn.deadline, reason=turn.reason)
        if missed := session.missed:
            title = _MISSED_TITLES.get(missed.kind, _MISSED_TITLES["question"])
            subject = Subject("turn", session.profile, session.id)
            item = subject.item(
                "missed", title=title, detail=session.title, episode=missed.at or "", since=missed.at
            )
            yield item._replace(session_id=session.id, reason=missed.reason)


def of_gateway(profile: str, gateway: Gateway) -> Iterator[Item]:
    if cause := gateway.cause or gateway.fault:
        title, usual_detail = _GATEWAY_WORDS[cause]
        # Each death or freeze is news, but a start that keeps failing in the same way is not.
        episodes = {"died": gateway.fault_at, "stalled": gateway.fault_at, "crash-loop": ""}
        yield Subject("gateway", profile, "gateway").item(
            cause,
            title=title,
            detail=gateway.exit_reason or usual_detail,
            episode=episodes.get(cause, gist(gateway.exit_reason)) or "",
            since=gateway.fault_at,
        )
    for platform in gateway.platforms:
        if platform.needs_attention:
            yield Subject("platform", profile, platform.name).item(
                "down",
                title=f"{platform.name.capitalize()} is down",
                detail=platform.error or platform.state,
                episode=gist(platform.error),
            )


def of_tasks(tasks: Iterable[BlockedTask], profiles: list[str]) -> Iterator[Item]:
    for task in tasks:
        profile = task.assignee if task.assignee in profiles else profiles[0]
        yield Subject("kanban", profile, f"{task.board} {task.id}").item(
            "parked" if task.parked else "blocked",
            title="Task needs a decision" if task.parked else "Task blocked",
            detail=task.title or values.text(task.id),
        )
