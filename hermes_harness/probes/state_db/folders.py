"""Keeps the working folder of every session in the cache, for a search.

They are slow to read: no index has them, and each is stored in or behind a long system prompt.
"""

import json
import sqlite3
from typing import NamedTuple

from ... import cache
from ...base.environment import Environment
from . import high_water
from .lineage import FOUND_SOURCES
from .schema import Schema


class Folders(NamedTuple):
    marks: high_water.Marks
    rowids: dict[str, str]  # of each folder's sessions, with commas between


def read(env: Environment, db: sqlite3.Connection, path: str, schema: Schema) -> dict[str, list[str]]:
    """Return the row ids of each folder's sessions. Only those used since the last call are read."""
    entry = cache.Entry(env, Folders, path)
    stored = entry.get()
    marks = high_water.read(db, schema)
    query = f"""
        SELECT CAST(s.rowid AS TEXT), ifnull({schema.working_folder()}, '') FROM sessions s
        WHERE {FOUND_SOURCES}"""
    if stored and marks.follow(stored.marks, db):
        touched = json.dumps(high_water.touched(db, schema, stored.marks, env.now, env.now))
        current = dict(db.execute(f"{query} AND +s.rowid IN (SELECT value FROM json_each(?))", [touched]))
    else:
        stored = None
        current = dict(db.execute(query))
    folders = {
        folder: [rowid for rowid in rowids.split(",") if rowid not in current]
        for folder, rowids in (stored.rowids if stored else {}).items()
    }
    for rowid, folder in current.items():
        folders.setdefault(folder, []).append(rowid)
    if stored is None or marks.are_far_from(stored.marks):
        entry.put(Folders(marks, {folder: ",".join(rowids) for folder, rowids in folders.items() if rowids}))
    return folders
