"""Finds the most recently active conversations, at a cost that does not grow with the history.

Messages have no index on time alone, so finding an old session that was used today means ranking every
session of the user's. The top of that ranking is cached as a shortlist. A session that became active later
has a row above the shortlist's high-water marks, or a later `last_activity_at`.
"""

import json
import sqlite3
from typing import NamedTuple

from ... import cache
from ...base.environment import Environment
from .high_water import TOUCHED, HighWaterMarks
from .lineage import LISTED_SOURCES, UNLISTED_SOURCES, Lineage, Row
from .schema import Schema

MAX_LISTED = 15
SPARE = 10  # extra conversations on the shortlist, so that archiving one needs no full ranking
MAX_CONCEALED = 300  # archived, hidden or empty sessions kept on the shortlist, in case they return
CLOCK_STEP_SECONDS = 3600


class Shortlist(NamedTuple):
    ids: list[str]
    floor: float  # no conversation that is missing here was active after this
    made_at: float
    marks: HighWaterMarks


class _Selection(NamedTuple):
    chains: list[list[Row]]
    ids: list[str]
    floor: float


def latest(
    env: Environment,
    db: sqlite3.Connection,
    path: str,
    schema: Schema,
    lineage: Lineage,
    marks: HighWaterMarks,
) -> list[list[Row]]:
    """Return the chains to list, the most recently active first."""
    entry = cache.Entry(env, Shortlist, path, max_age=24 * 3600)
    shortlist = entry.get()
    is_enough = False
    if shortlist and marks.follow(shortlist.marks, db):
        is_stale = marks.are_far_from(shortlist.marks)
        arguments = shortlist.marks._asdict() | {
            "ids": json.dumps(shortlist.ids),
            "made_at": shortlist.made_at,
        }
        ranked = _rank(db, schema, _shortlisted_or_newer(schema), arguments)
        selection = _take_listed(lineage, ranked, MAX_LISTED + SPARE * is_stale, shortlist.floor)
        is_enough = len(selection.chains) >= MAX_LISTED or not shortlist.floor
        if is_enough and not is_stale:
            return selection.chains
    if not is_enough:
        selection = _take_listed(lineage, _rank(db, schema, LISTED_SOURCES, {}), MAX_LISTED + SPARE, floor=0)
    entry.put(Shortlist(ids=selection.ids, floor=selection.floor, made_at=env.now, marks=marks))
    return selection.chains[:MAX_LISTED]


def _shortlisted_or_newer(schema: Schema) -> str:
    """Return the SQL condition for sessions that are on the shortlist or were active after it was made."""
    selections = ["SELECT value FROM json_each(:ids)", TOUCHED]
    if schema.has_column("last_activity_at"):
        active = "COALESCE(last_activity_at, started_at)"  # spelled as in Hermes's index, so that it is used
        selections.append(f"SELECT id FROM sessions WHERE {active} > :made_at - {CLOCK_STEP_SECONDS}")
    # With a plain UNION, newer SQLite scans whole indexes to merge the selections.
    return f"s.id IN ({' UNION ALL '.join(selections)}) AND s.source NOT IN {UNLISTED_SOURCES}"


def _rank(
    db: sqlite3.Connection, schema: Schema, condition: str, arguments: dict[str, object]
) -> sqlite3.Cursor:
    """Select (row id, time of last activity) for the matching sessions, the latest first."""
    query = f"""
        SELECT s.rowid, {schema.last_active()} AS active_at FROM sessions s WHERE {condition}
        ORDER BY active_at DESC, s.rowid DESC"""
    return db.execute(query, arguments)


def _take_listed(lineage: Lineage, ranked: sqlite3.Cursor, wanted: int, floor: float) -> _Selection:
    """Take up to `wanted` listed conversations from the top of the ranking.

    It stops at the time `floor`, below which a ranking of the shortlist may lack sessions.
    """
    chains: dict[str, list[Row]] = {}
    ids: list[str] = []
    concealed = 0
    for rowid, active_at in ranked:
        if active_at < floor:
            break
        if len(chains) == wanted:
            floor = active_at
            break
        if lineage.is_kanban_worker(rowid):
            continue
        row = lineage.by_rowid(rowid)
        chain = lineage.chain_of(row) if row else []
        if not row or not lineage.is_found(chain):
            continue
        if lineage.is_listed(chain):
            chains.setdefault(chain[0].id, chain)
        else:
            concealed += 1
        if chain[0].id in chains or concealed <= MAX_CONCEALED:
            ids.append(row.id)
    return _Selection(list(chains.values()), ids, floor)
