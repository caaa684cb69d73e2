"""Estimates on which days a session's spending fell. Hermes keeps only a session's lifetime sums.

Days are numbered. Day 0 begins at the first midnight, and BEFORE stands for all earlier days.
"""

import sqlite3
from bisect import bisect_right
from functools import cached_property

from ...base import values

BEFORE = -1
LONG_SESSION = 1000  # messages; in a longer session, replies are estimated rather than counted


class Days:
    """Spreads one session's model calls over days, by the times of its replies.

    The last of the `midnights` ends the last day. A time after it is ignored as implausible.
    """

    def __init__(
        self, db: sqlite3.Connection, session: str, started_at: object, midnights: list[float]
    ) -> None:
        self._db = db
        self._session = session
        self._midnights = midnights
        self._started_at = self._plausible_time(started_at)
        self._reply_counts: dict[tuple[float, float], int] = {}

    def weights(self, calls: int, first_seen: object = None, last_seen: object = None) -> dict[int, int]:
        """Return each day's relative share of the calls made between two times.

        The times default to the session's start and its last activity.
        """
        last = self._plausible_time(last_seen) or self._last_active()
        if last is None or last < self._midnights[0]:
            return {BEFORE: 1}
        first = max(self._plausible_time(first_seen) or 0, self._start_before(last))
        first_day, last_day = self._day(min(first, last)), self._day(last)
        if first_day == last_day:
            return {last_day: 1}

        starts = {
            day: first if day == BEFORE else self._midnights[day] for day in range(first_day, last_day + 1)
        }
        replies = {day: self._count_replies(start, self._midnights[day + 1]) for day, start in starts.items()}
        silent_days = {day: int(count == 0) for day, count in replies.items()}
        if first_day == BEFORE:
            days_before = int((self._midnights[0] - first) // 86_400) + 1
            silent_days[BEFORE] = max(0, days_before - replies[BEFORE])
        if not any(replies.values()):
            return {last_day: 1}
        return _with_lost_replies(replies, silent_days, calls)

    def _day(self, moment: float) -> int:
        return bisect_right(self._midnights, moment) - 1

    def _plausible_time(self, value: object) -> float | None:
        moment = None if isinstance(value, str) else values.epoch(value)
        return moment if moment and moment < self._midnights[-1] else None

    def _last_active(self) -> float | None:
        return self._message_time("max") or self._started_at

    def _start_before(self, last: float) -> float:
        """Return when the session started, no later than `last`.

        The stored start is preferred: a branch has copies of earlier messages, for which it has not paid.
        """
        if self._started_at and self._started_at <= last:
            return self._started_at
        return self._message_time("min") or last

    def _message_time(self, aggregate: str) -> float | None:
        query = f"""
            SELECT {aggregate}(timestamp) FROM messages
            WHERE session_id = ? AND timestamp > ? AND timestamp < ?"""
        arguments = [self._session, values.PLAUSIBLE_TIMES[0], self._midnights[-1]]
        return values.epoch(self._db.execute(query, arguments).fetchone()[0])

    def _count_replies(self, start: float, end: float) -> int:
        """Return the number of replies between two times.

        The index has no roles. To avoid reading a long session, every other message is taken for a reply.
        """
        if (start, end) not in self._reply_counts:
            query = "SELECT count(*) FROM messages WHERE session_id = ? AND timestamp >= ? AND timestamp < ?"
            query += "" if self._is_long else " AND role = 'assistant'"
            (count,) = self._db.execute(query, [self._session, start, end]).fetchone()
            self._reply_counts[start, end] = (count + 1) // 2 if self._is_long else count
        return self._reply_counts[start, end]

    @cached_property
    def _is_long(self) -> bool:
        query = f"SELECT 1 FROM messages WHERE session_id = ? LIMIT 1 OFFSET {LONG_SESSION}"
        return self._db.execute(query, [self._session]).fetchone() is not None


def _with_lost_replies(replies: dict[int, int], silent_days: dict[int, int], calls: int) -> dict[int, int]:
    """Return each day's weight: its replies, plus a share of the calls whose replies were deleted.

    `/retry` deletes messages, but not their tokens. If most replies are gone, the missing calls are shared
    among the days that have no reply.
    """
    kept = sum(replies.values())
    silent = sum(silent_days.values())
    # Hermes did not count the calls, but a session begins with one. A first day with no reply has lost some.
    if not calls and not replies[min(replies)]:
        days_with_replies = sum(count > 0 for count in replies.values())
        calls = kept + silent * kept // days_with_replies
    if not silent or calls <= 2 * kept:
        return replies
    return {day: count * silent + (calls - kept) * silent_days[day] for day, count in replies.items()}
