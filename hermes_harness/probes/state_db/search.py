"""Finds conversations by title, by folder and in Hermes's full-text index.

It returns ids, and never any text.
"""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from itertools import filterfalse, islice

from ... import cache, safe_io
from ...base.environment import Environment
from ...base.errors import SourceError
from ...base.survey import Source, how_many
from ...base.tuples import NamedTuple
from . import high_water
from .lineage import FOUND_SOURCES, UNATTENDED, Lineage
from .schema import Schema

MAX_FOUND = 30
MAX_MIXED_HITS = 5000  # messages to examine when a title or a folder has only some of the words

# Scripts that are written without spaces: Thai, kana, Han and Hangul, whose words take endings.
_UNSPACED = r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U000323af]"

SOURCE = Source[list[str]](
    "search", remedy="Check the database with `hermes doctor`.", describe=how_many, seconds=6
)


class Folders(NamedTuple):
    """The cached working folders of all sessions.

    They are slow to read: no index has them, and each is stored behind a long system prompt.
    """

    marks: high_water.HighWaterMarks
    rowids: dict[str, str]  # of each folder's sessions, with commas between


def read(env: Environment, path: str, words: Sequence[str]) -> list[str] | None:
    """Return the ids of the conversations that have every word, matches by title and folder first."""
    found: dict[str, None] = {}
    try:
        with safe_io.database(path) as db:
            if db is None or (schema := Schema(db)).is_being_created():
                return None
            lineage = Lineage(db, schema)
            seen = set()
            for rowid in _matches(
                db, schema, lineage, _title_and_folder_matches(env, db, path, schema, words)
            ):
                if rowid in seen or lineage.is_kanban_worker(rowid):
                    continue
                seen.add(rowid)
                chain = lineage.owner_chain(lineage.by_rowid(rowid))
                if lineage.is_found(chain):
                    found[chain[0].id] = None
                if len(found) == MAX_FOUND:
                    break
    except SourceError as error:
        error.salvaged = list(found)
        raise
    return list(found)


def _title_and_folder_matches(
    env: Environment, db: sqlite3.Connection, path: str, schema: Schema, words: Sequence[str]
) -> dict[str, set[int]]:
    """Return, for each word, the row ids of the sessions that have it in their title or their folder."""
    query = f"""
        SELECT s.rowid, {schema.text("title")} FROM sessions s WHERE {schema.column("title")} NOTNULL
        AND +s.rowid IN (SELECT rowid FROM sessions s WHERE {FOUND_SOURCES})"""
    titles = [(rowid, title.casefold()) for rowid, title in db.execute(query)]
    cached, current = _folders(env, db, path, schema)
    by_word = {}
    for word in words:
        folded = word.casefold()
        lists = [rowids for folder, rowids in cached.items() if folded in folder.casefold()]
        in_folder = {int(rowid) for rowids in lists for rowid in rowids.split(",")} - current.keys()
        in_folder |= {rowid for rowid, folder in current.items() if folded in folder.casefold()}
        by_word[word] = in_folder | {rowid for rowid, title in titles if folded in title}
    return by_word


def _folders(
    env: Environment, db: sqlite3.Connection, path: str, schema: Schema
) -> tuple[dict[str, str], dict[int, str]]:
    """Return the cached row ids of each folder, and the current folder of each session used since."""
    select = f"SELECT {schema.text('cwd')}, s.rowid FROM sessions s WHERE {FOUND_SOURCES}"
    entry = cache.Entry(env, Folders, path, max_age=3600)
    stored = entry.get()
    marks = high_water.read(db)
    if stored is None or not marks.follow(stored.marks, db):
        query = f"""
            WITH placed(cwd, n) AS ({select})
            SELECT ifnull(cwd, ''), group_concat(n) FROM placed GROUP BY 1"""
        stored = entry.put(Folders(marks=marks, rowids=dict(db.execute(query))))
    query = f"""
        SELECT s.rowid, ifnull({schema.text("cwd")}, '') FROM sessions s
        WHERE s.id IN ({high_water.TOUCHED})"""
    return stored.rowids, dict(db.execute(query, stored.marks._asdict()))


def _matches(
    db: sqlite3.Connection, schema: Schema, lineage: Lineage, by_word: dict[str, set[int]]
) -> Iterator[int]:
    """Yield the row ids of matching sessions, the best matches first and with repeats.

    A session matches if one of its messages has all the words that its title and folder lack.
    """
    by_missing: dict[tuple[str, ...], set[int]] = {}
    for rowid in set().union(*by_word.values()):
        missing = tuple(word for word, rowids in by_word.items() if rowid not in rowids)
        by_missing.setdefault(missing, set()).add(rowid)
    yield from sorted(by_missing.pop((), ()), reverse=True)
    # A prefix query is slow, so it runs only if whole words have found too few sessions.
    for by_prefix in (False, True):
        for missing, rowids in by_missing.items():
            hits = _message_matches(db, schema, missing, by_prefix=by_prefix)
            hits = filterfalse(lineage.is_kanban_worker, hits)  # or they would use up the limit
            yield from (rowid for rowid in islice(hits, MAX_MIXED_HITS) if rowid in rowids)
        yield from _message_matches(db, schema, list(by_word), by_prefix=by_prefix)


def _message_matches(
    db: sqlite3.Connection, schema: Schema, words: Sequence[str], *, by_prefix: bool
) -> Iterator[int]:
    """Yield the session's row id for each message that has all the words, the latest first.

    A word that the index cannot hold, such as `%` or a word of two Han characters, is looked for in the
    message's text.
    """
    is_unspaced = any(re.search(_UNSPACED, word) for word in words)
    index = "messages_fts_trigram" if is_unspaced else "messages_fts"
    indexable = "..." if is_unspaced else r"[^\W_]"
    indexed = [word for word in words if re.search(indexable, word)] if schema.columns_of(index) else []
    literals = [word for word in words if word not in indexed]
    prefixes = [word for word in indexed if by_prefix and not is_unspaced and re.search(r"\w{3}$", word)]
    if by_prefix and not prefixes:
        return iter(())

    tables = "messages m CROSS JOIN sessions s ON s.id = m.session_id"
    conditions = [f"+s.source NOT IN {UNATTENDED}", *["instr(lower(m.content), lower(?))"] * len(literals)]
    arguments = literals
    order = "m.rowid"
    if indexed:
        tables = f"{index}(?) f CROSS JOIN {tables}"
        conditions.append("m.rowid = f.rowid")
        phrases = [_quoted(word) + ("*" if word in prefixes else "") for word in indexed]
        arguments = [" ".join(phrases), *literals]
        order = "f.rowid"
    query = f"SELECT s.rowid FROM {tables} WHERE {' AND '.join(conditions)} ORDER BY {order} DESC"
    return (rowid for (rowid,) in db.execute(query, arguments))


def _quoted(word: str) -> str:
    """Return the word as a full-text phrase, in which nothing is taken for an operator."""
    return '"' + word.replace('"', '""') + '"'
