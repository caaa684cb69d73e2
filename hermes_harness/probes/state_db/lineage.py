"""Works out which sessions form one conversation, and which conversations are the user's.

A child session continues its parent after a compression, branches from it, or is its subagent. A chain is a
session with all its continuations, newest first.
"""

import sqlite3
from typing import NamedTuple

from ...base.vocabulary import API
from .schema import LAST_MESSAGE, Schema

MAX_LINKS = 500
UNATTENDED = ("cron", "kanban", "tool")  # sources of runs that no one takes part in
RUN_SOURCES = (*UNATTENDED, "subagent")
# Hermes's own list also leaves out a single query ("oneshot"). It is the user's, so a search finds it.
# The same goes for what machines ask through the API.
UNLISTED_SOURCES = (*RUN_SOURCES, "oneshot", API)

# Takes the distinct sources from the index, so that the rows of a hundred thousand cron runs are never read.
_SOURCES_EXCEPT = """s.source IN (
    WITH RECURSIVE sources(name) AS (
        SELECT min(source) FROM sessions
        UNION ALL SELECT (SELECT min(source) FROM sessions WHERE source > name)
        FROM sources WHERE name NOTNULL)
    SELECT name FROM sources WHERE name NOT IN {})"""
LISTED_SOURCES = _SOURCES_EXCEPT.format(UNLISTED_SOURCES)
FOUND_SOURCES = _SOURCES_EXCEPT.format(RUN_SOURCES)

_RESET_REASONS = ("session_reset", "session_switch", "idle", "daily", "suspended", "resume_pending_expired")


class Row(NamedTuple):
    """The columns of a session that decide its chain, whether that is listed, and the chain's title.

    Columns that are only displayed are read in `listing.py`.
    """

    rowid: int
    id: str
    parent: str | None
    source: str | None  # "kanban" for a worker of any release
    created_source: str | None
    routing_key: str | None
    title: str | None
    title_source: str | None
    end_reason: str | None
    started_at: object
    last_message_at: object
    message_count: object
    concealed: bool
    forked: bool
    delegated: bool


class Lineage:
    """Reads sessions and their chains from one snapshot of a database."""

    def __init__(self, db: sqlite3.Connection, schema: Schema) -> None:
        self._db = db
        self._chains: dict[str, list[Row]] = {}
        self._parent = schema.column("parent_session_id")
        forked = schema.marked("_branched_from", "_reset_from")
        delegated = f"({schema.marked('_delegate_from')} OR {schema.column('source')} IS 'subagent')"
        self._unmarked = f"NOT {forked} AND NOT {delegated}"
        is_worker = schema.is_kanban_worker()
        self._worker_query = f"SELECT {is_worker} FROM sessions s WHERE s.rowid = ?"
        source = schema.text("source")
        is_job = f"{source} = 'local' AND {schema.column('created_source')} = 'cron'"  # from Hermes 0.22.7
        columns = {
            "rowid": "s.rowid",
            "id": schema.text("id"),
            "parent": schema.text("parent_session_id"),
            "source": f"CASE WHEN {is_worker} THEN 'kanban' WHEN {is_job} THEN 'cron' ELSE {source} END",
            "created_source": schema.text("created_source"),
            "routing_key": schema.text("session_key"),
            "title": schema.text("title"),
            "title_source": schema.text("title_source"),
            "end_reason": schema.text("end_reason"),
            "started_at": "s.started_at",
            "last_message_at": LAST_MESSAGE,
            "message_count": schema.column("message_count"),
            "concealed": " OR ".join(map(schema.column, ("archived", "auto_archived", "hidden"))),
            "forked": forked,
            "delegated": delegated,
        }
        self._select = f"SELECT {', '.join(columns[name] for name in Row._fields)} FROM sessions s WHERE "

    def by_id(self, session: str | None) -> Row | None:
        return self._find("s.id = ?", session)

    def by_rowid(self, rowid: int) -> Row | None:
        return self._find("s.rowid = ?", rowid)

    def is_kanban_worker(self, rowid: int) -> bool:
        """Return whether the session is a worker with the source `cli`. Much cheaper than reading its row."""
        return bool(self._db.execute(self._worker_query, [rowid]).fetchone() == (1,))

    def chain_of(self, row: Row) -> list[Row]:
        """Return the whole chain that the session belongs to, or [] for a subagent's session."""
        if row.delegated:
            return []
        if row.id not in self._chains:
            chain = [row]
            while len(chain) < MAX_LINKS and (later := self._continuation(chain[0])) and later not in chain:
                chain.insert(0, later)
            while (parent := self.by_id(chain[-1].parent)) and len(chain) < MAX_LINKS:
                if parent in chain or self._continuation(parent) != chain[-1]:
                    break
                chain.append(parent)
            is_users = _is_users(chain[-1], parent)
            self._chains |= {link.id: chain if is_users else [] for link in chain}
        return self._chains[row.id]

    def owner_chain(self, row: Row | None) -> list[Row]:
        """Return the session's chain or, for a subagent, the chain of the conversation that it works for."""
        for _ in range(MAX_LINKS):
            if row is None:
                break
            if chain := self.chain_of(row):
                return chain
            row = self.by_id(row.parent)
        return []

    def descendants(self, session: str) -> list[int]:
        """Return the row ids of a session and of all that come from it: links, subagents and branches."""
        query = f"""
            WITH RECURSIVE family(rowid, id, depth) AS (
                SELECT rowid, id, 0 FROM sessions WHERE id = ?
                UNION SELECT s.rowid, s.id, depth + 1
                FROM family JOIN sessions s ON {self._parent} = family.id WHERE depth < {MAX_LINKS})
            SELECT DISTINCT rowid FROM family"""
        return [rowid for (rowid,) in self._db.execute(query, [session])]

    def begins_conversation(self, rowid: int) -> bool:
        """Return whether the session is the oldest of its chain."""
        row = self.by_rowid(rowid)
        return row is not None and self.chain_of(row)[-1:] == [row]

    @staticmethod
    def is_found(chain: list[Row]) -> bool:
        """Return whether the chain is a conversation of the user's, which a search may find."""
        return bool(chain) and chain[-1].source not in UNATTENDED

    @staticmethod
    def is_listed(chain: list[Row]) -> bool:
        """Return whether the chain belongs in the list of recent sessions."""
        newest = chain[0]
        used = len(chain) > 1 or newest.last_message_at or newest.message_count
        return bool(used) and not newest.concealed and chain[-1].source not in UNLISTED_SOURCES

    def _find(self, condition: str, value: object) -> Row | None:
        cells = None if value is None else self._db.execute(self._select + condition, [value]).fetchone()
        if cells is None:
            return None
        row = Row(*cells)
        return row if row.id else None

    def _continuation(self, row: Row) -> Row | None:
        """Return the session that continues this one after a compression, if there is one."""
        if row.end_reason != "compression":
            return None
        # The latest child: old releases do not mark subagents, but those all started before the compression.
        condition = f"{self._parent} = ? AND {self._unmarked} ORDER BY s.started_at DESC LIMIT 1"
        return self._find(condition, row.id)


def _is_users(first: Row, parent: Row | None) -> bool:
    """Return whether the chain that begins with `first` is a conversation, and not a subagent's run."""
    if first.delegated:
        return False
    if first.parent is None or first.forked:
        return True
    if parent is None:
        return False
    # Old releases do not mark a branch or a reset, so the way the parent ended has to tell.
    was_reset = (
        parent.end_reason in _RESET_REASONS
        and bool(first.routing_key)
        and first.routing_key == parent.routing_key
    )
    return was_reset or parent.end_reason == "branched"
