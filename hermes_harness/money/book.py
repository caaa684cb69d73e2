"""The book: a SQLite file with the figures of each copy of each session, and their totals.

A copy is in a profile, or is the saved one. Of a session's copies only the latest counts, and the session is
gone if it has none but the saved one. The saved book has only saved copies. Version 1 is `_TABLES`.
"""

import json
import sqlite3
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from .. import own_files
from .amounts import API_OWNER, Amounts, Spend
from .figures import REST, Figures, Share

VERSION = 1
SAVED = ""  # the place of a saved copy
DETAILS = ("day", "profile", "project", "owner", "job")  # of a spend

_AMOUNTS = ", ".join(Amounts._fields)
_SPENDER = "day, profile, project, owner, job, model, priced"
_COPY = f"active_at, profile, folder, project, owner, job, part, day, model, priced, {_AMOUNTS}"
_TABLES = f"""
    CREATE TABLE IF NOT EXISTS shares (
        session, place, {_COPY},
        PRIMARY KEY (session, place, part, day, priced)) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS totals (
        {_SPENDER}, is_gone, {_AMOUNTS}, PRIMARY KEY ({_SPENDER}, is_gone)) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS totals_by_owner ON totals (owner);
    CREATE INDEX IF NOT EXISTS rests ON shares (place, day)
        WHERE part = '{REST}' AND owner NOT IN ('', '{API_OWNER}');
    CREATE TABLE IF NOT EXISTS unsaved (session PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS notes (name PRIMARY KEY, value) WITHOUT ROWID;
    PRAGMA user_version = {VERSION};"""

_AMONG = "IN (SELECT value FROM json_each(:names))"
_WITHIN = "day >= :since AND day < :before"
_COUNTED = f"""shares s WHERE session {_AMONG} AND place = (
    SELECT place FROM shares WHERE session = s.session
    ORDER BY active_at DESC, place = '{SAVED}', place != 'default', place LIMIT 1)"""
_IS_GONE = f"NOT EXISTS (SELECT 1 FROM shares WHERE session = s.session AND place != '{SAVED}')"
_ADD_TO_TOTALS = f"""
    INSERT INTO totals
    SELECT {_SPENDER}, {_IS_GONE}, {", ".join(f":sign * {name}" for name in Amounts._fields)} FROM {_COUNTED}
    ON CONFLICT DO UPDATE SET {", ".join(f"{name} = {name} + excluded.{name}" for name in Amounts._fields)}"""


class BookError(Exception):
    """A book cannot be used. It is no error of SQLite's, which would be laid to Hermes's database."""

    def __init__(self, reason: str, *, is_damaged: bool = False) -> None:
        super().__init__(reason)
        self.is_damaged = is_damaged


@contextmanager
def opened(path: str, *, must_last: bool = False) -> Iterator["Book"]:
    """Open a book, and make it if need be. With no path, it lasts until it is closed. Raises BookError."""
    with _explained(), own_files.database(path) as db:
        db.execute(f"PRAGMA synchronous = {'FULL' if must_last else 'OFF'}")
        if not _version(db, "main"):
            db.executescript(f"BEGIN IMMEDIATE; {_TABLES} COMMIT")
        yield Book(db)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BookError(str(error.strerror)) from None
    except sqlite3.Error as error:
        is_damaged = getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))
        raise BookError(str(error), is_damaged=is_damaged) from None


def _version(db: sqlite3.Connection, name: str) -> int:
    (version,) = db.execute(f"PRAGMA {name}.user_version").fetchone()
    if version > VERSION:
        raise BookError("it is from a later release")
    return int(version)


