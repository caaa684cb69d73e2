"""Tells which sessions were used since an earlier moment, so that what is cached needs only those.

Row ids only grow, so every row added later has an id above the marks of that moment.
"""

import sqlite3
import zlib
from typing import NamedTuple

from .schema import Schema

STEP = 200  # new messages, after which a cache is stored with new marks
RECENT_USAGE_ROWS = 5000  # only these are checked for changes, since no index finds a changed row
COMMIT_SECONDS = 60  # how long after the time that it names a row may be committed


class Marks(NamedTuple):
    """The highest row id of each table at one moment."""

    session: int
    message: int
    usage: int
    session_count: int
    # The rows at the marks, which tell a restored or rewritten database from a grown one.
    session_row: str
    message_row: str

    def follow(self, earlier: "Marks", db: sqlite3.Connection) -> bool:
        """Return whether the database has only grown since the `earlier` marks."""
        session_row, message_row = _rows_at(db, earlier.session, earlier.message)
        (added,) = db.execute("SELECT count(*) FROM sessions WHERE rowid > ?", [earlier.session]).fetchone()
        # `/retry` may have replaced the marked message.
        was_replaced = not message_row and self.message > earlier.message
        return (
            self.session_count == earlier.session_count + added
            and session_row == earlier.session_row
            and (message_row == earlier.message_row or was_replaced)
        )

    def are_far_from(self, earlier: "Marks") -> bool:
        return self.message - earlier.message > STEP

    def a_step_back(self) -> "Marks":
        """Return marks to begin with, by which the sessions that were used last count as touched."""
        return self._replace(session=self.session - 1, message=self.message - STEP)

    def sessions_key(self) -> str:
        """Return a value that changes whenever a session is added or deleted."""
        return f"{self.session_count}-{zlib.crc32(ascii(self.session_row).encode()):08x}"


def read(db: sqlite3.Connection, schema: Schema, just_read: Marks | None = None) -> Marks:
    """Return the present marks. To count the sessions is slow, so that is taken from those just read."""
    usage = "(SELECT max(rowid) FROM session_model_usage)" if schema.has_usage_table() else "NULL"
    query = f"""SELECT
        ifnull((SELECT max(rowid) FROM sessions), 0),
        ifnull((SELECT max(rowid) FROM messages), 0),
        ifnull({usage}, 0)"""
    session, message, usage_row = db.execute(query).fetchone()
    rows = _rows_at(db, session, message)
    if just_read and (just_read.session, just_read.session_row) == (session, rows[0]):
        return Marks(session, message, usage_row, just_read.session_count, *rows)
    (count,) = db.execute("SELECT count(*) FROM sessions").fetchone()
    return Marks(session, message, usage_row, count, *rows)


def touched(db: sqlite3.Connection, schema: Schema, marks: Marks, marked_at: float, now: float) -> list[int]:
    """Return the row ids of the sessions that were begun or used after the marks, the latest first."""
    queries = [
        """SELECT s.rowid FROM messages m CROSS JOIN sessions s ON s.id = m.session_id
        WHERE m.rowid > :message ORDER BY m.rowid DESC""",
        "SELECT rowid FROM sessions WHERE rowid > :session ORDER BY rowid DESC",
    ]
    if schema.has_usage_table():  # a side call, such as for a title, writes no message
        queries.append(f"""
            SELECT s.rowid FROM session_model_usage u CROSS JOIN sessions s ON s.id = u.session_id
            WHERE u.rowid > :usage - {RECENT_USAGE_ROWS}
            AND (u.rowid > :usage OR u.last_seen BETWEEN :since AND :until)""")
    times = {"since": min(marked_at, now) - COMMIT_SECONDS, "until": now + COMMIT_SECONDS}
    arguments = marks._asdict() | times
    return list(dict.fromkeys(rowid for query in queries for (rowid,) in db.execute(query, arguments)))


def _rows_at(db: sqlite3.Connection, session: int, message: int) -> tuple[str, str]:
    query = """SELECT
        ifnull((SELECT quote(id) FROM sessions WHERE rowid = ?), ''),
        ifnull((SELECT quote(session_id) || quote(timestamp) FROM messages WHERE rowid = ?), '')"""
    session_row, message_row = db.execute(query, [session, message]).fetchone()
    return session_row, message_row
