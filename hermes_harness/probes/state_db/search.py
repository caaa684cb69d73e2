"""Finds the conversations that have every word of a search: in their id, title, place or messages.

A place is a folder, a project or a branch. It returns ids, and never any text.
"""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from ... import safe_io
from ...base.environment import Environment
from ...base.errors import SourceError, TooSlowError
from ...base.survey import Source, how_many
from .. import projects
from . import folders
from .lineage import FOUND_SOURCES, UNATTENDED, Lineage, Row
from .schema import Schema

MAX_FOUND = 30
SAMPLE = 300  # of each word's messages, to choose the word that gives the fewest candidates
SHORTEST_ID = 5  # characters; an id begins with its year
BATCH = 2000  # messages
INDEXED_RESULT = 8192  # characters of a tool's result, in Hermes 0.22

# Scripts that are written without spaces: Thai, kana, Han and Hangul, whose words take endings.
_UNSPACED = "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U000323af]"
_WORDS, _TRIGRAMS = "messages_fts", "messages_fts_trigram"
_IS_UNSPACED = f"m.content GLOB '*{_UNSPACED}*'"
# Later releases index only the start of a tool's result, and give no trigrams to tools and subagents.
_MAY_BE_HALF_INDEXED = f"(m.role = 'tool' AND length(m.content) > {INDEXED_RESULT} OR {_IS_UNSPACED})"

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
    """Return, for each word, the row ids of the sessions that have it in their id, title or place."""
    query = f"""
        SELECT s.rowid, {schema.text("title")} FROM sessions s WHERE {schema.column("title")} NOTNULL
        AND +s.rowid IN (SELECT rowid FROM sessions s WHERE {FOUND_SOURCES})"""
    titles = [(rowid, title.casefold()) for rowid, title in db.execute(query)]
    by_folder = folders.read(env, db, path, schema)
    checkouts = projects.gather(env, filter(None, by_folder))
    by_word = {}
    for word in words:
        folded = word.casefold()
        last_id = word + "\U0010ffff" * (len(word) >= SHORTEST_ID)
        by_id = db.execute("SELECT rowid FROM sessions WHERE id BETWEEN ? AND ?", [word, last_id])
        by_word[word] = {rowid for (rowid,) in by_id} | {rowid for rowid, title in titles if folded in title}
        for folder, checkout in checkouts.items():
            rowids = by_folder[folder]
            if folded in f"{folder} {checkout.project}".casefold():
                by_word[word].update(map(int, rowids))
            elif folded in (checkout.branch or "").casefold():
                by_word[word].update(map(int, rowids) if checkout.is_worktree else _unended(db, rowids))
    return by_word


def _unended(db: sqlite3.Connection, rowids: list[str]) -> list[int]:
    query = "SELECT rowid FROM sessions WHERE rowid IN (SELECT value FROM json_each(?)) AND ended_at ISNULL"
    return [rowid for (rowid,) in db.execute(query, [json.dumps(rowids)])]


def _matches(lineage: Lineage, messages: "MessageSearch", named: dict[str, set[int]]) -> Iterator[str]:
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


