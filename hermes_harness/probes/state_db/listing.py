"""The conversations to show: the most recent ones, and those that are busy or asked for."""

import sqlite3
from collections.abc import Collection, Iterable

from ...base import values
from ...base.tuples import NamedTuple
from .lineage import Lineage, Row

# From 0.22.7, the source of every session that a client on this machine has the gateway run.
_VIA_GATEWAY = "local"


class Conversation(NamedTuple):
    """A session, or the newest link of a chain that compression made of one."""

    ids: list[str]  # newest link first
    title: str = ""
    source: str = ""
    model: str = ""
    cwd: str = ""
    started_at: float | None = None
    last_active_at: float | None = None
    last_message_at: float | None = None
    ended_at: float | None = None
    tokens: int | None = None
    via_gateway: bool = False
    context_tokens: int | None = None
    yolo: bool = False


def conversations(
    db: sqlite3.Connection,
    lineage: Lineage,
    latest: list[list[Row]],
    busy: Iterable[str],
    asked: Collection[str],
) -> tuple[list[Conversation], set[str]]:
    """The latest ones and those with a session that is `busy` or `asked` for; then those that are not for
    listing.
    """
    chains = {chain[0].id: chain for chain in latest}
    unlisted = set()
    for row in filter(None, map(lineage.by_id, [*busy, *asked])):
        chain = lineage.chain_of(row)
        if lineage.is_found(chain) and (row.id in asked or not chain[0].concealed):
            chains[chain[0].id] = chain
        else:
            unlisted.add(row.id)
    return [_conversation(db, chain) for chain in chains.values()], unlisted


def _conversation(db: sqlite3.Connection, chain: list[Row]) -> Conversation:
    row = chain[0]
    titled = next((link for link in chain if values.text(link.title)), None)
    via_gateway = row.source == _VIA_GATEWAY
    return Conversation(
        ids=[values.text(link.id) for link in chain],
        title=values.text(titled.title) if titled and not _is_prompt(db, titled, chain[-1]) else "",
        source=values.text((via_gateway and row.created_source) or row.source),
        model=values.text(row.model),
        cwd=values.text(row.cwd),
        started_at=values.epoch(chain[-1].started_at),
        last_active_at=values.epoch(row.last_active_at),
        last_message_at=values.epoch(row.last_message_at),
        ended_at=values.epoch(row.ended_at),
        tokens=row.tokens,
        via_gateway=via_gateway,
        context_tokens=values.count(row.context_tokens),
        yolo=row.yolo == 1,
    )


def _is_prompt(db: sqlite3.Connection, titled: Row, first: Row) -> bool:
    """Hermes titles a session with the start of its prompt until a model has found a better one.

    A branch gets its parent's title and a number, and an import a prefix and the prompt. Both pass for the
    user's.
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
    found = db.execute(query, [" ".join(stem.rstrip("…").split()[:3]), first.id]).fetchone()
    return found is None or bool(found[0])
