"""Records how far a database has grown, so that a cached result needs only the newer rows.

Row ids only grow, so every row added later has an id above the recorded marks.
"""

import sqlite3
import zlib
from typing import NamedTuple

STEP = 200  # new messages, after which a cached result is brought up to date and stored again

# Selects the ids of the sessions that were begun or used after the marks `:session` and `:message`.
TOUCHED = """
    SELECT session_id FROM messages WHERE rowid > :message
    UNION ALL SELECT id FROM sessions WHERE rowid > :session"""


class HighWaterMarks(NamedTuple):
    """The highest row ids of the tables `sessions` and `messages` at one moment."""

    session: int
    message: int
    session_count: int
    # The rows at the marks, which tell a restored or rewritten database from a grown one.
    session_row: str
    message_row: str

    def follow(self, earlier: "HighWaterMarks", db: sqlite3.Connection) -> bool:
        """Return whether the database has only grown since the `earlier` marks."""
        if self == earlier:
            return True
        session_row, message_row = _rows_at(db, earlier.session, earlier.message)
        (added,) = db.execute("SELECT count(*) FROM sessions WHERE rowid > ?", [earlier.session]).fetchone()
        # `/retry` may have replaced the marked message.
        was_replaced = not message_row and self.message > earlier.message
        return (
            self.session_count == earlier.session_count + added
            and session_row == earlier.session_row
            and (message_row == earlier.message_row or was_replaced)
        )

    def sessions_key(self) -> str:
        """Return a value that changes whenever a session is added or deleted."""
        return f"{self.session_count}-{zlib.crc32(ascii(self.session_row).encode()):08x}"

    def are_far_from(self, earlier: "HighWaterMarks") -> bool:
        return self.message - earlier.message > STEP


def read(db: sqlite3.Connection) -> HighWaterMarks:
    query = """SELECT
        ifnull((SELECT max(rowid) FROM sessions), 0),
        ifnull((SELECT max(rowid) FROM messages), 0),
        (SELECT count(*) FROM sessions)"""
    session, message, count = db.execute(query).fetchone()
    session_row, message_row = _rows_at(db, session, message)
    return HighWaterMarks(
        session=session,
        message=message,
        session_count=count,
        session_row=session_row,
        message_row=message_row,
    )


def _rows_at(db: sqlite3.Connection, session: int, message: int) -> tuple[str, str]:
    query = """SELECT
        ifnull((SELECT quote(id) FROM sessions WHERE rowid = ?), ''),
        ifnull((SELECT quote(session_id) || quote(timestamp) FROM messages WHERE rowid = ?), '')"""
    session_row, message_row = db.execute(query, [session, message]).fetchone()
    return session_row, message_row
