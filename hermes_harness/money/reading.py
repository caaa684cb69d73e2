"""Gives the spending of a span of days from a book that is up to date, and saves the book."""

import json
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from functools import partial
from typing import NamedTuple

from .. import __version__, cache, own_files, safe_io
from ..base import shapes
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.survey import Source, Survey
from ..probes import process, profiles
from ..probes.state_db.high_water import Marks
from . import book as books
from .amounts import Cost, Prices, Spend, summed_by, with_own_price
from .book import SAVED, Book, BookError
from .catching_up import ROWS_A_REFRESH, Owner, Span, catch_up, progress_of
from .days import day_of, midnight
from .figures import Figures

TOP = 5


class Spending(NamedTuple):
    whole: frozenset[str] = frozenset()  # the profiles whose every session in the span has been read
    spends: list[Spend] = []  # a report's have every detail. A refresh's have no project and no owner,
    of_projects: list[Spend] = []  # for it has this month's sums by project,
    of_costliest: list[Spend] = []  # and those of the costliest owners
    lifetimes: dict[str, Cost] = {}  # of the conversations that were asked for, if known
    notes: dict[str, str] = {}  # on the conversations that have spent
    trouble: str = ""  # why what was saved is not counted

    def owner(self, owner: str) -> Owner | None:
        note = self.notes.get(f"owner {owner}")
        return shapes.load(Owner, json.loads(note)) if note else None


class Wanted(NamedTuple):
    folders: dict[str, str]  # each profile's home
    unread: list[str]  # the profiles whose database cannot be read now
    owners: dict[str, list[str]]  # each profile's conversations whose lifetime cost is wanted
    since: date | None  # the first day of the span; None for no span
    prices: Prices
    marks: dict[str, Marks | None] = {}  # as this poll has read them


SOURCE = Source[Spending](
    "spent", remedy="Check the disk.", describe=lambda found: f"{len(found.whole)} summed", seconds=8
)


def saved_path(env: Environment, root: str) -> str:
    return f"{env.state}/spent-{root}.db"


def _cache_path(env: Environment, root: str) -> str:
    """Return the path of the book that is kept up to date. A notifier saves only what is in it."""
    with suppress(OSError):
        os.makedirs(env.cache, 0o700, exist_ok=True)
    if not os.access(env.cache, os.W_OK):
        with suppress(OSError):
            own_files.make_private_folder(env.runtime)
            return f"{env.runtime}/book-{root}.db"
    return f"{env.cache}/book-{root}.db"


def gather(survey: Survey, wanted: Wanted) -> Spending:
    """Return the spending from `wanted.since` on. A large history takes several calls to become whole."""
    env, root = survey.env, profiles.root_digest(survey.env)
    key = [wanted, _key(env, root, wanted)]
    key += [safe_io.database_fingerprint(f"{folder}/state.db") for folder in _readable(wanted).values()]

    def read() -> Spending:
        return survey.start(SOURCE, _read_cached, _cache_path(env, root), root, wanted).value or Spending()

    spending = cache.remembered(
        env, "spending", key, read, holds=lambda last: last.whole >= _readable(wanted).keys()
    )
    if spending.trouble:
        survey.read(SOURCE, _report, saved_path(env, root), spending.trouble)
    return spending


def of_month(env: Environment, folders: dict[str, str], first: date, end: date, prices: Prices) -> Spending:
    """Return all spending between two days, however long it takes to read. Raises SourceError."""
    try:
        return _of_month(env, folders, first, end, prices)
    except BookError as error:
        raise SourceError(f"the month could not be added up: {error}") from None


def _of_month(env: Environment, folders: dict[str, str], first: date, end: date, prices: Prices) -> Spending:
    wanted = Wanted(folders, [], {}, first, prices)
    is_over = midnight(end) <= env.now
    span = Span(midnight(first), midnight(end)) if is_over else Span(midnight(first))
    root = profiles.root_digest(env)
    with books.opened("") as book:
        if trouble := _start_over(env, book, root, wanted):
            _report(env, saved_path(env, root), trouble)
        for name, folder in folders.items():
            while (before := progress_of(book, [name])[name]).due_below:
                catch_up(env, book, name, f"{folder}/state.db", span, [], None)
                if progress_of(book, [name])[name].due_below == before.due_below:
                    raise SourceError(f"{folder}/state.db could not be read to its end; try again")
        spends = book.spends(first.isoformat(), end.isoformat())
        notes = book.notes({f"owner {spend.owner}" for spend in spends})
    return Spending(frozenset(folders), [with_own_price(spend, prices) for spend in spends], notes=notes)


def save(env: Environment, root: str | None) -> None:
    """Save what has changed in the cache's book. What fails is tried again at the next call."""
    path = _cache_path(env, root or "")
    if root and os.path.isfile(path):
        cache.remembered(
            env, "saved", safe_io.fingerprint(path), partial(_save, path, saved_path(env, root)), holds=bool
        )


