"""Whether the user has seen an alert, and when it is escalated: sent on to wherever they have gone.

Only input shows that somebody is there. A focused terminal is what a user leaves behind.

- A wait is **seen** by input while its toast is up or its terminal in view. Any other alert, by any input.
- An open alert is **escalated** once: when the user is away, or when it has gone unseen for too long. What
  has been seen is not, unless it is a wait, which cannot do without the user.
"""

from ..rules.status_object import Harness
from .alert import Alert
from .screen import Screen

WAIT_SECONDS = 15  # or a third of its time, if that is less
OTHER_SECONDS = 60
LOOK_SECONDS = 3  # so that a lock is noticed within 5 s


def updated(alert: Alert, harness: Harness, screen: Screen, now: float) -> Alert:
    """Return the alert as seen or escalated, if it now is. A notifier that observes input has the say."""
    if screen.defers:
        return alert
    if alert.seen_at is None and _is_open(alert) and _is_seen(alert, harness, screen):
        alert = alert._replace(seen_at=now)
    if not _may_be_escalated(alert):
        return alert
    is_late = alert.seen_at is None and abs(now - alert.since) >= _patience(alert)
    return alert._replace(escalated_at=now) if is_late or screen.is_away() else alert


def next_look(alert: Alert, now: float) -> float | None:
    """Return the seconds until `updated` may escalate the alert, or None if it never will."""
    if not _may_be_escalated(alert):
        return None
    if alert.seen_at is None:
        left = alert.since + _patience(alert) - now
        return left if 0 < left < LOOK_SECONDS else LOOK_SECONDS
    return LOOK_SECONDS if alert.told.keys() & {"phone", "hook"} else None


def _is_open(alert: Alert) -> bool:
    is_shown = alert.kind != "news" or alert.is_listed or alert.cause == "budget"
    return alert.row().escalates() and is_shown and not alert.done_at() and alert.hidden_at is None


def _may_be_escalated(alert: Alert) -> bool:
    return alert.escalated_at is None and _is_open(alert) and (alert.seen_at is None or alert.is_wait())


def _is_seen(alert: Alert, harness: Harness, screen: Screen) -> bool:
    if not screen.has_input_since(alert.since):
        return False
    if not alert.is_wait():
        return True
    toast = alert.told.get("toast")
    is_toast_up = toast is not None and toast.is_open and screen.has_input_since(toast.tried_at)
    return is_toast_up or bool(screen.shows(alert, harness))


def _patience(alert: Alert) -> float:
    if not alert.is_wait():
        return OTHER_SECONDS
    return min(WAIT_SECONDS, (alert.deadline - alert.began()) / 3) if alert.deadline else WAIT_SECONDS
