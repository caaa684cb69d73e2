"""Reads what state.db records about running work: the leases of turns, and subagents in the background."""

import re
import sqlite3
from typing import NamedTuple

from ...base import values
from ...base.environment import Environment
from ...base.vocabulary import Holder
from .. import process
from . import goals
from .lineage import Lineage
from .schema import Schema

MAX_ROWS = 1000
MAX_AGE_SECONDS = 24 * 3600  # of an abandoned lease, or a pause

_ID = f"substr(CAST({{}} AS TEXT), 1, {values.MAX_TEXT})"


class Lease(NamedTuple):
    """Hermes holds a lease for the length of a turn, from 0.20 on."""

    conversation: str
    text: str  # names its turn and its process
    acquired_at: float
    expires_at: float
    works_for: str | None  # the conversation, if the lease is a subagent's


class Delegation(NamedTuple):
    """A subagent that runs in the background."""

    works_for: str
    pid: int | None
    start_ticks: int | None


class Claims(NamedTuple):
    """What the database says is going on. Only the clock and the processes tell whether that is still so."""

    leases: list[Lease] | None  # None if this Hermes has none
    delegations: list[Delegation]
    paused_at: dict[str, float]  # when each goal or loop has paused itself


class Activity(NamedTuple):
    """What is going on. Conversations are the keys."""

    working: dict[str, Holder]
    leased_at: dict[str, float]  # when each of those took its lease
    subagents: dict[str, list[Holder]]
    abandoned: dict[str, float]  # when each lease was taken whose process has died
    paused: list[str]


def claims(db: sqlite3.Connection, schema: Schema, lineage: Lineage) -> Claims:
    return Claims(_leases(db, schema, lineage), _delegations(db, schema), goals.paused_at(db, schema))


def judge(env: Environment, claimed: Claims) -> Activity:
    paused = [session for session, at in claimed.paused_at.items() if env.now - at <= MAX_AGE_SECONDS]
    found = Activity(working={}, leased_at={}, subagents={}, abandoned={}, paused=paused)
    for lease in claimed.leases or ():
        if env.now - lease.expires_at > MAX_AGE_SECONDS or not re.search(r"\bpid=\d", lease.text):
            continue
        holder = _lease_holder(env, lease)
        if holder is None:
            found.abandoned[lease.conversation] = lease.acquired_at
        elif lease.expires_at <= env.now:
            continue
        elif holder.surface != "subagent":
            found.working[lease.conversation] = holder
            found.leased_at[lease.conversation] = lease.acquired_at
        elif lease.works_for:
            found.subagents.setdefault(lease.works_for, []).append(holder._replace(surface=None))
    by_lease = set(found.subagents)
    for works_for, pid, start_ticks in claimed.delegations:
        if works_for not in by_lease and (owner := process.started(env, pid, start_ticks)):
            found.subagents.setdefault(works_for, []).append(Holder(owner.pid, None))
    return found


def _leases(db: sqlite3.Connection, schema: Schema, lineage: Lineage) -> list[Lease] | None:
    if not schema.columns_of("session_turn_leases"):
        return None
    query = f"""
        SELECT {_ID.format("conversation_id")}, substr(CAST(holder AS TEXT), 1, 1000), acquired_at, expires_at
        FROM session_turn_leases WHERE holder NOTNULL ORDER BY expires_at DESC LIMIT {MAX_ROWS}"""
    leases = []
    for conversation, text, acquired_at, expires_at in db.execute(query).fetchall():
        chain = lineage.owner_chain(lineage.by_id(conversation)) if "platform=subagent" in text else []
        times = (values.epoch(acquired_at) or 0, values.epoch(expires_at) or 0)
        leases.append(Lease(values.text(conversation), text, *times, chain[0].id if chain else None))
    return leases


def _delegations(db: sqlite3.Connection, schema: Schema) -> list[Delegation]:
    needed = {"parent_session_id", "state", "owner_pid", "owner_started_at"}
    if not needed <= schema.columns_of("async_delegations"):
        return []
    query = f"""
        SELECT {_ID.format("parent_session_id")}, owner_pid, owner_started_at
        FROM async_delegations WHERE state IN ('running', 'finalizing') LIMIT {MAX_ROWS}"""
    rows = db.execute(query)
    return [
        Delegation(values.text(session), values.count(pid), values.count(start))
        for session, pid, start in rows
    ]


def _lease_holder(env: Environment, lease: Lease) -> Holder | None:
    """Return the process that holds a lease, or None if it is known to be dead.

    A crash leaves its lease behind, so the lease alone proves nothing.
    """
    parts = dict(re.findall(r"\b(pid|pidns|platform)=(\w+)", lease.text))
    if not parts.get("pid", "").isdecimal():
        return None
    namespace = parts.get("pidns")

    def is_holder(found: process.Process) -> bool:
        return _is_in_namespace(namespace, found) and _may_have_taken(env, lease, found)

    found = process.locate(env, int(parts["pid"]), lease.text, is_holder)
    may_be_out_of_sight = namespace not in (None, process.namespace()) and not process.sees_all()
    if not found and not may_be_out_of_sight:
        return None
    return Holder(found.pid if found else None, values.text(parts.get("platform")) or None)


def _may_have_taken(env: Environment, lease: Lease, found: process.Process) -> bool:
    """Return whether the process is older than the lease. After a boot, a younger one may have the pid.

    A clock that has gained makes the holder seem younger too, but that one has its database open.
    """
    is_older = found.started_at(env) <= lease.acquired_at + process.CLOCK_SLACK
    return is_older or any(path.endswith("/state.db") for path in found.open_files())


def _is_in_namespace(namespace: str | None, found: process.Process) -> bool:
    """Return whether the process is in that PID namespace or, if that is unknown, may be Hermes."""
    actual = process.namespace(found.pid) if namespace else None
    return actual == namespace if actual else found.may_be_hermes()
