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
CHECKED_ROWS = 2048  # of usage, for a corrected cost. In an older row, that shows the next day
BLOCK = 16  # such rows
RECENT = 8  # sessions that are always read again. Hermes may store the cost of a call after its message


class Progress(NamedTuple):
    """How far a profile has been read."""

    marks: high_water.Marks | None = None
    marked_at: float = 0
    fingerprint: list[str] = []  # of the database, if it had been still for a while
    recent: list[int] = []  # row ids, the latest first
    cost_sums: str = "{}"  # JSON, since to check each one's shape would take long
    due_below: int = 2**62  # the row id below which the span's sessions are yet to be read; 0 when all are
    owners: list[str] = []  # the conversations whose every session is read, however old


class Owner(NamedTuple):
    """What names a conversation that has spent."""

    conversation: listing.Conversation
    can_be_resumed: bool


class Span(NamedTuple):
    start: float
    end: float = float("inf")


def progress_of(book: Book, profiles: Sequence[str]) -> dict[str, Progress]:
    notes = book.notes([f"profile {name}" for name in profiles])
    return {name: shapes.load(Progress, json.loads(notes.get(f"profile {name}", "{}"))) for name in profiles}


def catch_up(
    env: Environment,
    book: Book,
    profile: str,
    path: str,
    span: Span | None,
    owners: list[str],
    just_read: high_water.Marks | None,
) -> bool:
    """Read the sessions that were used since the last time, those of the owners, and some of the span's.

    Return False if the database has lost sessions or has been replaced, so that the book must start over.
    """
    before = progress_of(book, [profile])[profile]
    fingerprint = safe_io.database_fingerprint(path)
    is_due = span is not None and before.due_below > 0
    if before.fingerprint == fingerprint and not is_due and set(owners) <= set(before.owners):
        return True
    written_at = max(safe_io.modified_at(each) or 0 for each in (path, f"{path}-wal"))
    is_still = time.time_ns() / 1e9 - written_at > cache.SETTLING_SECONDS
    with safe_io.database(path) as db, safe_io.time_permitting():
        if db is None or (schema := Schema(db)).is_being_created():
            with book.transaction():
                book.write_notes({f"profile {profile}": shapes.dump(before._replace(due_below=0))})
            return before.marks is None
        marks = high_water.read(db, schema, just_read)
        if before.marks and not marks.follow(before.marks, db):
            return False
        catcher = _Catcher(env, book, profile, db, schema, written_at)
        now = before._replace(marks=marks, marked_at=env.now, fingerprint=fingerprint if is_still else [])
        if before.marks is None:
            now = now._replace(due_below=Progress().due_below)
        touched = high_water.touched(
            db, schema, before.marks or marks.a_step_back(), before.marked_at or env.now, env.now
        )
        catcher.read_touched(touched, span, owners, before, now)
        if span:
            catcher.read_span(span)
    return True


