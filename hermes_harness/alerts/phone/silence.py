"""Keeps an alert open for as long as the user would want to know that this machine has fallen silent.

That is while Hermes is at work and the user is away. Its push waits on the server, is put off again and
again, and is cancelled with the alert. So it arrives only if this machine can no longer put it off.
"""

from ...base import values
from ...base.vocabulary import BUSY
from ...rules.status_object import Harness
from ..alert import Alert, Delivery
from ..screen import Screen

CAUSE = "silence"
WORK_SECONDS = 300
DUE_SECONDS = 1800  # longer than its cause's `put_off_seconds`


def busy_since(harness: Harness) -> float | None:
    """Return when the longest work here began, as far as the status tells; None if there is none."""
    starts = []
    for session in harness.sessions:
        turn = session.turn
        if session.activity in ("working", "waiting"):
            since = values.epoch(turn.since) if turn and turn.state in BUSY else None
            starts.append(since - (turn.work_seconds or turn.seconds) if turn and since else harness.time())
    return min(starts, default=None)


def _is_open(alert: Alert, root: str | None) -> bool:
    return alert.cause == CAUSE and alert.read_at is None and alert.belongs_to(root)


def delivery(alerts: list[Alert], root: str | None) -> Delivery | None:
    """Return how far the open alert's message has got, if there is one."""
    return next((alert.told.get("phone") for alert in alerts if _is_open(alert, root)), None)


def updated(
    alerts: list[Alert], root: str | None, busy_for: float | None, screen: Screen, now: float
) -> list[Alert]:
    """Return the alerts with this one begun or ended. `busy_for` is None if there is no work."""
    present = next((alert for alert in alerts if _is_open(alert, root)), None)
    if present:
        goes_on = busy_for is not None and (screen.has_no_answer_to(present) or screen.is_away() is not False)
        return alerts if goes_on else ended(alerts, root, now)
    if busy_for is not None and busy_for >= WORK_SECONDS and screen.is_away():
        return [*alerts, Alert(f"{CAUSE}:{now:.0f}", "news", CAUSE, "", now, root=root, escalated_at=now)]
    return alerts


def ended(alerts: list[Alert], root: str | None, now: float) -> list[Alert]:
    return [alert._replace(read_at=now, ended_at=now) if _is_open(alert, root) else alert for alert in alerts]
