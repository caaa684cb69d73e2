"""Counts the user's conversations, archived ones too.

The count is cached, and a refresh examines only the sessions that are new.
"""

import json
import sqlite3
from typing import NamedTuple

from ... import cache
from ...base.environment import Environment
from .high_water import HighWaterMarks
from .lineage import FOUND_SOURCES, Lineage
from .schema import Schema

CHILDREN_A_REFRESH = 2000  # sessions with a parent, each of which takes several queries
FIRST_PROMPT_SECONDS = 3600  # how long after a session's start its first message may still be stored


class CachedCount(NamedTuple):
    marks: HighWaterMarks
    reached: int  # the row id up to which sessions have been examined
    conversations: int  # without the undecided ones
    # The row ids of new sessions with no message yet. The first prompt may show one to be a kanban worker.
    undecided: list[int]


def count(
    env: Environment,
    db: sqlite3.Connection,
    path: str,
    schema: Schema,
    lineage: Lineage,
    marks: HighWaterMarks,
) -> int | None:
    """Return the number of conversations, or None until every session has been examined."""
    entry = cache.Entry(env, CachedCount, path, max_age=24 * 3600)
    cached = entry.get()
    if cached is None or not marks.follow(cached.marks, db):
        cached = CachedCount(marks=marks, reached=0, conversations=0, undecided=[])
    if cached.reached == marks.session and not cached.undecided:
        return cached.conversations

    reached, conversations, undecided = cached.reached, cached.conversations, set(cached.undecided)
    children = 0
    try:
        for rowid, is_root, is_worker, is_undecided in _sessions_to_examine(db, schema, cached, env.now):
            children += not is_root
            if children > CHILDREN_A_REFRESH:
                return None
            if is_root and is_undecided:
                undecided.add(rowid)
            else:
                conversations += not is_worker if is_root else lineage.begins_conversation(rowid)
                undecided.discard(rowid)
            reached = max(reached, rowid)
        reached = marks.session
    finally:  # also at the database's deadline, so that the next refresh continues from here
        progress = CachedCount(cached.marks, reached, conversations, sorted(undecided))
        if progress != cached:
            entry.put(progress._replace(marks=marks))
    return conversations + len(undecided)


def _sessions_to_examine(
    db: sqlite3.Connection, schema: Schema, cached: CachedCount, now: float
) -> sqlite3.Cursor:
    """Select (row id, has no parent, is a worker, is undecided) for each new or undecided session."""
    # `started_at` is tested last, since it is stored behind the long system prompt.
    query = f"""
        SELECT s.rowid, {schema.column("parent_session_id")} ISNULL, {schema.is_kanban_worker()},
            iif(NOT EXISTS (SELECT 1 FROM messages WHERE session_id = s.id)
                AND abs(s.started_at - :now) < {FIRST_PROMPT_SECONDS}, 1, 0)
        FROM sessions s WHERE s.rowid IN (
            SELECT rowid FROM sessions s WHERE {FOUND_SOURCES} AND s.rowid > :reached
            UNION ALL SELECT value FROM json_each(:undecided))
        ORDER BY s.rowid"""
    return db.execute(
        query, {"now": now, "reached": cached.reached, "undecided": json.dumps(cached.undecided)}
    )
