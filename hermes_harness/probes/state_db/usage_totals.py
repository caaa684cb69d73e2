"""Adds up a database's spending, at a cost that does not grow with the history.

The few most recently used sessions are "open": they are read at every refresh. The others are summed in
blocks of neighbouring rows, and those sums are cached. A block is "due" when it has to be summed, which it is
again after one of its sessions is used.
"""

import sqlite3

from ... import cache
from ...base.environment import Environment
from ...base.tuples import NamedTuple
from .high_water import STEP, HighWaterMarks
from .schema import Schema
from .spending import Spend, Spending, merged

OPEN = 8  # sessions
BLOCK = 512  # rows
BLOCKS_A_REFRESH = 16
RECENT_USAGE_ROWS = 5000  # only these are checked for changes, since no index finds a changed row


class CachedTotals(NamedTuple):
    marks: HighWaterMarks
    usage_mark: int  # the last row of the usage table
    usage_seen_at: float  # its latest change
    open: list[int]  # row ids, the most recently used first
    blocks: dict[str, list[Spend]]  # without the open sessions
    due: list[int]


def total(
    env: Environment,
    db: sqlite3.Connection,
    path: str,
    schema: Schema,
    marks: HighWaterMarks,
    midnights: list[float],
) -> tuple[list[Spend], bool]:
    """Return the spending, and whether it is complete. A large history takes several refreshes."""
    updater = _TotalsUpdater(db, Spending(db, schema, midnights), midnights)
    entry = cache.Entry(env, CachedTotals, path, midnights, max_age=24 * 3600)
    totals = entry.get()
    if totals is None or not marks.follow(totals.marks, db):
        totals = entry.put(updater.starting_totals(marks, env.now))
    used = updater.used_since(totals)
    if totals.due or set(used) - set(totals.open) or marks.are_far_from(totals.marks):
        totals = updater.with_open_sessions(totals, used)
        totals = updater.with_marks(totals, marks, env.now)
        try:
            updater.sum_due_blocks(totals)
        finally:  # also at the database's deadline, so that the next refresh continues from here
            entry.put(totals)
    cached = [spend for block in totals.blocks.values() for spend in block]
    return cached + updater.spending.of(totals.open), not totals.due


class _TotalsUpdater:
    def __init__(self, db: sqlite3.Connection, spending: Spending, midnights: list[float]) -> None:
        self.spending = spending
        self._db = db
        self._window = {"start": midnights[0], "end": midnights[-1]}

    def with_marks(self, totals: CachedTotals, marks: HighWaterMarks, now: float) -> CachedTotals:
        """Return the totals with their marks moved to the database's present state."""
        if not self.spending.has_usage_table:
            return totals._replace(marks=marks)
        query = f"""
            SELECT ifnull(max(rowid), 0), ifnull(max(iif(last_seen <= ?, last_seen, 0)), 0)
            FROM (SELECT rowid, last_seen FROM session_model_usage
                ORDER BY rowid DESC LIMIT {RECENT_USAGE_ROWS})"""
        usage_mark, seen_at = self._db.execute(query, [now]).fetchone()
        return totals._replace(marks=marks, usage_mark=usage_mark, usage_seen_at=seen_at)

    def starting_totals(self, marks: HighWaterMarks, now: float) -> CachedTotals:
        """Return empty totals in which every block that was active during the days is due.

        This reads indexes, and no message.
        """
        active = "SELECT session_id FROM messages WHERE timestamp >= :start"
        if self.spending.has_usage_table:
            active += " UNION ALL SELECT session_id FROM session_model_usage WHERE last_seen >= :start"
        due = self._select_ints(f"""
            SELECT DISTINCT rowid / {BLOCK} FROM sessions WHERE id IN ({active})
            UNION ALL SELECT DISTINCT rowid / {BLOCK} FROM sessions WHERE started_at >= :start""")
        latest = self._begun_or_written(marks.session - OPEN, marks.message - STEP)
        totals = CachedTotals(
            marks=marks, usage_mark=0, usage_seen_at=0, open=latest[:OPEN], blocks={}, due=sorted(set(due))
        )
        return self.with_marks(totals, marks, now)

    def used_since(self, totals: CachedTotals) -> list[int]:
        """Return the row ids of the sessions that were used after the totals' marks."""
        used = self._begun_or_written(totals.marks.session, totals.marks.message)
        if self.spending.has_usage_table:  # a side call, such as for a title, writes no message
            query = f"""
                SELECT s.rowid FROM session_model_usage u CROSS JOIN sessions s ON s.id = u.session_id
                WHERE u.rowid > :mark - {RECENT_USAGE_ROWS}
                AND (u.rowid > :mark OR u.last_seen > :seen_at AND u.last_seen < :end)"""
            used += self._select_ints(query, mark=totals.usage_mark, seen_at=totals.usage_seen_at)
        return used

    def with_open_sessions(self, totals: CachedTotals, used: list[int]) -> CachedTotals:
        """Return the totals with the `used` sessions open, as far as there is room.

        A session that leaves a block makes that block due. One that is no longer open is added to its block.
        """
        opened = list(dict.fromkeys(used + totals.open))[:OPEN]
        due = set(totals.due)
        for rowid in set(used) - set(totals.open):
            if rowid <= totals.marks.session or rowid not in opened:
                due.add(rowid // BLOCK)
        blocks = {block: spends for block, spends in totals.blocks.items() if int(block) not in due}
        for rowid in set(totals.open) - set(opened):
            if rowid // BLOCK not in due:
                block = str(rowid // BLOCK)
                blocks[block] = merged(blocks.get(block, []) + self.spending.of([rowid]))
        return totals._replace(open=opened, blocks=blocks, due=sorted(due))

    def sum_due_blocks(self, totals: CachedTotals) -> None:
        """Sum the newest blocks that are due, changing `totals` in place."""
        query = """
            SELECT rowid FROM sessions s WHERE rowid >= :first AND rowid < :next
            AND (EXISTS (SELECT 1 FROM messages WHERE session_id = s.id AND timestamp >= :start)"""
        if self.spending.has_usage_table:
            query += """
            OR EXISTS (SELECT 1 FROM session_model_usage WHERE session_id = s.id AND last_seen >= :start)"""
        query += " OR started_at >= :start)"
        for block in reversed(totals.due[-BLOCKS_A_REFRESH:]):
            rowids = self._select_ints(query, first=block * BLOCK, next=(block + 1) * BLOCK)
            not_open = [rowid for rowid in rowids if rowid not in totals.open]
            totals.blocks[str(block)] = self.spending.of(not_open)
            totals.due.remove(block)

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
