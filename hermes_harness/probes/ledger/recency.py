"""Ranks sessions by their last activity, at a cost that does not grow with the history.

Messages have no index on time alone, so finding an old session that was used today takes a look at every
session. That look is cached as a shortlist. Message ids only grow, so whatever has become active since
has a message above the id at which the shortlist was made.
"""

import json
import sqlite3
from typing import NamedTuple

from ... import cache
from ...base import values
from ...base.environment import Environment
from .schema import LAST_MESSAGE

LOOK_BACK = 200  # sessions from before this week that may be listed, and as many that have a parent
STEP = 1000  # messages between two shortlists

# A session's own columns lie behind its long system prompt, so they are read only where they must be.
_LAST_ACTIVE = f"ifnull({LAST_MESSAGE}, s.started_at)"


class Shortlist(NamedTuple):
    ids: list[str]


def rank(env: Environment, db: sqlite3.Connection, path: str, since: float) -> dict[int, float]:
    """The time of last activity by rowid, newest first: all since `since`, and some before."""
    select = f"SELECT s.rowid, {_LAST_ACTIVE} FROM sessions s"
    if (db.execute("SELECT max(rowid) FROM sessions").fetchone()[0] or 0) <= LOOK_BACK:
        rows = db.execute(select)
    else:
        mark = (db.execute("SELECT max(rowid) FROM messages").fetchone()[0] or 0) // STEP * STEP
        # The message at the mark tells a restored or replaced database from a grown one.
        query = (
            "SELECT rowid, session_id, timestamp FROM messages WHERE rowid <= ? ORDER BY rowid DESC LIMIT 1"
        )
        key = [since, mark, ascii(db.execute(query, [mark]).fetchone())]
        shortlist = cache.Entry(env, Shortlist, path, key).get_or(lambda: _shortlist(db, since))
        # For a plain UNION, newer SQLite scans whole indexes to merge them in order.
        rows = db.execute(
            f"""{select} WHERE s.id IN (
                SELECT value FROM json_each(?)
                UNION ALL SELECT session_id FROM messages WHERE rowid > ?
                UNION ALL SELECT id FROM sessions WHERE started_at >= ?)""",
            [json.dumps(shortlist.ids), mark, since],
        )
    times = {rowid: values.epoch(last_active) or 0 for rowid, last_active in rows}
    return dict(sorted(times.items(), key=lambda item: item[1], reverse=True))


def _shortlist(db: sqlite3.Connection, since: float) -> Shortlist:
    """Cron runs and subagents can outnumber everything else, so they must not use up the look back."""
    query = f"""
        SELECT id FROM (
            SELECT *, row_number() OVER (PARTITION BY scheduled, child ORDER BY last_active DESC) AS place
            FROM (
                SELECT id, {_LAST_ACTIVE} AS last_active,
                    rowid IN (SELECT rowid FROM sessions WHERE source = 'cron') AS scheduled,
                    rowid IN (SELECT rowid FROM sessions WHERE parent_session_id > '') AS child
                FROM sessions s))
        WHERE last_active >= ? OR (place <= {LOOK_BACK} AND NOT scheduled)"""
    return Shortlist([session for (session,) in db.execute(query, [since]) if isinstance(session, str)])