class MessageSearch:
    """Finds the sessions in whose messages a word is: through Hermes's indexes, and else by reading them."""

    def __init__(self, db: sqlite3.Connection, schema: Schema) -> None:
        self._db = db
        self._schema = schema

    def is_indexed(self, word: str) -> bool:
        """Return whether an index can hold the word. None holds `%`, an emoji or two Han characters."""
        if _is_unspaced(word):
            return len(word) >= 3 and self._has(_TRIGRAMS)
        return any(map(str.isalnum, word)) and self._has(_WORDS)

    def sessions(self, word: str) -> Iterator[int]:
        """Yield a session's row id for each message that has the word.

        The quick ways come first, so a caller that stops early never pays for the slow ones.
        """
        if self.is_indexed(word):
            try:
                yield from self._through_indexes(word)
                return
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorname == "SQLITE_INTERRUPT":
                    raise
        yield from self._scan(word)  # there is no index for it, or that is damaged

    def half_indexed(self, word: str) -> Iterator[int]:
        """Yield what `sessions` may miss, by reading the messages that Hermes indexes in part. It is slow."""
        if self._schema.release() > 19 and self.is_indexed(word) and not _is_unspaced(word):
            yield from self._scan(word, f"{_may_have(word)} AND {_MAY_BE_HALF_INDEXED}")

    def is_in(self, rowids: list[int], word: str) -> bool:
        query = f"""
            SELECT 1 FROM sessions s CROSS JOIN messages m ON m.session_id = s.id
            WHERE s.rowid IN (SELECT value FROM json_each(:rowids)) AND {_has_word(word)} LIMIT 1"""
        return self._db.execute(query, {"rowids": json.dumps(rowids), "word": word}).fetchone() is not None

    def _through_indexes(self, word: str) -> Iterator[int]:
        index = _TRIGRAMS if _is_unspaced(word) else _WORDS
        (last_indexed,) = self._db.execute(f"SELECT ifnull(max(id), 0) FROM {index}_docsize").fetchone()
        yield from self._scan(word, after=last_indexed)
        yield from self._matching(index, _phrase(word))
        if index == _WORDS:
            yield from self._within_longer_words(word)
        if self._has_gaps(index):
            unindexed = f"NOT EXISTS (SELECT 1 FROM {index}_docsize WHERE id = messages.rowid)"
            yield from self._read(word, f"m.rowid IN (SELECT rowid FROM messages WHERE {unindexed})")

    def _within_longer_words(self, word: str) -> Iterator[int]:
        """Yield the matches in which the index of words has the word as part of a longer one."""
        any_ending = "*" if len(word) >= 3 and word[-3:].isalnum() else ""
        if any_ending:
            yield from self._matching(_WORDS, _phrase(word) + any_ending)
        # A tool's result is JSON. The index joins the letter of an escape such as \n to the word after it.
        for letter in "nt":
            escaped = f"\\{letter}{word}"
            is_escaped = f"m.role = 'tool' AND {_has_word(escaped)}"
            yield from self._matching(_WORDS, _phrase(letter + word) + any_ending, is_escaped, word=escaped)
        # Within unspaced text, it takes a whole sentence for one word.
        if len(word) >= 3 and self._has(_TRIGRAMS):
            yield from self._matching(_TRIGRAMS, _phrase(word), _IS_UNSPACED)
        else:
            yield from self._scan(word, f"{_may_have(word)} AND {_IS_UNSPACED}")

    def _has_gaps(self, index: str) -> bool:
        """Return whether the index lacks messages before its last one.

        It does after a time without triggers. Hermes 0.22 also gives no trigrams to tools and subagents.
        """
        query = f"""SELECT (SELECT count(*) FROM {index}_docsize),
            (SELECT ifnull(max(id), 0) FROM {index}_docsize), (SELECT ifnull(min(rowid), 1) FROM messages)"""
        indexed, last, first = self._db.execute(query).fetchone()
        if indexed == last - first + 1:
            return False
        # To count the messages takes longer, and is needed only if some have been deleted.
        query = "SELECT (SELECT count(*) FROM messages) - (SELECT count(*) FROM messages WHERE rowid > ?)"
        return bool(indexed != self._db.execute(query, [last]).fetchone()[0])

    def _has(self, index: str) -> bool:
        return bool(self._schema.columns_of(f"{index}_docsize"))

    def _matching(self, index: str, phrase: str, condition: str = "1", **arguments: str) -> Iterator[int]:
        tables = f"{index}(:phrase) f CROSS JOIN messages m ON m.rowid = f.rowid"
        return self._select(tables, condition, "f.rowid", phrase=phrase, **arguments)

    def _scan(self, word: str, condition: str = "1", after: int = 0) -> Iterator[int]:
        """Read the messages after a row id, the newest first.

        It goes batch by batch, since a query that runs out of time loses its last row.
        """
        query = "SELECT max(rowid) FROM messages WHERE rowid <= ?"
        (last,) = self._db.execute(query, [2**62]).fetchone()
        while last and last > after:
            first = max(after, last - BATCH) + 1
            yield from self._read(
                word, f"{condition} AND m.rowid BETWEEN :first AND :last", first=first, last=last
            )
            (last,) = self._db.execute(query, [first - 1]).fetchone()

    def _read(self, word: str, condition: str, **bounds: int) -> Iterator[int]:
        return self._select(
            "messages m", f"{condition} AND {_has_word(word)}", "m.rowid", word=word, **bounds
        )

    def _select(self, tables: str, condition: str, order: str, **arguments: object) -> Iterator[int]:
        query = f"""
            SELECT s.rowid FROM {tables} CROSS JOIN sessions s ON s.id = m.session_id
            WHERE {condition} AND +s.source NOT IN {UNATTENDED} ORDER BY {order} DESC"""
        return (rowid for (rowid,) in self._db.execute(query, arguments))


def _phrase(word: str) -> str:
    """Return the word as a query of an index, in which nothing is taken for an operator."""
    return '"' + word.replace('"', '""') + '"'


def _may_have(word: str) -> str:
    """Return SQL that rules out most messages without the word, in a quarter of the time of `_has_word`."""
    pattern = re.sub("[^A-Za-z0-9]", "_", word)  # LIKE ignores case only in ASCII
    return f"m.content LIKE '%{pattern}%'"


def _has_word(word: str) -> str:
    """Return SQL for whether a message has `:word`, in any case. SQLite's `lower` knows only ASCII."""
    folded = "lower({})"
    for small, capital in {(letter.lower(), letter.upper()) for letter in word if not letter.isascii()}:
        if small != capital and len(small) == len(capital) == 1:
            folded = f"replace({folded}, char({ord(capital)}), char({ord(small)}))"
    return f"instr({folded.format('m.content')}, {folded.format(':word')})"


def _is_unspaced(word: str) -> bool:
    return not word.isascii() and re.search(_UNSPACED, word) is not None
