"""`hermes-harness notify`: follows a stream of status objects, and acts on the newest one at hand."""

import json
from collections.abc import Callable

from ... import safe_io
from ...base import shapes
from ...base.environment import Environment
from ...rules.status_object import Harness
from .notifier import Notifier, Outcome

MAX_LINE = 16 * safe_io.MIB
RETRY_SECONDS = 2
SCREEN_SECONDS = 15  # between two looks whether the user is back, or sees a finished turn
NOT_A_STATUS = "a line is not a status object; pipe in `hermes-status --watch`"


class Stream:
    def __init__(self, notifier: Notifier, complain: Callable[[str], None]) -> None:
        self.outcome = Outcome()  # of the newest status
        self.fault = ""  # what was last wrong with a line, a send or the stored alerts
        self._notifier = notifier
        self._complain = complain
        self._newest: Harness | None = None
        self._is_due = False  # the newest status is to be acted on as soon as no more lines are at hand
        self._last_line_is_bad = False

    def follow(self, descriptor: int) -> None:
        """Return at the end of the input, when its newest status has been acted on."""
        for line in safe_io.lines(descriptor, MAX_LINE, self._patience):
            if line is None:
                self._act()
            else:
                self._take(line)
        while self._is_due:
            self._act()

    def _patience(self) -> float | None:
        """Return how long to wait for a line. `--watch` prints only changes, so the rest needs a timer."""
        if self._is_due:
            return 0
        if self.outcome.wants_retry():
            return RETRY_SECONDS
        times = [self.outcome.due_in, SCREEN_SECONDS if self.outcome.looks_at_screen else None]
        return min((seconds for seconds in times if seconds is not None), default=None)

    def _take(self, line: bytes) -> None:
        harness = _parse(line)
        self._last_line_is_bad = harness is None
        if harness is None:
            self._report(NOT_A_STATUS)
            return
        # A cause may have ended in a line of the backlog, and come back in a later one.
        if self._newest and self._is_due:
            self._notifier.notify(Environment(), self._newest, is_newest=False)
        self._newest = harness
        self._is_due = True

    def _act(self) -> None:
        if self._newest:
            self.outcome = self._notifier.notify(Environment(), self._newest)
        self._is_due = self.outcome.is_cut_short
        bad_line = NOT_A_STATUS if self._last_line_is_bad else ""
        self._report(self.outcome.failure or self.outcome.warning or self.outcome.problem or bad_line)

    def _report(self, fault: str) -> None:
        if fault and fault != self.fault:
            self._complain(fault)
        self.fault = fault


def _parse(line: bytes) -> Harness | None:
    try:
        harness = shapes.load(Harness, json.loads(line)["harness"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
    if harness.unjudged is None:
        from ...compat import missing_sources

        return missing_sources.in_status(harness)
    return harness