class _Catcher:
    def __init__(
        self,
        env: Environment,
        book: Book,
        profile: str,
        db: sqlite3.Connection,
        schema: Schema,
        written_at: float,
    ) -> None:
        self.env = env
        self.book = book
        self.profile = profile
        self.db = db
        self.schema = schema
        self.reader = Reader(db, schema, max(env.now, written_at), env.now)

    def read_touched(
        self, touched: list[int], span: Span | None, owners: list[str], before: Progress, now: Progress
    ) -> None:
        """Read these sessions and the recent ones, and every session of an owner that is new."""
        touched = list(dict.fromkeys(touched + before.recent))
        new_owners = [owner for owner in owners if owner not in before.owners]
        families = {owner: self.reader.lineage.descendants(owner) for owner in new_owners}
        whole = [owner for owner in owners if len(families.get(owner, ())) <= ROWS_A_REFRESH]
        rowids = touched + [rowid for owner in whole for rowid in families.get(owner, ())]
        cost_sums = self._cost_sums()
        rowids += self._corrected(before.cost_sums, cost_sums)
        rowids += self._with_a_rest(span) if span else []
        self._read(
            list(dict.fromkeys(rowids)),
            before,
            now._replace(recent=touched[:RECENT], owners=whole, cost_sums=cost_sums),
        )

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

    def _cost_sums(self) -> str:
        """Return the costs of the latest usage rows, by block. A correction leaves no other trace."""
        query = f"""
            SELECT json_group_object(block, usd) FROM (
                SELECT rowid / {BLOCK} AS block, total(estimated_cost_usd + actual_cost_usd) || '' AS usd
                FROM session_model_usage
                WHERE rowid > (SELECT max(rowid) FROM session_model_usage) - {CHECKED_ROWS} GROUP BY block)"""
        return str(self.db.execute(query).fetchone()[0]) if self.schema.has_usage_table() else "{}"

    def _corrected(self, before: str, now: str) -> list[int]:
        """Return the sessions of the blocks whose sums have changed."""
        query = f"""
            SELECT s.rowid FROM json_each(?) AS block
            CROSS JOIN session_model_usage u
                ON u.rowid >= block.value * {BLOCK} AND u.rowid < (block.value + 1) * {BLOCK}
            CROSS JOIN sessions s ON s.id = u.session_id"""
        earlier = json.loads(before)
        changed = [int(block) for block, usd in json.loads(now).items() if earlier.get(block, usd) != usd]
        return [rowid for (rowid,) in self.db.execute(query, [json.dumps(changed)])] if changed else []

    def _with_a_rest(self, span: Span) -> list[int]:
        """Return the sessions whose spending goes by their own row. `/model` changes that with no trace."""
        query = "SELECT rowid FROM sessions WHERE id IN (SELECT value FROM json_each(?))"
        sessions = self.book.with_a_rest(self.profile, day_of(span.start))
        return [rowid for (rowid,) in self.db.execute(query, [json.dumps(sessions)])]

    def _read(self, rowids: list[int], before: Progress, after: Progress) -> None:
        """Put the sessions in the book, with the progress. Another process may have done it meanwhile."""
        stored = self.reader.sessions(rowids)
        known = self.book.copies([each.key() for each in stored], self.profile)
        sessions = [each for each in stored if not self._is_known(each, known.get(each.key()))]
        saved = self.book.copies([each.key() for each in sessions], SAVED)
        owners: dict[str, Owner] = {}
        copies = {each.key(): self._figures(each, saved.get(each.key()), owners) for each in sessions}
        changed = {
            session: figures
            for session, figures in _with_projects(self.env, copies, saved).items()
            if figures.shares or session in known
        }
        notes = {f"owner {name}": shapes.dump(owner) for name, owner in owners.items()}
        with self.book.transaction():
            if progress_of(self.book, [self.profile])[self.profile] == before:
                self.book.replace(self.profile, changed)
                self.book.write_notes(notes | {f"profile {self.profile}": shapes.dump(after)})

    def _is_known(self, session: Stored, known: Figures | None) -> bool:
        if known is None:
            return False
        active_at, shares = self.reader.shares(session, known)
        return active_at <= known.active_at and shares == known.shares

    def _figures(self, session: Stored, saved: Figures | None, owners: dict[str, Owner]) -> Figures:
        """Return a session's figures, with no project yet, and add its conversation to `owners`."""
        owner, job, chain = self.reader.owner(session)
        if chain and owner not in owners:
            owners[owner] = self._owner(chain)
        folder = owners[owner].conversation.cwd if chain else values.text(session.folder)
        active_at, shares = self.reader.shares(session, saved)
        if saved and saved.profile == self.profile:  # it is no stale copy, even if it is from an older backup
            active_at = max(active_at, saved.active_at)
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
        is_no_checkout = checkouts[folder] == projects.by_path_alone(env.home, folder)
        return (
            before.project
            if before and before.folder == folder and is_no_checkout
            else checkouts[folder].project
        )

    return {
        session: figures._replace(project=project(session, figures.folder)) if figures.folder else figures
        for session, figures in copies.items()
    }
