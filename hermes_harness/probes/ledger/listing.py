"""Picks the sessions that a user would call their conversations."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from ...base import values
from .schema import LAST_MESSAGE, Schema

MAX_LISTED = 15
MAX_LINKS = 500

_UNLISTED_SOURCES = ("cron", "subagent", "tool")


class Row(NamedTuple):
    id: str
    parent: str | None
    source: str | None
    title: str | None
    model: str | None
    cwd: str | None
    end_reason: str | None
    started_at: object
    ended_at: object
    last_message_at: object
    last_activity_at: object
    message_count: object
    tokens: int
    concealed: bool
    forked: bool
    delegated: bool


class Conversation(NamedTuple):
    """A session, or the newest link of a chain that compression made of one."""

    ids: list[str]  # newest link first
    title: str = ""
    source: str = ""
    model: str = ""
    cwd: str = ""
    started_at: float | None = None
    last_active_at: float | None = None
    ended_at: float | None = None
    tokens: int | None = None


def conversations(
    db: sqlite3.Connection, schema: Schema, ranking: Iterable[int], keep: Iterable[str]
) -> tuple[list[Conversation], set[str]]:
    """The most recently active ones and those with a session in `keep`; then the unlisted ones of `keep`."""
    family = _Family(db, schema)
    found: dict[str, Conversation] = {}
    for rowid in ranking:
        if len(found) == MAX_LISTED:
            break
        if chain := family.listed_chain(family.find("s.rowid = ?", rowid)):
            used = len(chain) > 1 or chain[0].last_message_at or chain[0].message_count
            if used:
                found[chain[0].id] = _conversation(chain)
    unlisted = set()
    for row in filter(None, (family.find("s.id = ?", session) for session in keep)):
        if chain := family.listed_chain(row):
            found[chain[0].id] = _conversation(chain)
        else:
            unlisted.add(row.id)
    return list(found.values()), unlisted


def _conversation(chain: list[Row]) -> Conversation:
    row = chain[0]
    times = map(values.epoch, (row.last_message_at or row.started_at, row.last_activity_at))
    return Conversation(
        ids=[values.text(link.id) for link in chain],
        title=next(filter(None, (values.text(link.title) for link in chain)), ""),
        source=values.text(row.source),
        model=values.text(row.model),
        cwd=values.text(row.cwd),
        started_at=values.epoch(chain[-1].started_at),
        last_active_at=max(filter(None, times), default=None),
        ended_at=values.epoch(row.ended_at),
        tokens=row.tokens,
    )


class _Family:
    """A child session continues its parent after a compression, branches from it, or is its subagent."""

    def __init__(self, db: sqlite3.Connection, schema: Schema) -> None:
        self._db = db
        self._chains: dict[str, list[Row]] = {}
        self._parent = schema.column("parent_session_id")
        forked = schema.marked("_branched_from", "_reset_from")
        delegated = f"({schema.marked('_delegate_from')} OR {schema.column('source')} IS 'subagent')"
        self._unmarked = f"NOT {forked} AND NOT {delegated}"
        self._columns = {
            "id": schema.text("id"),
            "parent": schema.text("parent_session_id"),
            "source": schema.text("source"),
            "title": schema.text("title"),
            "model": schema.text("model"),
            "cwd": schema.text("cwd"),
            "end_reason": schema.text("end_reason"),
            "started_at": "s.started_at",
            "ended_at": schema.column("ended_at"),
            "last_message_at": LAST_MESSAGE,
            "last_activity_at": schema.column("last_activity_at"),
            "message_count": schema.column("message_count"),
            "tokens": schema.tokens(),
            "concealed": " OR ".join(map(schema.column, ("archived", "auto_archived", "hidden"))),
            "forked": forked,
            "delegated": delegated,
        }
        self._select = f"SELECT {', '.join(self._columns.values())} FROM sessions s WHERE "

    def find(self, condition: str, value: object) -> Row | None:
        cells = None if value is None else self._db.execute(self._select + condition, [value]).fetchone()
        if cells is None:
            return None
        row = Row(**dict(zip(self._columns, cells, strict=True)))
        return row if row.id else None

    def listed_chain(self, row: Row | None) -> list[Row]:
        """The whole chain that the row is a link of, newest first; empty if it is not one to list."""
        if row is None or row.delegated or row.source in _UNLISTED_SOURCES:
            return []
        if row.id not in self._chains:
            chain = [row]
            while len(chain) < MAX_LINKS and (later := self._continuation(chain[0])) and later not in chain:
                chain.insert(0, later)
            while (parent := self.find("s.id = ?", chain[-1].parent)) and len(chain) < MAX_LINKS:
                if parent in chain or self._continuation(parent) != chain[-1]:
                    break
                chain.append(parent)
            first = chain[-1]
            branched = first.forked or (parent is not None and parent.end_reason == "branched")
            own = (first.parent is None or branched) and not first.delegated
            listed = own and first.source not in _UNLISTED_SOURCES and not chain[0].concealed
            self._chains |= {link.id: chain if listed else [] for link in chain}
        return self._chains[row.id]

    def _continuation(self, row: Row) -> Row | None:
        """Old versions do not mark subagents, but those all started before the compression."""
        if row.end_reason != "compression":
            return None
        return self.find(
            f"{self._parent} = ? AND {self._unmarked} ORDER BY s.started_at DESC LIMIT 1", row.id
        )
