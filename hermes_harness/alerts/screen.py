"""What the step may ask of the user's screen."""

from collections.abc import Callable
from typing import NamedTuple

from ..base.vocabulary import TERMINALS
from ..rules.status_object import Harness
from .alert import Alert


class Screen(NamedTuple):
    """Each question costs a command, so it is asked only when the answer counts. None is "not known"."""

    is_in_view: Callable[[int], bool | None]  # the terminal of a pid; never while the user is away
    is_away: Callable[[], bool | None]
    is_quiet: Callable[[], bool]  # Do Not Disturb is on

    def shows(self, alert: Alert, harness: Harness) -> bool | None:
        """Return whether the user is looking at the terminal of the alert's session."""
        pid = terminal_pid(alert, harness)
        return self.is_in_view(pid) if pid else None


def terminal_pid(alert: Alert, harness: Harness) -> int | None:
    session = harness.session(alert.subject.host, alert.subject.profile, alert.subject.session_id)
    return session.pid if session and session.surface in TERMINALS else None
