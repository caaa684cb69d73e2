"""Counts the user's conversations, archived ones too.

Each session is looked at once, and the count cached.
"""

import sqlite3

from ... import cache
from ...base.environment import Environment
from ...base.tuples import NamedTuple
from .high_water import HighWaterMarks
from .lineage import FOUND_SOURCES, Lineage
from .schema import Schema

CHILDREN_A_REFRESH = 2000  # sessions with a parent, which take a closer look


class CachedCount(NamedTuple):
    marks: HighWaterMarks
    reached: int  # a row id
    conversations: int


def count(
    env: Environment,
    db: sqlite3.Connection,
    path: str,
    schema: Schema,
    lineage: Lineage,
    marks: HighWaterMarks,
) -> int | None:
    """None until every session has been reached."""
    entry = cache.Entry(env, CachedCount, path, max_age=24 * 3600)
    cached = entry.get()
    if cached is None or not marks.follow(cached.marks, db):
        cached = CachedCount(marks=marks, reached=0, conversations=0)
    if cached.reached == marks.session:
        return cached.conversations

    query = f"""
        SELECT s.rowid, {schema.column("parent_session_id")} ISNULL FROM sessions s
        WHERE s.rowid IN (SELECT rowid FROM sessions s WHERE {FOUND_SOURCES} AND s.rowid > ?)
        ORDER BY s.rowid"""
    conversations = cached.conversations
    children = 0
    for rowid, is_root in db.execute(query, [cached.reached]):
        children += not is_root
        if children > CHILDREN_A_REFRESH:
            entry.put(CachedCount(marks=marks, reached=rowid - 1, conversations=conversations))
            return None
        conversations += is_root or lineage.begins_conversation(rowid)
    return entry.put(
        CachedCount(marks=marks, reached=marks.session, conversations=conversations)
    ).conversations
