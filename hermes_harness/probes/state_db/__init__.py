"""Reads a profile's state.db: the sessions to list, the state of their turns, and the month's spending.

It works on any schema from Hermes 0.13 on. No query returns a message's text.
"""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from ... import safe_io
from ...base import values
from ...base.environment import Environment
from ...base.survey import Reading, Source, Survey
from ...base.vocabulary import Holder
from . import (
    activity,
    blocks,
    folders,
    goals,
    high_water,
    last_message,
    listing,
    recent_sessions,
    session_count,
    usage_totals,
)
from .admissions import Admissions, AdmissionTable
from .lineage import Lineage, Row
from .owners import JOB, Owners
from .schema import Schema
from .spending import Cost, Spend, Spending

RECENT_SECONDS = 24 * 3600
LIMIT_SECONDS = 8 * 24 * 3600  # a weekly limit that a last message names has lifted by then


class Request(NamedTuple):
    """What to read besides the most recent sessions."""

    busy: Sequence[str]  # sessions to list however old they are
    shown: Sequence[str]  # the same, unless they are empty
    asked: Sequence[str]  # the same, even if they are archived
    midnights: list[float]  # the bounds of the days of the usage
    sums: bool  # whether the usage is wanted


class Spender(NamedTuple):
    """A conversation or a job, with what it has cost."""

    cost: Cost
    conversation: listing.Conversation | None = None
    job_id: str | None = None
    can_be_resumed: bool = False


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
    session_count: int | None = None
    spending: list[Spend] | None = None
    is_summed: bool = False  # whether `spending` is complete
    sessions_key: str = ""  # changes when a session is added or deleted
    lifetime_costs: dict[str, Cost] = {}  # noqa: RUF012 - a record is never changed
    job_costs: dict[str, Cost] = {}  # noqa: RUF012 - within the month, by the job's id
    costliest: list["Spender"] = []  # noqa: RUF012 - within the month


SOURCE = Source[StateDb](
    "sessions",
    remedy="Check the database with `hermes doctor`.",
    describe=lambda state_db: f"{len(state_db.conversations)} listed, {len(state_db.working)} working",
)


def gather(survey: Survey, home: str, request: Request) -> Reading[StateDb]:
    return survey.read(SOURCE, read, f"{home}/state.db", request)


def read(env: Environment, path: str, request: Request) -> StateDb | None:
    with safe_io.database(path) as db:
        if db is None:
            return None
        schema = Schema(db)
        if schema.is_being_created():
            return None
        lineage = Lineage(db, schema)
        marks = high_water.read(db)
        latest = recent_sessions.latest(env, db, path, schema, lineage, marks)
        state_db = _read_sessions(env, db, schema, lineage, latest, request)
        state_db = state_db._replace(sessions_key=marks.sessions_key())
        owners = Owners(lineage)
        spending = Spending(db, schema, request.midnights)
        listed = [conversation.ids[-1] for conversation in state_db.conversations]
        with safe_io.time_permitting():
            if request.sums:
                totals = usage_totals.Summer(db, spending, owners, request.midnights).total(
                    env, path, marks, listed
                )
                state_db = _with_totals(state_db, totals, db, schema, lineage)
                count = session_count.count(env, db, path, schema, lineage, marks)
                state_db = state_db._replace(session_count=count)
                if totals.is_begun_anew:  # as after a deletion. A search then need not wait for them.
                    folders.read(env, db, path, schema, marks)
            elif request.asked:
                costs = {owner: owners.lifetime(owner, spending, without=[]) for owner in listed}
                state_db = state_db._replace(lifetime_costs=costs)
        return state_db


def _with_totals(
    state_db: StateDb, totals: usage_totals.Totals, db: sqlite3.Connection, schema: Schema, lineage: Lineage
) -> StateDb:
    costliest = []
    for owner in blocks.costliest(totals.by_owner):
        cost = totals.by_owner[owner]
        if owner.startswith(JOB):
            costliest.append(Spender(cost, job_id=values.text(owner.removeprefix(JOB))))
        elif row := lineage.by_id(owner):
            chain = lineage.chain_of(row)
            conversation = listing.of_chain(db, schema, chain or [row])
            costliest.append(Spender(cost, conversation, can_be_resumed=lineage.is_found(chain)))
    jobs = {owner.removeprefix(JOB): cost for owner, cost in totals.by_owner.items() if owner.startswith(JOB)}
    return state_db._replace(
        spending=totals.spends,
        is_summed=totals.is_complete,
        lifetime_costs=totals.lifetimes,
        job_costs=jobs,
        costliest=costliest,
    )


def _read_sessions(
    env: Environment,
    db: sqlite3.Connection,
    schema: Schema,
    lineage: Lineage,
    latest: list[list[Row]],
    request: Request,
) -> StateDb:
    """Return the conversations to list, with all that tells what they are doing."""
    leases = activity.leases(env, db, schema, lineage)
    working = leases.holders if leases else {}
    abandoned = leases.abandoned if leases else {}
    subagents = activity.delegations(env, db, schema) | (leases.subagents if leases else {})
    admission_table = AdmissionTable(db, schema)
    recent = env.now - RECENT_SECONDS
    busy = [*request.busy, *working, *subagents, *admission_table.unsettled_sessions()]
    shown = [*request.shown, *abandoned, *goals.paused_since(db, schema, recent)]
    chains = latest + listing.listed_chains(lineage, shown)
    conversations, unlisted = listing.conversations(db, schema, lineage, chains, busy, request.asked)

    admissions = {each.ids[0]: admission_table.of(each.ids) for each in conversations}
    max_age = LIMIT_SECONDS if schema.release() == 22 else RECENT_SECONDS
    lately_used = [each.ids[0] for each in conversations if env.now - (each.last_message_at or 0) < max_age]
    last_messages = {session: last_message.read(db, schema, session) for session in lately_used}
    return StateDb(
        conversations=conversations,
        unlisted=unlisted,
        working=working,
        subagents=subagents,
        abandoned=abandoned,
        leases=leases.texts if leases else None,
        admissions={session: found for session, found in admissions.items() if found},
        last_messages={session: found for session, found in last_messages.items() if found},
        goals=goals.read(db, schema, [each.ids[0] for each in conversations]),
        release=schema.release(),
    )
