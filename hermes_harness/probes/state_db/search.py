"""Finds the conversations that have every word of a search. It returns ids, and never any text.

It reads the sessions, the most recently active first, until no later one can be among the results. Hermes's
index only proposes some to read before the others, so its state changes no result.

Sessions are read by family: one that has no parent, with all that come from it. So a conversation is always
read whole, and its place in `Lineage` is looked up only if its family has every word.
"""

import json
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ... import safe_io
from ...base.environment import Environment
from ...base.errors import SourceError
from ...base.survey import Source, Survey, how_many
from .. import projects
from .lineage import FOUND_SOURCES, Lineage
from .matching import Word
from .schema import Schema

SECONDS = 30
PROPOSED = 15  # of the latest sessions, and for each word of the titles and the index
MAX_BATCH = 1000  # families for one thread and one snapshot, which so keeps no writer waiting for long
THREADS = min(4, os.cpu_count() or 1)

Family = Sequence[str]
Matches = dict[str, float]  # when each conversation was last active, by its id

SOURCE = Source[Matches](
    "search", remedy="Check the database with `hermes doctor`.", describe=how_many, seconds=SECONDS + 5
)


class Query(NamedTuple):
    words: list[Word]  # with none, every conversation matches that History would list
    limit: int
    is_glance: bool = False  # read only what is proposed


def read(env: Environment, path: str, query: Query) -> Matches:
    """Return at least the latest matches up to the limit, and one more if there is one."""
    search = _Search(env, path, query)
    try:
        search.run()
    except SourceError as error:
        message, hint = f"Could not search everything: {error}", error.hint and "Search again in a moment."
        if time.monotonic() > search.deadline:
            message = f"The older history in {path} was not searched within {SECONDS} s"
            hint = "Search again, or add a longer word."
        raise SourceError(message, hint=hint, salvaged=search.matches) from None
    return search.matches


class _Search:
    def __init__(self, env: Environment, path: str, query: Query) -> None:
        self._env = env
        self._path = path
        self._query = query
        self._checkouts: projects.Checkouts = {}
        self.deadline = time.monotonic() + SECONDS
        self.matches: Matches = {}

    def run(self) -> None:
        with safe_io.database(self._path) as db:
            if db is None or (schema := Schema(db)).is_being_created():
                return
            self._extend_deadline(db)
            families = _families(db, schema)
            proposed = {families.get(session, (session,)) for session in _proposed(db, self._query.words)}
            ranking = [] if self._query.is_glance else _ranking(db, schema, families)
        self.matches = self._read(self._env, self._path, list(proposed))
        size = PROPOSED
        while ranking and sum(at > ranking[0][1] for at in self.matches.values()) <= self._query.limit:
            self._read_side_by_side([family for family, _ in ranking[: size * THREADS]], size)
            ranking = ranking[size * THREADS :]
            size = min(4 * size, MAX_BATCH)

    def _read_side_by_side(self, families: list[Family], size: int) -> None:
        if time.monotonic() > self.deadline:
            raise SourceError("the time is up")
        survey = Survey(self._env)
        for start in range(0, len(families), size):
            survey.start(SOURCE, self._read, self._path, families[start : start + size])
        for reading in survey.readings:
            self.matches |= reading.value or {}
        for problem in survey.problems():
            raise SourceError(problem.message, hint=None if problem.hint == SOURCE.remedy else problem.hint)

    def _extend_deadline(self, db: sqlite3.Connection) -> None:
        db.set_progress_handler(lambda: time.monotonic() > self.deadline, 200_000)

    def _read(self, _env: Environment, path: str, families: list[Family]) -> Matches:
        """Return the matches in these families."""
        words = self._query.words
        with safe_io.database(path) as db:
            if db is None:
                raise SourceError(f"{path} has gone")
            self._extend_deadline(db)
            schema = Schema(db)
            names = self._names(db, schema, _members(families)) if words else {}
            having = []
            for word in words:
                sessions = _having(db, word, _members(families), names)
                families = [family for family in families if not sessions.isdisjoint(family)]
                having.append(sessions)
            return _conversations(db, schema, _members(families), having)

    def _names(self, db: sqlite3.Connection, schema: Schema, sessions: list[str]) -> dict[str, str]:
        """Return each session's title, folder, project and branch as one case-folded text."""
        columns = (
            f"s.id, {schema.text('title')}, {schema.working_folder()}, {schema.column('ended_at')} NOTNULL"
        )
        rows = _select(db, sessions, columns)
        folders = {folder for _, _, folder, _ in rows if folder and folder not in self._checkouts}
        self._checkouts.update(projects.gather(self._env, folders))
        names = {}
        for session, title, folder, has_ended in rows:
            project, branch, is_worktree = self._checkouts.get(folder, projects.Checkout(""))
            # The main checkout may have changed its branch since a session was closed.
            own = [title, folder, project, branch if is_worktree or not has_ended else None]
            names[session] = " ".join(filter(None, own)).casefold()
        return names