def _save(path: str, to_path: str) -> bool:
    with suppress(BookError, OSError), books.opened(path) as book, book.transaction():
        while copies := book.unsaved(ROWS_A_REFRESH):
            _write_saved(to_path, copies)
            book.replace(SAVED, copies)
        return True
    return False


def _write_saved(path: str, copies: Mapping[str, Figures]) -> None:
    try:
        with books.opened(path, must_last=True) as saved, saved.transaction():
            saved.replace(SAVED, copies)
    except BookError as error:
        if error.is_damaged:
            os.replace(path, path + own_files.DAMAGED)
        raise


def _report(_env: Environment, path: str, trouble: str) -> Spending:
    hint = "Deleted sessions are not counted. If it is damaged, delete the file."
    raise SourceError(f"{path} could not be read: {trouble}", hint=hint)


def _readable(wanted: Wanted) -> dict[str, str]:
    return {name: folder for name, folder in wanted.folders.items() if name not in wanted.unread}


def _key(env: Environment, root: str, wanted: Wanted) -> list[object]:
    """Return what a book in the cache holds for.

    It is made anew each day for the edits that leave no trace, and at each boot since it is never synced.
    """
    saved_file = None
    with suppress(OSError):
        saved_file = os.stat(saved_path(env, root)).st_ino
    names = sorted(wanted.folders)
    return [__version__, process.boot_id(), day_of(env.now), time.timezone, saved_file, names]


def _start_over(env: Environment, book: Book, root: str, wanted: Wanted) -> str:
    """Make the book a copy of the saved one. Return why that cannot be read, or ""."""
    path = saved_path(env, root)
    try:
        book.start_over(path if os.path.lexists(path) else None, {"key": _key(env, root, wanted)})
    except BookError as error:
        book.start_over(None, {})  # with no key, so that it is tried again
        return str(error)
    return ""


def _read_cached(env: Environment, path: str, root: str, wanted: Wanted) -> Spending:
    """Read through the book in the cache or, if that cannot be used, through one that does not last."""
    read = partial(_read, env, root, wanted)
    try:
        return read(path)
    except BookError as error:
        if error.is_damaged:
            own_files.delete(path)
        return read("")


def _read(env: Environment, root: str, wanted: Wanted, path: str) -> Spending:
    span = Span(midnight(wanted.since)) if wanted.since else None
    unread = list(wanted.unread)

    def follows(book: Book, name: str, folder: str) -> bool:
        try:
            return catch_up(
                env,
                book,
                name,
                f"{folder}/state.db",
                span,
                wanted.owners.get(name, []),
                wanted.marks.get(name),
            )
        except SourceError:  # it was readable a moment ago, and the next poll reports it
            unread.append(name)
            return True

    with books.opened(path) as book:
        trouble = ""
        homes = _readable(wanted).items()
        is_current = book.notes(["key"]).get("key") == json.dumps(_key(env, root, wanted))
        if not (is_current and all(follows(book, *home) for home in homes)):
            trouble = _start_over(env, book, root, wanted)
            for home in homes:
                follows(book, *home)
        with book.transaction("DEFERRED"):
            return _spending(env, book, wanted._replace(unread=unread))._replace(trouble=trouble)


def _spending(env: Environment, book: Book, wanted: Wanted) -> Spending:
    progress = progress_of(book, list(wanted.folders))
    unfinished = {name for name, each in progress.items() if each.due_below}

    def counted(spends: list[Spend]) -> list[Spend]:
        """Return the spends at the user's prices. In an unfinished profile, a session may yet be found."""
        present = [each._replace(is_gone=False) if each.profile in unfinished else each for each in spends]
        return [with_own_price(each, wanted.prices) for each in present]

    asked = {owner for owners in wanted.owners.values() for owner in owners}
    known = sorted(asked.intersection(owner for each in progress.values() for owner in each.owners))
    costs = summed_by(lambda spend: spend.owner, counted(book.lifetimes(known)))
    spending = Spending(lifetimes=dict.fromkeys(known, Cost()) | costs)
    if wanted.since is None:
        return spending
    month = day_of(env.now)[:7]
    after_month = f"{month}-32"
    spends = counted(book.spends(wanted.since.isoformat(), after_month, by=("day", "profile", "job")))
    own_priced = {spend.model for spend in spends if spend.priced == "own"}
    costliest = counted(book.costliest(month, after_month, TOP, own_priced))
    return spending._replace(
        whole=frozenset(progress.keys() - unfinished - set(wanted.unread)),
        spends=spends,
        of_projects=counted(book.spends(month, after_month, by=("profile", "project"))),
        of_costliest=costliest,
        notes=book.notes({f"owner {spend.owner}" for spend in costliest}),
    )
