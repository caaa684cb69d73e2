"""What the step may ask of the user's screen."""

from collections.abc import Callable
from typing import NamedTuple

from ..base.vocabulary import TERMINALS
from ..rules.status_object import Harness
from .alert import Alert


class Screen(NamedTuple):
    """Each question costs a command, so it is asked only when the answer counts. None is "not known"."""

    is_in_view: Callable[[int], bool | None]  # the terminal of a pid; never while the user is away
    is_away: Callable[[], bool | None]  # the screen is locked, or there has long been no input
    is_quiet: Callable[[], bool]  # Do Not Disturb is on
    input_at: float | None = None  # of the last input, or 0; None if this notifier does not observe input
    defers: bool = False  # another notifier observes input, and so knows better where the user is

    def is_observed(self) -> bool:
        return self.input_at is not None or self.defers

    def has_input_since(self, moment: float) -> bool:
        """Return whether the user is known to have been here. Input on the lock screen shows them nothing."""
        return self.input_at is not None and self.input_at > moment and not self.is_away()

    def has_no_answer_to(self, alert: Alert) -> bool:
        """Return whether the alert has been escalated, with no input since it came."""
        is_unseen = bool(alert.escalated_at) and alert.seen_at is None
        return is_unseen and self.is_observed() and (self.input_at or 0) <= alert.since

    def shows(self, alert: Alert, harness: Harness) -> bool | None:
        """Return whether the terminal of the alert's session is in view."""
        pid = terminal_pid(alert, harness)
        return self.is_in_view(pid) if pid else None


def terminal_pid(alert: Alert, harness: Harness) -> int | None:
    session = harness.session(alert.subject.host, alert.subject.profile, alert.subject.session_id)
    return session.pid if session and session.surface in TERMINALS else None
