"""Brings a book up to date with one profile's database, at a cost that does not grow with the history."""

import json
import sqlite3
import time
from collections.abc import Sequence
from typing import NamedTuple

from .. import cache, safe_io
from ..base import shapes, values
from ..base.environment import Environment
from ..probes import projects
from ..probes.state_db import high_water, listing
from ..probes.state_db.lineage import Row
from ..probes.state_db.schema import Schema
from .book import SAVED, Book
from .days import day_of
from .figures import Figures, Reader, Stored

BATCH = 512  # sessions
ROWS_A_REFRESH = 8192
RECENT = 8  # sessions that are always read again. Hermes may store the cost of a call after its message


class Progress(NamedTuple):
    """How far a profile has been read."""

    marks: high_water.Marks | None = None
    marked_at: float = 0
    fingerprint: list[str] = []  # of the database, if it had been still for a while
    recent: list[int] = []  # row ids, the latest first
    due_below: int = 2**62  # the row id below which the span's sessions are yet to be read; 0 when all are
    owners: list[str] = []  # the conversations whose every session is read, however old


class Owner(NamedTuple):
    """What names a conversation that has spent."""

    conversation: listing.Conversation
    can_be_resumed: bool


class Span(NamedTuple):
    start: float
    end: float = float("inf")


class RewrittenError(Exception):
    """A database has lost sessions or has been replaced, so that the book must start over."""


def progress_of(book: Book, profiles: Sequence[str]) -> dict[str, Progress]:
    notes = book.notes([f"profile {name}" for name in profiles])
    return {name: shapes.load(Progress, json.loads(notes.get(f"profile {name}", "{}"))) for name in profiles}


def catch_up(
    env: Environment, book: Book, profile: str, path: str, span: Span | None, owners: list[str]
) -> None:
    """Read the sessions that were used since the last time, those of the owners, and some of the span's."""
    before = progress_of(book, [profile])[profile]
    fingerprint = safe_io.database_fingerprint(path)
    is_due = span is not None and before.due_below > 0
    if before.fingerprint == fingerprint and not is_due and set(owners) <= set(before.owners):
        return
    written_at = max(safe_io.modified_at(each) or 0 for each in (path, f"{path}-wal"))
    is_still = time.time_ns() / 1e9 - written_at > cache.SETTLING_SECONDS
    with safe_io.database(path) as db, safe_io.time_permitting():
        if db is None or (schema := Schema(db)).is_being_created():
            if before.marks:
                raise RewrittenError
            with book.transaction():
                book.write_notes({f"profile {profile}": shapes.dump(Progress(due_below=0))})
            return
        catcher = _Catcher(
            env, book, profile, db, schema, Reader(db, schema, max(env.now, written_at), env.now), before
        )
        catcher.read_touched(span, owners, fingerprint if is_still else [])
        if span:
            catcher.read_span(span)


