"""Ranks the items, and sums them up with the sessions into one state."""

from collections.abc import Container, Iterable
from typing import get_args

from ..base.vocabulary import OPEN, WAITING, Kind, State
from .sessions import Session
from .status_object import Item


def ranked(items: Iterable[Item], hidden: Container[str]) -> list[Item]:
    """Return each item once, the most pressing kind first, and mark those that the user has hidden."""
    unique = {item.id: item._replace(hidden=item.id in hidden) for item in items}
    return sorted(unique.values(), key=lambda item: get_args(Kind).index(item.kind))


def overall_state(present: bool, sessions: list[Session], items: list[Item]) -> State:
    """Return the state that the icon shows. `present` says whether there is any sign of a Hermes."""
    activities = {session.activity for session in sessions}
    if "waiting" in activities or any(item.kind in WAITING for item in items):
        return "waiting"
    if any(session.is_making_progress() for session in sessions):
        return "working"
    if not present and activities.isdisjoint(OPEN):
        return "missing"
    return "ready" if all(item.hidden for item in items) else "trouble"
