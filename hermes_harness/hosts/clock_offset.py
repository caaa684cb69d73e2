"""Estimates how many seconds a host's clock is behind ours, from the times in the lines that it sends.

A line that was held up on the way looks like a clock that was set back. So a larger offset is accepted only
once it has lasted. Otherwise the old lines that arrive after a suspend would be taken for current ones.
"""

WOBBLE_SECONDS = 3  # a line's usual time on the way; so small a change is ignored, to keep countdowns steady
LASTING_SECONDS = 10  # how long a larger offset must last to be accepted
LATE_SECONDS = 30  # a line that was held up for longer is out of date


class ClockOffset:
    """Tracks the offset over the lines of one pipe from a host, starting from the last known offset."""

    def __init__(self, known: float) -> None:
        self._seconds = known
        self._is_first_line = True
        self._candidate: float | None = None  # a larger offset that has not been accepted yet
        self._candidate_since = 0.0

    def of_line(self, sent_at: float, now: float) -> float | None:
        """Update the offset from a line, and return the seconds to add to that line's times.

        Return None if the line came too late to describe the present.
        """
        measured = round(now - sent_at)
        delay = measured - self._seconds
        # A pipe's first line cannot have been held up for long.
        may_be_held_up = delay > WOBBLE_SECONDS and not self._is_first_line
        self._is_first_line = False
        if may_be_held_up:
            if self._candidate is None or abs(measured - self._candidate) > WOBBLE_SECONDS:
                self._candidate = measured
                self._candidate_since = now
            if now - self._candidate_since < LASTING_SECONDS:
                return self._seconds if delay <= LATE_SECONDS else None
        self._candidate = None
        if abs(delay) > WOBBLE_SECONDS:
            self._seconds = measured
        return self._seconds
