"""How far a host's clock is behind ours, as its lines tell.

A line that was held up on the way looks like a clock that was set back. So a rise counts only once it has
lasted, or the backlog that arrives after a suspend would pass for news.
"""

from ...base.tuples import NamedTuple

WOBBLE_SECONDS = 3  # a line's usual time on the way, which must not move every countdown
LASTING_SECONDS = 10
LATE_SECONDS = 30


class _Rise(NamedTuple):
    seconds: float
    since: float


class ClockOffset:
    """Of one pipe. Its first line cannot have been held up for long."""

    def __init__(self, known: float) -> None:
        self._seconds = known
        self._is_first = True
        self._rise: _Rise | None = None

    def of_line(self, sent_at: float, now: float) -> float | None:
        """The seconds to add to its times. None if it is too late to say what goes on now."""
        seen = round(now - sent_at)
        delay = seen - self._seconds
        is_first, self._is_first = self._is_first, False
        if delay > WOBBLE_SECONDS and not is_first and not self._has_lasted(seen, now):
            return self._seconds if delay <= LATE_SECONDS else None
        self._rise = None
        if abs(delay) > WOBBLE_SECONDS:
            self._seconds = seen
        return self._seconds

    def _has_lasted(self, seen: float, now: float) -> bool:
        if self._rise is None or abs(seen - self._rise.seconds) > WOBBLE_SECONDS:
            self._rise = _Rise(seen, now)
        return now - self._rise.since >= LASTING_SECONDS
