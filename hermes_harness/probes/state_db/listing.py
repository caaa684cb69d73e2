"""Builds the conversations to show: the most recent ones, and those that are busy or asked for."""

import sqlite3
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from ...base import values
from .lineage import Lineage, Row
from .schema import Schema

# From Hermes 0.22.7, the source of every session that the gateway runs for a client on this machine.
_VIA_GATEWAY = "local"


class Conversation(NamedTuple):
    """A session as the user sees it: one stored session, or a chain that compression made of one."""

    ids: list[str]  # newest link first
    title: str = ""
    source: str = ""
    model: str = ""
    cwd: str = ""  # where its tools work
    started_in: str = ""  # the folder that Hermes has stored for it
    started_at: float | None = None
    last_active_at: float | None = None
    last_message_at: float | None = None
    ended_at: float | None = None
    tokens: int | None = None
    via_gateway: bool = False
    context_tokens: int | None = None
    yolo: bool = False
    routing_key: str = ""  # of its chat, in a gateway


@lru_cache(maxsize=1)
def _plain_fields(schema: Schema) -> dict[str, tuple[str, Callable[[object], object]]]:
    """Return the fields of `Conversation` that come straight from its newest session.

    Each has the SQL that selects it and the function that cleans it. To add a column, add a field above and a
    line here. `schema` selects NULL where a database lacks the column.
    """
    return {
        "model": (schema.text("model"), values.text),
        "cwd": (schema.working_folder(), values.text),
        "started_in": (schema.text("cwd"), values.text),
        "last_active_at": (schema.last_active(), values.epoch),
        "ended_at": (schema.column("ended_at"), values.epoch),
        "tokens": (schema.tokens(), values.count),
        "context_tokens": (schema.noted("_usage_anchor.prompt_tokens"), values.count),
        "yolo": (schema.noted("yolo_mode"), lambda value: value == 1),
    }


def listed_chains(lineage: Lineage, sessions: Iterable[str]) -> list[list[Row]]:
    """Return the chains of those of the sessions that the list would have, were they recent."""
    chains = [lineage.chain_of(row) for row in filter(None, map(lineage.by_id, sessions))]
    return [chain for chain in chains if chain and lineage.is_listed(chain)]


def conversations(
    db: sqlite3.Connection,
    schema: Schema,
    lineage: Lineage,
    latest: list[list[Row]],
    busy: Iterable[str],
    asked: Collection[str],
) -> tuple[list[Conversation], set[str]]:
    """Return the conversations to show, and the ids in `busy` or `asked` that must not be shown."""
    chains = {chain[0].id: chain for chain in latest}
    unlisted = set()
    for row in filter(None, map(lineage.by_id, [*busy, *asked])):
        chain = lineage.chain_of(row)
        if lineage.is_found(chain) and (row.id in asked or not chain[0].concealed):
            chains[chain[0].id] = chain
        else:
            unlisted.add(row.id)
    return [of_chain(db, schema, chain) for chain in chains.values()], unlisted


def of_chain(db: sqlite3.Connection, schema: Schema, chain: list[Row]) -> Conversation:
    newest, first = chain[0], chain[-1]
    titled = next((link for link in chain if values.text(link.title)), None)
    via_gateway = newest.source == _VIA_GATEWAY
    source = (via_gateway and newest.created_source) or newest.source
    return Conversation(
        ids=[values.text(link.id) for link in chain],
        title=values.text(titled.title) if titled and not _title_quotes_prompt(db, titled, first) else "",
        source=values.text(source),
        started_at=values.epoch(first.started_at),
        last_message_at=values.epoch(newest.last_message_at),
        via_gateway=via_gateway,
        routing_key=values.text(newest.routing_key),
        **_read_plain_fields(db, schema, newest),
    )


def _read_plain_fields(db: sqlite3.Connection, schema: Schema, session: Row) -> dict[str, Any]:
    fields = _plain_fields(schema)
    selected = ", ".join(sql for sql, _ in fields.values())
    cells = db.execute(f"SELECT {selected} FROM sessions s WHERE s.rowid = ?", [session.rowid]).fetchone()
    return {name: clean(cell) for (name, (_, clean)), cell in zip(fields.items(), cells, strict=True)}


def _title_quotes_prompt(db: sqlite3.Connection, titled: Row, first: Row) -> bool:
    """Return whether the title may hold text of the first prompt.

    Hermes titles a session with the start of its prompt until a model has found a better title. A branch gets
    its parent's title and a number, and an import gets a prefix and the prompt. Hermes records both of those
    as titles that the user chose.
    """
    title = titled.title or ""
    if titled.title_source == "derived" or (title.startswith("Imported from ") and ": " in title):
        return True
    stem, _, number = title.rpartition(" #")
    if not (stem and number.isdecimal()) or titled.title_source != "user":
        return False
    query = """
        SELECT instr(content, ?) FROM messages WHERE session_id = ? AND role = 'user'
        ORDER BY timestamp LIMIT 1"""
    first_words = " ".join(stem.rstrip("…").split()[:3])
    found = db.execute(query, [first_words, first.id]).fetchone()
    return found is None or bool(found[0])
