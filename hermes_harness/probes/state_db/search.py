"""Finds the conversations that have every word of a search: in their id, title, folder or messages.

It returns ids, and never any text.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from ... import safe_io
from ...base.environment import Environment
from ...base.errors import SourceError, TooSlowError
from ...base.survey import Source, how_many
from . import folders
from .lineage import FOUND_SOURCES, Lineage, Row
from .message_search import MessageSearch
from .schema import Schema

MAX_FOUND = 30
SAMPLE = 300  # of each word's messages, to choose the word that gives the fewest candidates
SHORTEST_ID = 5  # characters; an id begins with its year

SOURCE = Source[list[str]](
    "search", remedy="Check the database with `hermes doctor`.", describe=how_many, seconds=6
)


def read(env: Environment, path: str, words: Sequence[str]) -> list[str] | None:
    """Return the ids of the conversations that have every word, matches by title and folder first."""
    found: dict[str, None] = {}
    try:
        with safe_io.database(path) as db:
            if db is None or (schema := Schema(db)).is_being_created():
                return None
            named = _by_name(env, db, path, schema, words)
            for conversation in _matches(Lineage(db, schema), MessageSearch(db, schema), named):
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


def _conversations(lineage: Lineage, rowids: Iterable[int]) -> Iterator[list[Row]]:
    """Yield the chain of each conversation of the user's that one of the sessions belongs to, once."""
    seen, yielded = set(), set()
    for rowid in rowids:
        if rowid in seen:
            continue
        seen.add(rowid)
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

    The rarest word gives the candidates, and each of those is read for the others.
    """
    has_match = False
    for links in _conversations(lineage, sorted(set.intersection(*named.values()), reverse=True)):
        has_match = True
        yield links[0].id

    hits = {word: messages.sessions(word) for word in named}
    # A word of one or two letters takes a scan of all messages, for the sake of unspaced text.
    quick = [word for word in named if len(word) >= 3 and messages.is_indexed(word)]
    samples = {word: list(islice(hits[word], SAMPLE)) for word in quick} if len(named) > 1 else {}
    known = {word: sorted(named[word], reverse=True) + samples.get(word, []) for word in named}
    rarest = min(samples or named, key=lambda word: (len(samples.get(word, [])) == SAMPLE, len(known[word])))
    others = {word: set(known[word]) for word in named if word != rarest}

    for candidates in (chain(known[rarest], hits[rarest]), messages.half_indexed(rarest)):
        for links in _conversations(lineage, candidates):
            parts = _parts(lineage, links) if others else []
            if all(others[word].intersection(parts) or messages.is_in(parts, word) for word in others):
                has_match = True
                yield links[0].id
        if has_match:
            return
