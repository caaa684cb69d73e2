"""Reads a profile's state.db: the sessions to list, and the state of their turns.

It works on any schema from Hermes 0.13 on. No query returns a message's text.
"""

import sqlite3
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ... import cache, safe_io
from ...base.environment import Environment
from ...base.survey import Reading, Source, Survey
from ...base.vocabulary import Holder
from . import activity, answers, goals, last_message, listing, served
from .admissions import Admissions, AdmissionTable
from .high_water import Marks
from .history import History
from .lineage import Lineage, Row
from .schema import Schema

RECENT_SECONDS = 24 * 3600
REMEMBERED_SECONDS = 3600  # so that the caches on disk are made anew each day, even if nothing is written
LIMIT_SECONDS = 8 * 24 * 3600  # a weekly limit that a last message names has lifted by then


class Request(NamedTuple):
    """What to read besides the most recent sessions."""

    busy: Sequence[str]  # sessions to list however old they are
    shown: Sequence[str]  # the same, unless they are empty
    asked: Sequence[str]  # the same, even if they are archived
    sums: bool  # whether the sessions are to be counted
    sought: Sequence[str] = ()  # sessions of which it matters only whether this database has them


class StateDb(NamedTuple):
    """What a database holds. Each dict goes by the id of one of a conversation's sessions."""

    conversations: list[listing.Conversation]
    unlisted: set[str]  # busy, but archived or not the user's own
    working: dict[str, Holder]  # by the lease of its own turn
    subagents: dict[str, list[Holder]]
    abandoned: dict[str, float]  # when each turn began whose process has died
    leases: list[str] | None  # None if this Hermes has no turn leases
    admissions: dict[str, Admissions]
    last_messages: dict[str, last_message.LastMessage]  # only recent ones
    goals: dict[str, list[goals.StoredGoal]]
    release: int
    leased_at: dict[str, float] = {}  # for each of `working`
    replied_at: float = 0  # when a model last replied, in any session
    refused_at: dict[str, float] = {}  # when a session's login was last refused, however long ago
    found: frozenset[str] = frozenset()  # those of the sought sessions that it has
    api_answered_at: float = 0
    undelivered: list[served.Undelivered] = []
    session_count: int | None = None
    marks: Marks | None = None


SOURCE = Source[StateDb](
    "sessions",
    remedy="Check the database with `hermes doctor`.",
    describe=lambda state_db: f"{len(state_db.conversations)} listed, {len(state_db.working)} working",
)


def gather(survey: Survey, home: str, request: Request) -> Reading[StateDb]:
    return survey.read(SOURCE, read, f"{home}/state.db", request)


class _Snapshot(NamedTuple):
    state_db: StateDb
    claims: activity.Claims
    activity: activity.Activity  # by which its conversations were chosen


def read(env: Environment, path: str, request: Request) -> StateDb | None:
    """Return what the database holds. It is opened only if it has changed, or a process in it has ended."""

    def holds(last: _Snapshot | None) -> bool:
        if last is None:
            return True
        is_whole = last.state_db.session_count is not None
        return is_whole and activity.judge(env, last.claims) == last.activity

    key = [safe_io.database_fingerprint(path), request]
    read_now = partial(_read, env, path, request)
    snapshot = cache.remembered(env, path, key, read_now, max_age=REMEMBERED_SECONDS, holds=holds)
    if snapshot is None:
        return None
    state_db = snapshot.state_db
    max_age = LIMIT_SECONDS if state_db.release == 22 else RECENT_SECONDS
    recent = {
        session: last for session, last in state_db.last_messages.items() if env.now - last.at < max_age
    }
    return state_db._replace(last_messages=recent)


def _read(env: Environment, path: str, request: Request) -> _Snapshot | None:
    with safe_io.database(path) as db:
        if db is None or (schema := Schema(db)).is_being_created():
            return None
        lineage = Lineage(db, schema)
        history = History(env, db, path, schema)
        latest = history.latest(lineage)
        try:
            claims = activity.claims(db, schema, lineage)
            going_on = activity.judge(env, claims)
            state_db = _read_sessions(db, schema, lineage, latest, going_on, request)._replace(
                leases=None if claims.leases is None else [each.text for each in claims.leases],
                marks=history.marks,
            )
            with safe_io.time_permitting():
                if request.sums:
                    state_db = state_db._replace(session_count=history.count(lineage))
        finally:  # also at the database's deadline
            history.store()
        return _Snapshot(state_db, claims, going_on)


def _read_sessions(
    db: sqlite3.Connection,
    schema: Schema,
    lineage: Lineage,
    latest: list[list[Row]],
    going_on: activity.Activity,
    request: Request,
) -> StateDb:
    """Return the conversations to list, with all that tells what they are doing."""
    working, leased_at, subagents, abandoned, paused = going_on
    admission_table = AdmissionTable(db, schema)
    of_api = served.requests(db, schema)
    busy = [*request.busy, *working, *subagents, *admission_table.unsettled_sessions(), *of_api.failed]
    shown = [*request.shown, *abandoned, *paused]
    chains = latest + listing.listed_chains(lineage, shown)
    conversations, unlisted = listing.conversations(db, schema, lineage, chains, busy, request.asked)

    admissions = {each.ids[0]: admission_table.of(each.ids) for each in conversations}
    last_messages = {each.ids[0]: last_message.read(db, schema, each.ids[0]) for each in conversations}
    replies = [last.at for last in last_messages.values() if last and last.ending in ("reply", "limit")]
    newest = answers.read(db, schema)
    return StateDb(
        conversations=conversations,
        unlisted=unlisted,
        working=working,
        leased_at=leased_at,
        subagents=subagents,
        abandoned=abandoned,
        leases=None,
        admissions={session: found for session, found in admissions.items() if found},
        last_messages={session: found for session, found in last_messages.items() if found},
        goals=goals.read(db, schema, [each.ids[0] for each in conversations]),
        release=schema.release(),
        replied_at=max([newest.replied_at, *replies]),
        refused_at=newest.refused_at,
        api_answered_at=of_api.answered_at,
        undelivered=served.undelivered(db, schema),
        found=frozenset(session for session in request.sought if lineage.by_id(session)),
    )
