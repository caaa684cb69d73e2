"""Adds up a database's spending, at a cost that does not grow with the history.

The few most recently used sessions are "open": they are read at every refresh. The others are summed in
`blocks.py`, and those sums are cached. A block is "due" when it has to be summed, which it is again after one
of its sessions is used.
"""

import json
import sqlite3
import zlib
from typing import NamedTuple

from ... import cache, safe_io
from ...base.environment import Environment
from . import blocks
from .blocks import Block, Summary
from .high_water import STEP, HighWaterMarks
from .lineage import FOUND_SOURCES, UNATTENDED
from .owners import Owners
from .spending import FIRST_OF_MONTH, Cost, SessionSpending, Spend, Spending, summed

OPEN = 8  # sessions
BLOCK = 512  # rows
BLOCKS_A_REFRESH = 16  # or as many rows of the user's own
RECENT_USAGE_ROWS = 5000  # only these are checked for changes, since no index finds a changed row

_RUN_SOURCES = (*UNATTENDED, "subagent")  # all but FOUND_SOURCES
_RUNS = "runs-"  # begins the key of a block of runs. The key of a user's session is its row id.


class Totals(NamedTuple):
    spends: list[Spend]
    by_owner: dict[str, Cost]  # within the month, for the jobs and at least the costliest
    lifetimes: dict[str, Cost]  # of the owners that were asked for
    is_complete: bool  # a large history takes several refreshes
    is_begun_anew: bool = False


class CachedTotals(NamedTuple):
    marks: HighWaterMarks
    usage_mark: int  # the last row of the usage table
    usage_seen_at: float  # its latest change
    open: list[int]  # row ids, the most recently used first
    due: list[str]
    # These are without the open sessions.
    blocks: str
    checksum: int  # of `blocks`, whose shape the cache cannot check
    summary: Summary
    lifetimes: dict[str, Cost]


