"""Keeps what would take a look at every session: the latest conversations, and their number.

One cache holds both. A refresh brings it up to date from the sessions that were touched since its
marks. It is made anew after a deletion, and each day for the edits that leave no trace.
"""

import json
import sqlite3
from typing import NamedTuple

from ... import cache
from ...base.environment import Environment
from . import high_water
from .lineage import FOUND_SOURCES, LISTED_SOURCES, UNLISTED_SOURCES, Lineage, Row
from .listing import listed_chains
from .schema import Schema

MAX_LISTED = 15
MAX_CONCEALED = 300  # archived, hidden or empty sessions kept on the shortlist, in case they return
CLOCK_STEP_SECONDS = 3600
CHILDREN_A_REFRESH = 2000  # to count: sessions with a parent, each of which takes several queries
FIRST_PROMPT_SECONDS = 3600  # how long after a session's start its first message may still be stored


class CachedHistory(NamedTuple):
    marks: high_water.Marks
    marked_at: float
    shortlist: list[int] = []  # the row ids at the top of the ranking by last activity
    floor: float | None = None  # no conversation that the shortlist lacks was active after this
    counted_to: int = 0  # a row id
    conversations: int = 0  # up to that row


class History:
    """One database's cache, for one refresh."""

    def __init__(self, env: Environment, db: sqlite3.Connection, path: str, schema: Schema) -> None:
        self._db = db
        self._schema = schema
        self._now = env.now
        self._entry = cache.Entry(env, CachedHistory, path, max_age=24 * 3600)
        self._stored = self._entry.get()
        self.marks = high_water.read(db, schema)
        if self._stored and not self.marks.follow(self._stored.marks, db):
            self._stored = None
        cached = self._stored or CachedHistory(self.marks.a_step_back(), env.now)
        self._touched = high_water.touched(db, schema, cached.marks, cached.marked_at, env.now)
        self._cached = cached._replace(marks=self.marks)

    def store(self) -> None:
        """Store what was done, so that the next refresh continues from here. Call `latest` first."""
        stored = self._stored
        if stored and self._cached._replace(marks=stored.marks) == stored:
            is_far_behind = self.marks.are_far_from(stored.marks) or len(self._touched) > MAX_LISTED
            if not is_far_behind:  # to catch up again costs less than a write
                return
        self._entry.put(self._cached._replace(marked_at=self._now))

    def latest(self, lineage: Lineage) -> list[list[Row]]:
        """Return the chains to list: the most recently active, and then those that the user has pinned."""
        chains = {chain[0].id: chain for chain in self._most_recent(lineage)}
        if self._schema.has_column("pinned"):  # to pin leaves no trace by which a cache could follow it
            pinned = self._db.execute(f"SELECT id FROM sessions s WHERE {LISTED_SOURCES} AND s.pinned")
            chains |= {chain[0].id: chain for chain in listed_chains(lineage, [each for (each,) in pinned])}
        return list(chains.values())

    def count(self, lineage: Lineage) -> int | None:
        """Return the number of conversations, archived ones too, or None until all are counted."""
        # `started_at` is tested last, since it is stored behind the long system prompt.
        query = f"""
            SELECT s.rowid, {self._schema.column("parent_session_id")} ISNULL,
                {self._schema.is_kanban_worker()},
                iif(NOT EXISTS (SELECT 1 FROM messages WHERE session_id = s.id)
                    AND abs(s.started_at - ?) < {FIRST_PROMPT_SECONDS}, 1, 0)
            FROM sessions s WHERE s.rowid IN (
                SELECT rowid FROM sessions s WHERE {FOUND_SOURCES} AND s.rowid > ?)
            ORDER BY s.rowid"""
        rows = self._db.execute(query, [self._now, self._cached.counted_to])
        conversations = self._cached.conversations
        children = 0
        is_final = True
        for rowid, is_root, is_worker, awaits_prompt in rows:
            children += not is_root
            if children > CHILDREN_A_REFRESH:
                return None
            conversations += not is_worker if is_root else lineage.begins_conversation(rowid)
            # The first prompt may show a session to be a kanban worker, so the count is kept only up to it.
            is_final = is_final and not (is_root and awaits_prompt)
            if is_final:
                self._cached = self._cached._replace(counted_to=rowid, conversations=conversations)
        return conversations

    def _most_recent(self, lineage: Lineage) -> list[list[Row]]:
        """Return the latest chains, the most recently active first.

        Messages have no index on time alone, so without a shortlist every session of the user's is ranked.
        """
        if self._cached.floor is not None:
            chains = self._take_listed(lineage, self._shortlisted_or_newer(), self._cached.floor)
            if len(chains) == MAX_LISTED or not self._cached.floor:
                return chains
        return self._take_listed(lineage, LISTED_SOURCES, floor=0)

    def _shortlisted_or_newer(self) -> str:
        """Return the SQL condition for sessions that are on the shortlist or were active since."""
        rowids = "SELECT value FROM json_each(:rowids)"
        if self._schema.has_column("last_activity_at"):
            # Spelled as in Hermes's index, so that it is used. A plain UNION would scan whole indexes.
            active = "COALESCE(last_activity_at, started_at)"
            rowids += f" UNION ALL SELECT rowid FROM sessions WHERE {active} > :since"
        return f"s.rowid IN ({rowids}) AND s.source NOT IN {UNLISTED_SOURCES}"

    def _take_listed(self, lineage: Lineage, condition: str, floor: float) -> list[list[Row]]:
        """Rank the sessions that meet the condition, and make the top of that the shortlist.

        It stops at the time `floor`, below which the ranking may lack sessions.
        """
        query = f"""
            SELECT s.rowid, {self._schema.last_active()} AS active_at FROM sessions s WHERE {condition}
            ORDER BY active_at DESC, s.rowid DESC"""
        arguments = {
            "rowids": json.dumps(self._cached.shortlist + self._touched),
            "since": self._cached.marked_at - CLOCK_STEP_SECONDS,
        }
        chains: dict[str, list[Row]] = {}
        shortlist = []
        concealed = 0
        for rowid, active_at in self._db.execute(query, arguments):
            if active_at < floor or len(chains) == MAX_LISTED:
                floor = max(floor, active_at)
                break
            row = None if lineage.is_kanban_worker(rowid) else lineage.by_rowid(rowid)
            chain = lineage.chain_of(row) if row else []
            if not lineage.is_found(chain):
                continue
            if lineage.is_listed(chain):
                chains.setdefault(chain[0].id, chain)
            else:
                concealed += 1
            if chain[0].id in chains or concealed <= MAX_CONCEALED:
                shortlist.append(rowid)
        self._cached = self._cached._replace(shortlist=sorted(shortlist), floor=floor)
        return list(chains.values())
