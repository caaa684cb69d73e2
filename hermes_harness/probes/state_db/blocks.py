"""Adds up a database's spending from cached blocks, at a cost that does not grow with the history.

Each of the user's sessions is a block of its own, since any may be resumed. Runs of jobs and subagents are
many, so neighbouring rows of theirs share a block. A block is named by its first row id, which is negative
for runs. It is never amended: when one of its sessions is touched, it is summed again.

The blocks of the sessions used last are "live". Each refresh sums them, and adds a summary of the others.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate
from typing import Any, NamedTuple

from ... import safe_io
from .lineage import FOUND_SOURCES, RUN_SOURCES, Lineage
from .schema import Schema
from .spending import BEFORE, FIRST_OF_MONTH, JOB, Cost, Spend, Spending, merged, summed

TOP = 5
BLOCK = 64  # rows
ROWS_A_REFRESH = 8192
LIVE = 8  # sessions. Hermes may store the cost of a call after its message.

_OTHERS = ""  # the owner, in the summary, of what no one asks about

Share = tuple[str, Spend]  # with its owner


class Sums(NamedTuple):
    """What is cached. The shares are JSON, since to check each cell's shape takes longer than a refresh."""

    touched: list[int] = []  # row ids, the latest first
    due: list[int] | None = None  # the blocks that are yet to be summed; None before the first refresh
    live: list[int] = []
    blocks: str = "{}"  # the shares of each of the others
    summary: str = "[]"  # the same shares, with most owners joined
    whole: list[str] = []  # the owners whose every session is summed, however old
    assumed_models: dict[str, str] = {}  # by row id; see SessionSpending

    def after(self, touched: list[int]) -> "Sums":
        return self._replace(touched=list(dict.fromkeys(touched + self.touched)))


class Totals(NamedTuple):
    spends: list[Spend]
    by_owner: dict[str, Cost]  # within the month, for the jobs and at least the costliest
    lifetimes: dict[str, Cost]
    is_complete: bool  # a large history takes several refreshes