class Summer:
    """Brings one database's cached totals up to date."""

    def __init__(
        self, db: sqlite3.Connection, spending: Spending, owners: Owners, midnights: list[float]
    ) -> None:
        self._db = db
        self._spending = spending
        self._owners = owners
        self._midnights = midnights
        self._window = {"start": midnights[0], "end": midnights[-1]}

    def total(self, env: Environment, path: str, marks: HighWaterMarks, listed: list[str]) -> Totals:
        """Return the totals, with the lifetime cost of each of the `listed` owners."""
        entry = cache.Entry(env, CachedTotals, path, self._midnights, max_age=24 * 3600)
        cached = stored = entry.get()
        is_sound = cached is not None and cached.checksum == _checksum(cached.blocks)
        is_begun_anew = not (cached and is_sound and marks.follow(cached.marks, self._db))
        if cached is None or is_begun_anew:
            cached = self._with_marks(self._starting(marks), marks, env.now)
        try:
            used = self._used_since(cached)
            if cached.due or set(used) - set(cached.open) or marks.are_far_from(cached.marks):
                cached = self._with_marks(self._with_open_sessions(cached, used), marks, env.now)
            cached = self._with_lifetimes(cached, listed)
            if cached.due:
                cached = self._with_due_blocks(cached)
        finally:  # also at the database's deadline, so that the next refresh continues from here
            if cached != stored:
                entry.put(cached)
        return self._with_what_is_open(cached)._replace(is_begun_anew=is_begun_anew)

    def _with_what_is_open(self, cached: CachedTotals) -> Totals:
        sessions = self._spending.of(cached.open)
        closed = Block(cached.summary.spends, cached.summary.by_owner, {})
        whole = blocks.joined([closed, self._block_of(sessions)])
        lifetimes = self._plus_lifetimes(cached.lifetimes, sessions)
        return Totals(whole.spends, whole.by_owner, lifetimes, is_complete=not cached.due)

    def _starting(self, marks: HighWaterMarks) -> CachedTotals:
        """Return empty totals in which every block that was active during the days is due.

        This reads indexes, and no message.
        """
        used = "SELECT session_id FROM messages WHERE timestamp >= :start"
        if self._spending.has_usage_table:
            used += " UNION ALL SELECT session_id FROM session_model_usage WHERE last_seen >= :start"
        active = self._select_ints(f"""
            SELECT rowid FROM sessions WHERE id IN ({used})
            UNION ALL SELECT rowid FROM sessions WHERE started_at >= :start""")
        own = set(self._select_ints(f"SELECT rowid FROM sessions s WHERE {FOUND_SOURCES}"))
        due = dict.fromkeys(_key(rowid, is_own=rowid in own) for rowid in sorted(active))
        latest = self._begun_or_written(marks.session - OPEN, marks.message - STEP)
        empty = blocks.packed({})
        return CachedTotals(
            marks, 0, 0, latest[:OPEN], list(due), empty, _checksum(empty), Summary([], {}, "{}"), {}
        )

    def _with_marks(self, cached: CachedTotals, marks: HighWaterMarks, now: float) -> CachedTotals:
        """Return the totals with their marks moved to the database's present state."""
        if not self._spending.has_usage_table:
            return cached._replace(marks=marks)
        query = f"""
            SELECT ifnull(max(rowid), 0), ifnull(max(iif(last_seen <= ?, last_seen, 0)), 0)
            FROM (SELECT rowid, last_seen FROM session_model_usage
                ORDER BY rowid DESC LIMIT {RECENT_USAGE_ROWS})"""
        usage_mark, seen_at = self._db.execute(query, [now]).fetchone()
        return cached._replace(marks=marks, usage_mark=usage_mark, usage_seen_at=seen_at)

    def _used_since(self, cached: CachedTotals) -> list[int]:
        """Return the row ids of the sessions that were used after the marks, or given another model."""
        used = self._begun_or_written(cached.marks.session, cached.marks.message)
        if self._spending.has_usage_table:  # a side call, such as for a title, writes no message
            query = f"""
                SELECT s.rowid FROM session_model_usage u CROSS JOIN sessions s ON s.id = u.session_id
                WHERE u.rowid > :mark - {RECENT_USAGE_ROWS}
                AND (u.rowid > :mark OR u.last_seen > :seen_at AND u.last_seen < :end)"""
            used += self._select_ints(query, mark=cached.usage_mark, seen_at=cached.usage_seen_at)
        return used + self._spending.with_other_models(cached.summary.assumed_models)

    def _with_open_sessions(self, cached: CachedTotals, used: list[int]) -> CachedTotals:
        """Return the totals with the `used` sessions open, as far as there is room.

        A session that leaves a block makes that block due. One that is no longer open is added to its block.
        """
        opened = list(dict.fromkeys(used + cached.open))[:OPEN]
        changed = [
            rowid
            for rowid in set(used) - set(cached.open)
            if rowid <= cached.marks.session or rowid not in opened
        ]
        due = list(dict.fromkeys([*cached.due, *self._keys(changed).values()]))
        sums = {key: block for key, block in blocks.unpacked(cached.blocks).items() if key not in due}
        closed = self._spending.of([rowid for rowid in cached.open if rowid not in opened])
        keys = self._keys([session.rowid for session in closed])
        for session in closed:
            if (key := keys[session.rowid]) not in due:
                earlier = [sums[key]] if key in sums else []
                sums[key] = blocks.joined([*earlier, self._block_of([session], is_own=key.isdecimal())])
        lifetimes = {}
        if len(changed) < BLOCK:  # else it is quicker to add them up anew than to ask whose these are
            stale = self._owners_of(changed)
            lifetimes = {owner: cost for owner, cost in cached.lifetimes.items() if owner not in stale}
        moved = cached._replace(open=opened, due=due, lifetimes=self._plus_lifetimes(lifetimes, closed))
        return _with_blocks(moved, sums, self._owners_of(opened))

    def _with_lifetimes(self, cached: CachedTotals, listed: list[str]) -> CachedTotals:
        lifetimes = {
            owner: cached.lifetimes.get(owner)
            or self._owners.lifetime(owner, self._spending, without=cached.open)
            for owner in listed
        }
        return cached._replace(lifetimes=lifetimes)

    def _with_due_blocks(self, cached: CachedTotals) -> CachedTotals:
        """Return the totals with the newest due blocks summed, as many as one refresh has time for."""
        sums = blocks.unpacked(cached.blocks)
        due = list(cached.due)
        open_owners = self._owners_of(cached.open)  # now, since no query may follow the deadline
        rows_left = BLOCKS_A_REFRESH * BLOCK
        with safe_io.time_permitting():
            while due and rows_left > 0:
                key = due[-1]
                rowids = [rowid for rowid in self._rowids_of(key) if rowid not in cached.open]
                sums[key] = self._block_of(self._spending.of(rowids), is_own=key.isdecimal())
                rows_left -= 1 if key.isdecimal() else BLOCK
                due.pop()
        return _with_blocks(cached._replace(due=due), sums, open_owners)

    def _owners_of(self, rowids: list[int]) -> set[str]:
        return {self._owners.of(session) for session in self._spending.of(rowids)}

    def _block_of(self, sessions: list[SessionSpending], *, is_own: bool = False) -> Block:
        parts = []
        for session in sessions:
            in_month = summed(spend for spend in session.days if spend.day >= FIRST_OF_MONTH)
            is_assumed = is_own and session.days and session.assumed_model is not None
            models = {str(session.rowid): session.assumed_model or ""} if is_assumed else {}
            parts.append(Block(session.days, {self._owners.of(session): in_month}, models))
        return blocks.joined(parts)

    def _plus_lifetimes(self, lifetimes: dict[str, Cost], sessions: list[SessionSpending]) -> dict[str, Cost]:
        added = dict(lifetimes)
        for session in sessions:
            if (owner := self._owners.of(session)) in added:
                added[owner] = summed([added[owner], session.lifetime])
        return added

    def _keys(self, rowids: list[int]) -> dict[int, str]:
        """Return the key of each session's block."""
        query = f"""
            SELECT rowid, source NOT IN {_RUN_SOURCES} FROM sessions
            WHERE rowid IN (SELECT value FROM json_each(?))"""
        return {
            rowid: _key(rowid, is_own=is_own)
            for rowid, is_own in self._db.execute(query, [json.dumps(rowids)])
        }

    def _rowids_of(self, key: str) -> list[int]:
        """Return the sessions of a block that were active during the days."""
        if key.isdecimal():
            return [int(key)]
        query = f"""
            SELECT rowid FROM sessions s WHERE rowid >= :first AND rowid < :next AND +source IN {_RUN_SOURCES}
            AND (EXISTS (SELECT 1 FROM messages WHERE session_id = s.id AND timestamp >= :start)"""
        if self._spending.has_usage_table:
            query += """
            OR EXISTS (SELECT 1 FROM session_model_usage WHERE session_id = s.id AND last_seen >= :start)"""
        first = int(key.removeprefix(_RUNS)) * BLOCK
        return self._select_ints(f"{query} OR started_at >= :start)", first=first, next=first + BLOCK)

    def _begun_or_written(self, session_mark: int, message_mark: int) -> list[int]:
        """Return the row ids of the sessions begun or written to after the marks, the latest first."""
        query = """
            SELECT s.rowid FROM messages m CROSS JOIN sessions s ON s.id = m.session_id
            WHERE m.rowid > :mark ORDER BY m.rowid DESC"""
        written = self._select_ints(query, mark=message_mark)
        begun = self._select_ints(
            "SELECT rowid FROM sessions WHERE rowid > :mark ORDER BY rowid DESC", mark=session_mark
        )
        return list(dict.fromkeys(written + begun))

    def _select_ints(self, query: str, **arguments: float) -> list[int]:
        return [value for (value,) in self._db.execute(query, self._window | arguments)]


def _with_blocks(cached: CachedTotals, sums: dict[str, Block], open_owners: set[str]) -> CachedTotals:
    packed = blocks.packed(sums)
    summary = blocks.summary(sums.values(), open_owners)
    return cached._replace(blocks=packed, checksum=_checksum(packed), summary=summary)


def _key(rowid: int, *, is_own: bool) -> str:
    return str(rowid) if is_own else f"{_RUNS}{rowid // BLOCK}"


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))
