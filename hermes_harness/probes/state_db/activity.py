"""Reads what state.db records about running work: the leases of turns, and subagents in the background."""

import re
import sqlite3
from functools import partial
from typing import NamedTuple

from ...base import values
from ...base.environment import Environment
from ...base.vocabulary import Holder
from .. import process
from .lineage import Lineage
from .schema import Schema

MAX_ROWS = 1000
MAX_AGE_SECONDS = 24 * 3600  # of an abandoned lease

_ID = f"substr(CAST({{}} AS TEXT), 1, {values.MAX_TEXT})"


class Leases(NamedTuple):
    """Hermes holds a lease for the length of a turn, from 0.20 on. Conversations are the keys."""

    texts: list[str]  # each names its turn
    holders: dict[str, Holder]
    subagents: dict[str, list[Holder]]
    abandoned: dict[str, float]  # when each was taken whose process has died


def leases(env: Environment, db: sqlite3.Connection, schema: Schema, lineage: Lineage) -> Leases | None:
    if not schema.columns_of("session_turn_leases"):
        return None
    query = f"""
        SELECT {_ID.format("conversation_id")}, substr(CAST(holder AS TEXT), 1, 1000), acquired_at, expires_at
        FROM session_turn_leases WHERE holder NOTNULL ORDER BY expires_at DESC LIMIT {MAX_ROWS}"""
    found = Leases(texts=[], holders={}, subagents={}, abandoned={})
    for conversation, text, acquired_at, expires_at in db.execute(query).fetchall():
        found.texts.append(text)
        seconds_left = (values.epoch(expires_at) or 0) - env.now
        if seconds_left < -MAX_AGE_SECONDS or not re.search(r"\bpid=\d", text):
            continue
        holder = _lease_holder(env, text)
        if holder is None:
            found.abandoned[values.text(conversation)] = values.epoch(acquired_at) or 0
        elif seconds_left <= 0:
            continue
        elif holder.surface != "subagent":
            found.holders[values.text(conversation)] = holder
        elif chain := lineage.owner_chain(lineage.by_id(conversation)):
            found.subagents.setdefault(chain[0].id, []).append(holder._replace(surface=None))
    return found


def delegations(env: Environment, db: sqlite3.Connection, schema: Schema) -> dict[str, list[Holder]]:
    """Return the process of each subagent that runs in the background, by the session that it works for."""
    needed = {"parent_session_id", "state", "owner_pid", "owner_started_at"}
    if not needed <= schema.columns_of("async_delegations"):
        return {}
    query = f"""
        SELECT {_ID.format("parent_session_id")}, owner_pid, owner_started_at
        FROM async_delegations WHERE state IN ('running', 'finalizing') LIMIT {MAX_ROWS}"""
    found: dict[str, list[Holder]] = {}
    for session, pid, start in db.execute(query):
        if owner := process.started(env, values.count(pid), values.count(start)):
            found.setdefault(values.text(session), []).append(Holder(owner.pid, None))
    return found


def _lease_holder(env: Environment, text: str) -> Holder | None:
    """Return the process that holds a lease, or None if it is known to be dead.

    A crash leaves its lease behind, so the lease alone proves nothing.
    """
    parts = dict(re.findall(r"\b(pid|pidns|platform)=(\w+)", text))
    if not parts.get("pid", "").isdecimal():
        return None
    namespace = parts.get("pidns")
    found = process.locate(env, int(parts["pid"]), text, partial(_is_in_namespace, namespace))
    may_be_out_of_sight = namespace not in (None, process.namespace()) and not process.sees_all()
    if not found and not may_be_out_of_sight:
        return None
    return Holder(found.pid if found else None, values.text(parts.get("platform")) or None)


def _is_in_namespace(namespace: str | None, found: process.Process) -> bool:
    """Return whether the process is in that PID namespace or, if that is unknown, may be Hermes."""
    actual = process.namespace(found.pid) if namespace else None
    return actual == namespace if actual else found.may_be_hermes()
