"""Finds the conversations that have every word of a search: in their id, title, folder or messages.

It returns ids, and never any text.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from ... import safe_io
from ...base.environment import Environment
from ...base.errors import SourceError, TooSlowError
from ...base.survey import Source, how_many
from . import folders
from .lineage import FOUND_SOURCES, Lineage, Row
from .message_search import MessageSearch
from .schema import Schema

MAX_FOUND = 30
SAMPLE = 300  # of a word's messages, to tell a rare word from a common one
SHORTEST_ID = 5  # characters; an id begins with its year

SOURCE = Source[list[str]](
    "search", remedy="Check the database with `hermes doctor`.", describe=how_many, seconds=6
)


class _Sample(NamedTuple):
    is_partial: bool  # other sessions may have the word too
    sessions: list[int]


def read(env: Environment, path: str, words: Sequence[str]) -> list[str] | None:
    """Return the ids of the conversations that have every word, matches by title and folder first."""
    found: dict[str, None] = {}
    try:
        with safe_io.database(path) as db:
            if db is None or (schema := Schema(db)).is_being_created():
                return None
            named = _by_name(env, db, path, schema, words)
            for conversation in _quick_or_thorough_matches(db, schema, named):
                found[conversation] = None
                if len(found) == MAX_FOUND:
                    break
    except TooSlowError:
        message = f"The older history in {path} was not searched"
        raise SourceError(message, hint="Add a longer word to search it all.", salvaged=list(found)) from None
    except SourceError as error:
        message = f"Could not search everything: {error}"
        hint = error.hint and "Search again in a moment."
        raise SourceError(message, hint=hint, salvaged=list(found)) from None
    return list(found)


def _quick_or_thorough_matches(
    db: sqlite3.Connection, schema: Schema, named: dict[str, set[int]]
) -> Iterator[str]:
    """Yield the matches of a quick search or, if it has none, those of a thorough one."""
    lineage = Lineage(db, schema)
    quick = MessageSearch(db, schema)
    has_match = False
    for conversation in _matches(lineage, quick, named):
        has_match = True
        yield conversation
    if not has_match and any(map(quick.may_miss, named)):
        yield from _matches(lineage, MessageSearch(db, schema, thorough=True), named)


def _conversations(lineage: Lineage, rowids: Iterable[int]) -> Iterator[list[Row]]:
    """Yield the chain of each conversation of the user's that one of the sessions belongs to, once."""
    yielded = set()
    for rowid in _distinct(rowids):
        links = [] if lineage.is_kanban_worker(rowid) else lineage.owner_chain(lineage.by_rowid(rowid))
        if lineage.is_found(links) and links[0].id not in yielded:
            yielded.add(links[0].id)
            yield links


def _parts(lineage: Lineage, links: list[Row]) -> list[int]:
    """Return the row ids of a conversation's links and subagents. A branch is a conversation of its own."""
    family = lineage.descendants(links[-1].id)
    if len(family) == len(links):
        return family
    return [rowid for rowid in family if lineage.owner_chain(lineage.by_rowid(rowid)) == links]


def _by_name(
    env: Environment, db: sqlite3.Connection, path: str, schema: Schema, words: Sequence[str]
) -> dict[str, set[int]]:
    """Return, for each word, the row ids of the sessions that have it in their id, title or folder."""
    query = f"""
        SELECT s.rowid, {schema.text("title")} FROM sessions s WHERE {schema.column("title")} NOTNULL
        AND +s.rowid IN (SELECT rowid FROM sessions s WHERE {FOUND_SOURCES})"""
    titles = [(rowid, title.casefold()) for rowid, title in db.execute(query)]
    by_folder = folders.read(env, db, path, schema)
    by_word = {}
    for word in words:
        folded = word.casefold()
        last_id = word + "\U0010ffff" * (len(word) >= SHORTEST_ID)
        by_id = db.execute("SELECT rowid FROM sessions WHERE id BETWEEN ? AND ?", [word, last_id])
        by_word[word] = {rowid for (rowid,) in by_id} | {rowid for rowid, title in titles if folded in title}
        for folder, rowids in by_folder.items():
            by_word[word].update(map(int, rowids) if folded in folder.casefold() else ())
    return by_word


def _matches(lineage: Lineage, messages: MessageSearch, named: dict[str, set[int]]) -> Iterator[str]:
    """Yield the ids of the conversations that have every word, the best matches first and with repeats.

    The rarest word gives the candidates, and each of those is then checked for the others.
    """
    for links in _conversations(lineage, sorted(set.intersection(*named.values()), reverse=True)):
        yield links[0].id
    samples = {word: _sample(messages, word) if len(named) > 1 else _Sample(True, []) for word in named}

    def frequency(word: str) -> tuple[bool, bool, int]:
        sample = samples[word]
        return (
            sample.is_partial and not sample.sessions,
            sample.is_partial,
            len(named[word]) + len(sample.sessions),
        )

    def has(rowid: int, word: str) -> bool:
        if rowid in named[word] or rowid in samples[word].sessions:
            return True
        return samples[word].is_partial and messages.is_in(rowid, word)

    rarest, *others = sorted(named, key=frequency)
    in_messages = messages.sessions(rarest) if samples[rarest].is_partial else samples[rarest].sessions
    for links in _conversations(lineage, chain(sorted(named[rarest], reverse=True), in_messages)):
        parts = _parts(lineage, links) if others else []
        if all(any(has(rowid, word) for rowid in parts) for word in others):
            yield links[0].id


def _sample(messages: MessageSearch, word: str) -> _Sample:
    # A word of one or two letters takes a scan of all messages, for the sake of unspaced text.
    if not messages.is_indexed(word) or len(word) < 3:
        return _Sample(is_partial=True, sessions=[])
    hits = list(islice(messages.sessions(word), SAMPLE))
    return _Sample(is_partial=len(hits) == SAMPLE, sessions=hits)


def _distinct(rowids: Iterable[int]) -> Iterator[int]:
    seen = set()
    for rowid in rowids:
        if rowid not in seen:
            seen.add(rowid)
            yield rowid