class Book:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    @contextmanager
    def transaction(self, kind: str = "IMMEDIATE") -> Iterator[None]:
        with _explained(), self._db:
            self._db.execute(f"BEGIN {kind}")
            yield

    def start_over(self, saved_path: str | None, notes: Mapping[str, object]) -> None:
        """Make the book a copy of the saved one, with these notes."""
        with _explained():
            self._run("ATTACH :uri AS saved", uri=own_files.read_only_uri(saved_path) if saved_path else "")
        try:
            with self.transaction():
                for table in ("shares", "totals", "unsaved", "notes"):
                    self._run(f"DELETE FROM main.{table}")
                    if _version(self._db, "saved"):
                        self._run(f"INSERT INTO main.{table} SELECT * FROM saved.{table}")
                self.write_notes(notes)
        finally:
            self._run("DETACH saved")

    def notes(self, names: Collection[str]) -> dict[str, str]:
        """Return the JSON that a book in the cache has noted beside its figures."""
        return dict(self._run(f"SELECT name, value FROM notes WHERE name {_AMONG}", names))

    def write_notes(self, notes: Mapping[str, object]) -> None:
        rows = [(name, json.dumps(value)) for name, value in notes.items()]
        self._db.executemany("REPLACE INTO notes VALUES (?, ?)", rows)

    def copies(self, sessions: Collection[str], place: str) -> dict[str, Figures]:
        return self._figures(f"shares WHERE session {_AMONG} AND place = :place", sessions, place=place)

    def replace(self, place: str, copies: Mapping[str, Figures]) -> None:
        """Put these copies of sessions in one place, and keep the totals true. Call it in a transaction."""
        if not copies:
            return
        rows = [
            (session, place, *figures[:-1], *share[:-1], *share.amounts)
            for session, figures in copies.items()
            for share in figures.shares
        ]
        self._run(_ADD_TO_TOTALS, copies, sign=-1)
        self._run(f"DELETE FROM shares WHERE session {_AMONG} AND place = :place", copies, place=place)
        self._db.executemany(f"INSERT INTO shares VALUES ({', '.join('?' * 18)})", rows)
        self._run(_ADD_TO_TOTALS, copies, sign=1)
        if place == SAVED:
            self._run(f"DELETE FROM unsaved WHERE session {_AMONG}", copies)
        else:
            self._run("INSERT OR IGNORE INTO unsaved SELECT value FROM json_each(:names)", copies)

    def unsaved(self, most: int) -> dict[str, Figures]:
        """Return the copy that counts of sessions that have changed since they were saved."""
        self._run(
            "DELETE FROM unsaved WHERE NOT EXISTS (SELECT 1 FROM shares WHERE session = unsaved.session)"
        )
        sessions = [session for (session,) in self._run("SELECT session FROM unsaved LIMIT :most", most=most)]
        return self._figures(_COUNTED, sessions)

    def with_a_rest(self, place: str, since: str) -> list[str]:
        """Return the sessions of conversations whose own rows have counted something since a day."""
        query = f"""
            SELECT DISTINCT session FROM shares INDEXED BY rests
            WHERE part = '{REST}' AND owner NOT IN ('', '{API_OWNER}') AND place = :place AND day >= :since"""
        return [session for (session,) in self._run(query, place=place, since=since)]

    def spends(self, since: str, before: str, by: Sequence[str] = DETAILS) -> list[Spend]:
        """Return the totals between two days. Those that differ only in other details are added up."""
        return self._totals(by, _WITHIN, since=since, before=before)

    def costliest(self, since: str, before: str, most: int, priced_models: Collection[str]) -> list[Spend]:
        """Return the totals of at least the costliest owners, whatever these models' prices are."""
        condition = f"""{_WITHIN} AND owner IN (
            SELECT * FROM (
                SELECT owner FROM totals WHERE {_WITHIN} AND NOT is_gone GROUP BY profile, owner, job
                ORDER BY sum(nanos) DESC, sum(input + output + cache_read + cache_write) DESC LIMIT :most)
            UNION SELECT owner FROM totals WHERE {_WITHIN} AND priced = 'no' AND model {_AMONG})"""
        by = ("profile", "owner", "job")
        return self._totals(by, condition, priced_models, since=since, before=before, most=most)

    def lifetimes(self, owners: Collection[str]) -> list[Spend]:
        """Return all that conversations have spent. A request to the API is its own owner here."""
        requests = f"""
            SELECT '', '', '', value, '', model, priced, 0, {_AMOUNTS} FROM json_each(:names)
            CROSS JOIN shares ON session BETWEEN value || ' ' AND value || '!' AND place != '{SAVED}'"""
        return self._totals(["owner"], f"owner {_AMONG} AND NOT is_gone", owners) + self._spends(
            requests, owners
        )

    def _totals(
        self, by: Sequence[str], condition: str, names: Collection[str] = (), **arguments: object
    ) -> list[Spend]:
        details = ", ".join(name if name in by else "''" for name in DETAILS)
        sums = ", ".join(f"sum({name})" for name in Amounts._fields)
        query = f"""
            SELECT {details}, model, priced, is_gone, {sums} FROM totals WHERE {condition}
            GROUP BY {", ".join(by)}, model, priced, is_gone"""
        return self._spends(query, names, **arguments)

    def _spends(self, query: str, names: Collection[str] = (), **arguments: object) -> list[Spend]:
        rows = self._run(query, names, **arguments)
        return [Spend._make((*row[:8], Amounts._make(row[8:]))) for row in rows if any(row[8:])]

    def _figures(self, source: str, sessions: Collection[str], **arguments: object) -> dict[str, Figures]:
        query = f"SELECT session, {_COPY} FROM {source} ORDER BY session, part, day, priced"
        found: dict[str, Figures] = {}
        for row in self._run(query, sessions, **arguments):
            figures = found.setdefault(row[0], Figures._make((*row[1:7], [])))
            figures.shares.append(Share._make((*row[7:11], Amounts._make(row[11:]))))
        return found

    def _run(self, query: str, names: Collection[str] = (), **arguments: object) -> list[Any]:
        with _explained():
            return self._db.execute(query, arguments | {"names": json.dumps(list(names))}).fetchall()
