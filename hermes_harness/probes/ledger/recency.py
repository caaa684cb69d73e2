"""Finds the most recently active conversations, at a cost that does not grow with the history.

Messages have no index on time alone, so finding an old session that was used today takes a look at every
session of the user's. That look is cached as a shortlist. Row ids only grow, so whatever has become active
since has a row above the marks at which the shortlist was made, or a later `last_activity_at`.
"""

import json
import sqlite3
from typing import NamedTuple

from ... import cache
from ...base import values
from ...base.environment import Environment
from .family import UNLISTED_SOURCES, Family, Row
from .schema import Schema

MAX_LISTED = 15
SPARE = 10  # so that archiving one does not take a new look at all
MAX_CONCEALED = 300  # kept on the shortlist, in case they are brought back
STEP = 200  # messages between two shortlists
CLOCK_STEP_SECONDS = 3600

_WANTED = f"s.source NOT IN {UNLISTED_SOURCES}"
# By way of the index, so that the rows of a hundred thousand cron runs are never read.
_EVERY_WANTED = f"""s.source IN (
    WITH RECURSIVE sources(name) AS (
        SELECT min(source) FROM sessions
        UNION ALL SELECT (SELECT min(source) FROM sessions WHERE source > name)
        FROM sources WHERE name NOTNULL)
    SELECT name FROM sources WHERE name NOT IN {UNLISTED_SOURCES})"""


class Shortlist(NamedTuple):
    ids: list[str]
    floor: float  # no conversation that is missing here was active after this
    made_at: float
    session_mark: int
    message_mark: int
    marked: str  # the rows at the marks, which tell a restored or rewritten database from a grown one


class _Walk(NamedTuple):
    chains: list[list[Row]]
    ids: list[str]
    floor: float


def latest(
    env: Environment, db: sqlite3.Connection, path: str, schema: Schema, family: Family
) -> list[list[Row]]:
    """The chains to list, the most recently active first."""
    entry = cache.Entry(env, Shortlist, path, max_age=24 * 3600)
    shortlist = entry.get()
    session_mark, message_mark = (_last_rowid(db, table) for table in ("sessions", "messages"))
    if shortlist and shortlist.marked == _marked(db, shortlist.session_mark, shortlist.message_mark):
        is_old = message_mark - shortlist.message_mark > STEP
        ranked = _rank(db, schema, _since(schema), shortlist._asdict() | {"ids": json.dumps(shortlist.ids)})
        walk = _walk(family, ranked, MAX_LISTED + SPARE * is_old, shortlist.floor)
        is_enough = len(walk.chains) >= MAX_LISTED or not shortlist.floor
        if is_enough and not is_old:
            return walk.chains
    else:
        is_enough = False
    if not is_enough:
        walk = _walk(family, _rank(db, schema, _EVERY_WANTED, {}), MAX_LISTED + SPARE, floor=0)
    marked = _marked(db, session_mark, message_mark)
    entry.put(
        Shortlist(
            ids=walk.ids,
            floor=walk.floor,
            made_at=env.now,
            session_mark=session_mark,
            message_mark=message_mark,
            marked=marked,
        )
    )
    return walk.chains[:MAX_LISTED]


def _since(schema: Schema) -> str:
    """The shortlist and what is newer. For a plain UNION, newer SQLite scans whole indexes to merge them."""
    selections = [
        "SELECT value FROM json_each(:ids)",
        "SELECT session_id FROM messages WHERE rowid > :message_mark",
        "SELECT id FROM sessions WHERE rowid > :session_mark",
    ]
    if schema.has_column("last_activity_at"):  # as Hermes's index spells it
        active = "COALESCE(last_activity_at, started_at)"
        selections.append(f"SELECT id FROM sessions WHERE {active} > :made_at - {CLOCK_STEP_SECONDS}")
    return f"s.id IN ({' UNION ALL '.join(selections)}) AND {_WANTED}"


def _rank(
    db: sqlite3.Connection, schema: Schema, condition: str, arguments: dict[str, object]
) -> sqlite3.Cursor:
    query = f"""
        SELECT s.rowid, {schema.last_active()} AS active_at FROM sessions s WHERE {condition}
        ORDER BY active_at DESC, s.rowid DESC"""
    return db.execute(query, arguments)


def _walk(family: Family, ranked: sqlite3.Cursor, wanted: int, floor: float) -> _Walk:
    """Down the ranking until it has given enough conversations, or can no longer be trusted."""
    chains: dict[str, list[Row]] = {}
    ids: list[str] = []
    concealed = 0
    for rowid, active_at in ranked:
        if active_at < floor:
            break
        if len(chains) == wanted:
            floor = active_at
            break
        row = family.by_rowid(rowid)
        chain = family.chain_of(row) if row else []
        if not row or not chain:
            continue
        if family.is_listed(chain):
            chains.setdefault(chain[0].id, chain)
        else:
            concealed += 1
        if chain[0].id in chains or concealed <= MAX_CONCEALED:
            ids.append(row.id)
    return _Walk(list(chains.values()), ids, floor)


def _last_rowid(db: sqlite3.Connection, table: str) -> int:
    return values.count(db.execute(f"SELECT max(rowid) FROM {table}").fetchone()[0]) or 0


def _marked(db: sqlite3.Connection, session_mark: int, message_mark: int) -> str:
    session = db.execute("SELECT id FROM sessions WHERE rowid = ?", [session_mark]).fetchone()
    message = db.execute("SELECT session_id FROM messages WHERE rowid = ?", [message_mark]).fetchone()
    return ascii([session, message])