def _families(db: sqlite3.Connection, schema: Schema) -> dict[str, Family]:
    """Return the family of each session that has a parent or a child."""
    parent = schema.column("parent_session_id")
    ancestors = dict(db.execute(f"SELECT id, {parent} FROM sessions s WHERE {parent} > ''"))
    members: dict[str, list[str]] = {}
    for session in ancestors:
        root, seen = session, set()
        while root in ancestors and root not in seen:
            seen.add(root)
            root = ancestors[root]
        ancestors[session] = root
        members.setdefault(root, [root]).append(session)
    return {session: family for family in map(tuple, members.values()) for session in family}


def _ranking(
    db: sqlite3.Connection, schema: Schema, families: dict[str, Family]
) -> list[tuple[Family, float]]:
    """Return each family of the user's with its last activity, the latest first."""
    query = f"SELECT id, {schema.last_active()} FROM sessions s WHERE {FOUND_SOURCES} ORDER BY 2 DESC"
    ranking: dict[Family, float] = {}
    for session, active_at in db.execute(query):
        ranking.setdefault(families.get(session, (session,)), active_at)
    return list(ranking.items())


def _proposed(db: sqlite3.Connection, words: list[Word]) -> Iterator[str]:
    """Yield some sessions that are likely to match, and quick to find."""
    titled = "SELECT rowid FROM sessions WHERE title NOTNULL AND title LIKE ?"
    by_title = f"SELECT id FROM sessions WHERE rowid IN ({titled})"
    by_index = "SELECT session_id FROM messages_fts(?) f CROSS JOIN messages m ON m.rowid = f.rowid"
    queries: list[tuple[str, list[str]]] = [("SELECT id FROM sessions ORDER BY rowid", [])]
    for word in words:
        queries.append((f"{by_title} ORDER BY rowid", [f"%{word.text}%"]))
        queries.append((f"{by_index} ORDER BY f.rowid", ['"' + word.text.replace('"', " ") + '"']))
    for query, arguments in queries:
        with suppress(sqlite3.DatabaseError):  # the index is absent or damaged
            yield from [session for (session,) in db.execute(f"{query} DESC LIMIT {PROPOSED}", arguments)]


def _having(db: sqlite3.Connection, word: Word, sessions: list[str], names: dict[str, str]) -> set[str]:
    """Return those of the sessions that have the word."""
    named = {session for session in sessions if word.is_in_names(session, names.get(session, ""))}
    has_message = f"EXISTS (SELECT 1 FROM messages WHERE session_id = s.id AND {word.in_message()})"
    others = [session for session in sessions if session not in named]
    return named | {session for (session,) in _select(db, others, "s.id", has_message)}


def _conversations(
    db: sqlite3.Connection, schema: Schema, sessions: list[str], having: list[set[str]]
) -> Matches:
    """Return the conversations of these sessions that have a part in each of the sets."""
    lineage = Lineage(db, schema)
    is_wanted = lineage.is_found if having else lineage.is_listed
    parts: dict[str, set[str]] = {}
    for session in sessions:
        if having and not any(session in each for each in having):
            continue
        chain = lineage.owner_chain(lineage.by_id(session))
        if chain and is_wanted(chain):
            parts.setdefault(chain[0].id, set()).add(session)
    found = [newest for newest, own in parts.items() if all(own & each for each in having)]
    query = f"SELECT s.id, {schema.last_active()} FROM json_each(?) CROSS JOIN sessions s ON s.id = value"
    return dict(db.execute(query, [json.dumps(found)]))


def _members(families: list[Family]) -> list[str]:
    return [session for family in families for session in family if isinstance(session, str)]


def _select(db: sqlite3.Connection, sessions: list[str], columns: str, condition: str = "1") -> list[Any]:
    """Return the columns of those of the sessions that meet the condition.

    They come as one array, since threads that fetch row by row wait for each other at every row.
    """
    query = f"""SELECT json_group_array(json_array({columns}))
        FROM json_each(?) CROSS JOIN sessions s ON s.id = value WHERE {condition}"""
    rows: list[Any] = json.loads(db.execute(query, [json.dumps(sessions)]).fetchone()[0])
    return rows