class Summer:
    def __init__(
        self, db: sqlite3.Connection, schema: Schema, lineage: Lineage, midnights: list[float]
    ) -> None:
        self._db = db
        self._schema = schema
        self._lineage = lineage
        self._spending = Spending(db, schema, lineage, midnights)
        self._start = midnights[0]

    def total(self, sums: Sums, listed: list[str]) -> tuple[Sums, Totals]:
        """Return what to cache, and the totals with the lifetime cost of each of the `listed` owners."""
        if sums.due is None:
            sums = sums._replace(due=self._active_blocks())
        live = self._blocks_of(sums.touched[:LIVE])
        shares = [share for block in live for share in self._sum(block, models={})]
        owners = sorted({*listed, *(owner for owner, _ in shares)})
        changed = self._blocks_of(sums.touched + self._spending.with_other_models(sums.assumed_models))
        if sums.due or not (live == changed == sums.live and owners == sums.whole):
            sums = self._caught_up(sums, live, changed, owners)
        shares += _loaded(json.loads(sums.summary))
        lifetimes = _costs(shares, since=BEFORE)
        totals = Totals(
            spends=merged(spend for _, spend in shares if spend.day != BEFORE),
            by_owner=_costs(shares, since=FIRST_OF_MONTH),
            lifetimes={owner: lifetimes.get(owner, Cost()) for owner in listed if owner in sums.whole},
            is_complete=not sums.due,
        )
        return sums._replace(touched=sums.touched[:LIVE]), totals

    def _caught_up(self, sums: Sums, live: list[int], changed: list[int], owners: list[str]) -> Sums:
        """Sum the changed blocks, those that the owners lack, and the newest of those that are due."""
        blocks = {int(block): _loaded(shares) for block, shares in json.loads(sums.blocks).items()}
        for block in changed:
            blocks.pop(block, None)
        models = dict(sums.assumed_models)
        new_owners = [owner for owner in owners if owner not in sums.whole]
        family = [rowid for owner in new_owners for rowid in self._lineage.descendants(owner)]

        def missing(wanted: list[int]) -> list[int]:
            return [block for block in dict.fromkeys(wanted) if block not in blocks and block not in live]

        urgent = changed + self._blocks_of(family)
        due = missing(sums.due or [])
        with safe_io.time_permitting():
            for block in missing(urgent + _first_portion(due)):
                blocks[block] = self._sum(block, models)
        return sums._replace(
            due=missing(urgent + due),
            live=live,
            blocks=json.dumps(blocks),
            summary=json.dumps(_summary([share for shares in blocks.values() for share in shares], owners)),
            whole=[] if missing(urgent) else owners,
            assumed_models=models,
        )

    def _sum(self, block: int, models: dict[str, str]) -> list[Share]:
        """Return a block's shares, and note in `models` what they assume."""
        query = f"SELECT rowid FROM sessions WHERE rowid BETWEEN ? AND ? AND +source IN {RUN_SOURCES}"
        sessions = self._spending.of(
            self._select(query, -block, -block + BLOCK - 1) if block < 0 else [block]
        )
        models.pop(str(block), None)
        if block >= 0 and sessions and sessions[0].assumed_model is not None:
            models[str(block)] = sessions[0].assumed_model
        return _joined((session.owner, spend) for session in sessions for spend in session.spends)

    def _blocks_of(self, rowids: list[int]) -> list[int]:
        query = f"""
            SELECT DISTINCT iif(source IN {RUN_SOURCES}, {_block_of_run("rowid")}, rowid) FROM sessions
            WHERE rowid IN (SELECT value FROM json_each(?))"""
        return sorted(self._select(query, json.dumps(rowids)))

    def _active_blocks(self) -> list[int]:
        """Return the blocks that were active during the days, the newest first. It reads only indexes."""
        used = "SELECT session_id FROM messages WHERE timestamp >= :start"
        if self._schema.has_usage_table():
            used += " UNION ALL SELECT session_id FROM session_model_usage WHERE last_seen >= :start"
        own = f"SELECT rowid FROM sessions s WHERE {FOUND_SOURCES}"
        query = f"""
            SELECT DISTINCT iif(active IN ({own}), active, {_block_of_run("active")})
            FROM (SELECT rowid AS active FROM sessions WHERE id IN ({used})
                UNION ALL SELECT rowid FROM sessions WHERE started_at >= :start)"""
        blocks = [block for (block,) in self._db.execute(query, {"start": self._start})]
        return sorted(blocks, key=abs, reverse=True)

    def _select(self, query: str, *arguments: object) -> list[int]:
        return [value for (value,) in self._db.execute(query, arguments)]


def costliest(by_owner: dict[str, Cost]) -> list[str]:
    return sorted(by_owner, key=lambda owner: (by_owner[owner].rank(), owner))[:TOP]


def _summary(shares: list[Share], owners: list[str]) -> list[Share]:
    named = {*owners, *costliest(_costs(shares, since=FIRST_OF_MONTH))}
    return _joined(
        (owner if owner in named or owner.startswith(JOB) else _OTHERS, spend) for owner, spend in shares
    )


def _costs(shares: list[Share], since: int) -> dict[str, Cost]:
    wanted = _by_owner((owner, spend) for owner, spend in shares if owner != _OTHERS and spend.day >= since)
    return {owner: summed(spends) for owner, spends in wanted.items()}


def _joined(shares: Iterable[Share]) -> list[Share]:
    """Return the shares added up to one for each owner, day and model."""
    return [(owner, spend) for owner, spends in _by_owner(shares).items() for spend in merged(spends)]


def _by_owner(shares: Iterable[Share]) -> dict[str, list[Spend]]:
    groups = defaultdict(list)
    for owner, spend in shares:
        groups[owner].append(spend)
    return groups


def _loaded(shares: list[Any]) -> list[Share]:
    return [(owner, Spend(*cells)) for owner, cells in shares]


def _first_portion(due: list[int]) -> list[int]:
    sizes = accumulate(BLOCK if block < 0 else 1 for block in due)
    return [block for block, rows in zip(due, sizes, strict=True) if rows <= ROWS_A_REFRESH]


def _block_of_run(rowid: str) -> str:
    """Return SQL for the name of a run's block."""
    return f"-(({rowid} - 1) / {BLOCK} * {BLOCK} + 1)"
