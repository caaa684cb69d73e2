"""Estimates on which days a session's calls were made, by the times of its replies."""

import sqlite3
import time
from datetime import date, timedelta
from functools import cached_property

from ..probes.state_db.schema import Schema

LATEST_MESSAGES = 1000  # only these are read. Before them, every other message is taken for a reply
LONGEST_SECONDS = 1000 * 86_400  # over which calls are spread

Weights = dict[str, int]  # each day's relative share

# A compression stores its summary as a reply. It also stores the replies that it keeps again, all at once and
# perhaps with the present time.
_IS_COPY = """
    ifnull(m.content GLOB '[[]CONTEXT COMPACTION*', 0)
    OR EXISTS (SELECT 1 FROM messages WHERE session_id = :session AND rowid < m.rowid
        AND timestamp BETWEEN m.timestamp - 0.005 AND m.timestamp)
    AND EXISTS (SELECT 1 FROM messages WHERE session_id = :session AND rowid < m.rowid
        AND timestamp >= :read_from AND NOT active AND content IS m.content AND tool_calls IS m.tool_calls)"""


def day_of(moment: float) -> str:
    return date.fromtimestamp(moment).isoformat()


def midnight(day: date) -> float:
    return time.mktime(day.timetuple())


class Days:
    """The days of one session."""

    def __init__(self, db: sqlite3.Connection, schema: Schema, session: str) -> None:
        self._db = db
        self._session = session
        self._is_copy = _IS_COPY if "active" in schema.columns_of("messages") else "0"

    def weights(self, first: float, last: float, calls: int | None = None) -> Weights:
        """Return each day's share of the calls between two times.

        With their number, it allows for replies that have been deleted.
        """
        first = max(min(first, last), last - LONGEST_SECONDS)
        day, last_day = date.fromtimestamp(first), date.fromtimestamp(last)
        replies: Weights = {}
        while first < last and day <= last_day and (replies or day < last_day):
            following = day + timedelta(days=1)
            replies[day.isoformat()] = self._count_replies(max(first, midnight(day)), midnight(following))
            day = following
        if not any(replies.values()):
            return {last_day.isoformat(): 1}
        return replies if calls is None else _with_lost_replies(replies, calls)

    def _count_replies(self, start: float, end: float) -> int:
        query = "SELECT count(*) FROM messages m WHERE session_id = :session"
        query += " AND timestamp >= :start AND timestamp < :end"
        arguments = {"session": self._session, "start": start, "end": end, "read_from": self._read_from}
        if start < self._read_from:  # the index alone gives this, but it has no roles
            return int(self._db.execute(query, arguments).fetchone()[0] + 1) // 2
        query += f" AND role = 'assistant' AND NOT ({self._is_copy})"
        return int(self._db.execute(query, arguments).fetchone()[0])

    @cached_property
    def _read_from(self) -> float:
        query = f"""
            SELECT timestamp FROM messages WHERE session_id = ? AND timestamp < 1e10
            ORDER BY timestamp DESC LIMIT 1 OFFSET {LATEST_MESSAGES}"""
        (moment,) = self._db.execute(query, [self._session]).fetchone() or [0]
        return float(moment)


def _with_lost_replies(replies: Weights, calls: int) -> Weights:
    """Return each day's weight: its replies, plus a share of the calls whose replies were deleted.

    `/retry` deletes messages, but not their tokens. If most replies are gone, the missing calls are shared
    among the days that have no reply.
    """
    kept = sum(replies.values())
    silent = sum(count == 0 for count in replies.values())
    # Hermes did not count the calls, but a session begins with one. A first day with no reply has lost some.
    if not calls and not replies[min(replies)]:
        calls = kept + silent * kept // (len(replies) - silent)
    if not silent or calls <= 2 * kept:
        return replies
    return {day: count * silent or calls - kept for day, count in replies.items()}
