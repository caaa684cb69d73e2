"""Counts the user's conversations, archived ones too.

Each session is looked at once, and the count cached.
"""

import sqlite3

from ... import cache
from ...base.environment import Environment
from ...base.tuples import NamedTuple
from .family import FOUND_SOURCES, Family
from .marks import Marks
from .schema import Schema

CHILDREN_A_REFRESH = 2000  # sessions with a parent, which take a closer look


class Census(NamedTuple):
    marks: Marks
    reached: int  # a row id
    conversations: int


def count(
    env: Environment, db: sqlite3.Connection, path: str, schema: Schema, family: Family, marks: Marks
) -> int | None:
    """None until every session has been reached."""
    entry = cache.Entry(env, Census, path, max_age=24 * 3600)
    census = entry.get()
    if census is None or not marks.follow(census.marks, db):
        census = Census(marks=marks, reached=0, conversations=0)
    if census.reached == marks.session:
        return census.conversations

    query = f"""
        SELECT s.rowid, {schema.column("parent_session_id")} ISNULL FROM sessions s
        WHERE s.rowid IN (SELECT rowid FROM sessions s WHERE {FOUND_SOURCES} AND s.rowid > ?)
        ORDER BY s.rowid"""
    conversations = census.conversations
    children = 0
    for rowid, is_root in db.execute(query, [census.reached]):
        children += not is_root
        if children > CHILDREN_A_REFRESH:
            entry.put(Census(marks=marks, reached=rowid - 1, conversations=conversations))
            return None
        conversations += is_root or family.begins_conversation(rowid)
    return entry.put(Census(marks=marks, reached=marks.session, conversations=conversations)).conversations