class _Catcher(NamedTuple):
    env: Environment
    book: Book
    profile: str
    db: sqlite3.Connection
    schema: Schema
    reader: Reader
    before: Progress

    def read_touched(self, span: Span | None, owners: list[str], fingerprint: list[str]) -> None:
        before, now = self.before, self.env.now
        marks = high_water.read(self.db, self.schema)
        if before.marks is None:
            before = Progress(marks.a_step_back(), now)
        elif not marks.follow(before.marks, self.db):
            raise RewrittenError
        assert before.marks
        touched = high_water.touched(self.db, self.schema, before.marks, before.marked_at, now)
        touched = list(dict.fromkeys(touched + before.recent))
        families = {
            owner: self.reader.lineage.descendants(owner) for owner in owners if owner not in before.owners
        }
        whole = [owner for owner in owners if len(families.get(owner, ())) <= ROWS_A_REFRESH]
        rowids = touched + [rowid for owner in whole for rowid in families.get(owner, ())]
        rowids += self._with_other_models(span) if span else []
        progress = Progress(marks, now, fingerprint, touched[:RECENT], before.due_below, whole)
        self._read(list(dict.fromkeys(rowids)), self.before, progress)

    def read_span(self, span: Span) -> None:
        """Read the newest of the sessions that were active in the span. It finds them by indexes alone."""
        progress = progress_of(self.book, [self.profile])[self.profile]
        if not progress.due_below or progress.marks is None:
            return
        used = "SELECT session_id FROM session_model_usage WHERE last_seen >= :start"
        query = f"""
            SELECT rowid FROM sessions s WHERE +rowid < :below
            AND +rowid NOT IN (SELECT rowid FROM sessions WHERE started_at >= :end)
            AND (+rowid IN (SELECT rowid FROM sessions WHERE started_at >= :start)
                OR +id IN ({used if self.schema.has_usage_table() else ""})
                OR EXISTS (SELECT 1 FROM messages WHERE session_id = s.id AND timestamp >= :start))
            ORDER BY +rowid DESC LIMIT {ROWS_A_REFRESH + 1}"""
        due = [rowid for (rowid,) in self.db.execute(query, span._asdict() | {"below": progress.due_below})]
        for first in range(0, max(1, len(due[:ROWS_A_REFRESH])), BATCH):
            batch = due[first : first + BATCH]
            after = progress._replace(due_below=batch[-1] if len(due) > first + BATCH else 0)
            self._read(batch, progress, after)
            progress = after

    def _with_other_models(self, span: Span) -> list[int]:
        """Return the sessions whose model has changed. `/model` leaves no trace in any index."""
        query = f"""
            SELECT s.rowid FROM json_each(?) AS assumed CROSS JOIN sessions s ON s.id = assumed.key
            WHERE ifnull(nullif({self.schema.text("model")}, ''), 'unknown') != assumed.value"""
        assumed = self.book.assumed_models(self.profile, day_of(span.start))
        return [rowid for (rowid,) in self.db.execute(query, [json.dumps(assumed)])]

    def _read(self, rowids: list[int], before: Progress, after: Progress) -> None:
        """Put the sessions in the book, with the progress. Another process may have done it meanwhile."""
        sessions = self.reader.sessions(rowids)
        ids = [session.id for session in sessions]
        saved, known = self.book.copies(ids, SAVED), self.book.copies(ids, self.profile)
        owners: dict[str, Owner] = {}
        copies = {each.id: self._figures(each, saved.get(each.id), owners) for each in sessions}
        changed = {
            session: figures
            for session, figures in _with_projects(self.env, copies, saved).items()
            if figures != known.get(session) and (figures.shares or session in known)
        }
        notes = {f"owner {name}": shapes.dump(owner) for name, owner in owners.items()}
        with self.book.transaction():
            if progress_of(self.book, [self.profile])[self.profile] == before:
                self.book.replace(self.profile, changed)
                self.book.write_notes(notes | {f"profile {self.profile}": shapes.dump(after)})

    def _figures(self, session: Stored, saved: Figures | None, owners: dict[str, Owner]) -> Figures:
        """Return a session's figures, with no project yet, and add its conversation to `owners`."""
        owner, job, chain = self.reader.owner(session)
        if chain and owner not in owners:
            owners[owner] = self._owner(chain)
        folder = owners[owner].conversation.cwd if chain else values.text(session.folder)
        active_at, shares = self.reader.shares(session, saved)
        return Figures(active_at, self.profile, folder, "", owner, job, shares)

    def _owner(self, chain: list[Row]) -> Owner:
        return Owner(listing.of_chain(self.db, self.schema, chain), self.reader.lineage.is_found(chain))


def _with_projects(
    env: Environment, copies: dict[str, Figures], saved: dict[str, Figures]
) -> dict[str, Figures]:
    """Return the copies with their projects. One whose checkout has gone keeps the saved project."""
    forgetful = Environment(env.variables)  # so that the folders of the listed sessions stay remembered
    checkouts = projects.gather(forgetful, {figures.folder for figures in copies.values()} - {""})

    def project(session: str, folder: str) -> str:
        before = saved.get(session)
        if (
            before
            and before.folder == folder
            and checkouts[folder] == projects.by_path_alone(env.home, folder)
        ):
            return before.project
        return checkouts[folder].project

    return {
        session: figures._replace(project=project(session, figures.folder)) if figures.folder else figures
        for session, figures in copies.items()
    }
