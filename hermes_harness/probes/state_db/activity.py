"""Reads what state.db records about turns: leases, background subagents, admissions and failures."""

import re
import sqlite3
from functools import partial

from ...base import values
from ...base.environment import Environment
from ...base.tuples import NamedTuple
from ...base.vocabulary import Holder
from .. import process
from .lineage import Lineage
from .schema import Schema

MAX_ROWS = 1000
RECENT_ADMISSIONS = 200

_ID = f"substr(CAST({{}} AS TEXT), 1, {values.MAX_TEXT})"


class Admissions(NamedTuple):
    """The state of the prompts that the gateway has accepted for one session, from Hermes 0.22.7 on."""

    queued: int
    started: bool
    lost: int | None  # the sequence number of a turn that was lost in a crash
    failed: int | None  # the sequence number of the latest turn, if it failed


class ClosingRow(NamedTuple):
    """The message with which Hermes 0.22 closes a turn that has no reply."""

    at: float
    failed: bool  # else it was interrupted


def leases(env: Environment, db: sqlite3.Connection, lineage: Lineage) -> tuple[dict[str, Holder], list[str]]:
    """Return the process working on each conversation, and the text of every lease.

    Hermes holds a lease for the length of a turn. Its text names that turn.
    """
    query = f"""
        SELECT {_ID.format("conversation_id")}, substr(CAST(holder AS TEXT), 1, 1000), expires_at > ?
        FROM session_turn_leases WHERE holder NOTNULL ORDER BY expires_at DESC LIMIT {MAX_ROWS}"""
    rows = db.execute(query, [env.now]).fetchall()
    working: dict[str, Holder] = {}
    for conversation, text, is_current in rows:
        holder = _lease_holder(env, text) if is_current else None
        if holder and holder.surface != "subagent":
            working[values.text(conversation)] = holder
        elif holder and (chain := lineage.owner_chain(lineage.by_id(conversation))):
            working.setdefault(chain[0].id, holder._replace(surface=None))
    return working, [text for _, text, _ in rows]


def delegations(env: Environment, db: sqlite3.Connection, schema: Schema) -> dict[str, Holder]:
    """Return the sessions that have subagents running in the background, each with its process."""
    needed = {"parent_session_id", "state", "owner_pid", "owner_started_at"}
    if not needed <= schema.columns_of("async_delegations"):
        return {}
    query = f"""
        SELECT {_ID.format("parent_session_id")}, owner_pid, owner_started_at
        FROM async_delegations WHERE state IN ('running', 'finalizing') LIMIT {MAX_ROWS}"""
    owners = {
        session: process.started(env, values.count(pid), values.count(start))
        for session, pid, start in db.execute(query)
    }
    return {values.text(session): Holder(owner.pid, None) for session, owner in owners.items() if owner}


def unsettled_sessions(db: sqlite3.Connection) -> list[str]:
    """Return the sessions that have an unfinished admission.

    Only recent admissions are examined, since no index finds the unfinished ones.
    """
    query = f"""
        SELECT DISTINCT {_ID.format("target_session_id")} FROM (
            SELECT target_session_id, status FROM session_admissions
            ORDER BY seq DESC LIMIT {RECENT_ADMISSIONS})
        WHERE status != 'terminal'"""
    return [values.text(session) for (session,) in db.execute(query)]


def admissions(db: sqlite3.Connection, session: str) -> Admissions | None:
    """Return the state of a session's admissions, or None if it has none.

    The column `payload_json` holds the prompt, and is never selected.
    """
    with_status = "FROM session_admissions WHERE target_session_id = :session AND status"
    query = f"""SELECT
        (SELECT count(*) {with_status} = 'queued'),
        (SELECT max(seq) {with_status} = 'started'),
        (SELECT max(seq) {with_status} = 'unknown'),
        (SELECT max(seq) {with_status} = 'terminal')"""
    queued, started, lost, ended = db.execute(query, {"session": session}).fetchone()
    if not (queued or started or lost or ended):
        return None
    # A prompt that steered a running turn ends before that turn does, under a later number.
    query = f"""
        SELECT seq, outcome {with_status} = 'terminal' AND outcome IN ('completed', 'interrupted', 'failed')
        ORDER BY seq DESC LIMIT 1"""
    last, outcome = db.execute(query, {"session": session}).fetchone() or (None, None)
    failed = last if outcome == "failed" else None
    return Admissions(
        queued=queued, started=started is not None, lost=values.count(lost), failed=values.count(failed)
    )


def closing_row(db: sqlite3.Connection, session: str) -> ClosingRow | None:
    """Return the session's last message, if that closes a failed or interrupted turn."""
    query = """
        SELECT timestamp, display_kind,
            CASE WHEN json_valid(display_metadata) THEN json_type(display_metadata, '$.error') NOTNULL END
        FROM messages WHERE session_id = ? ORDER BY timestamp DESC LIMIT 1"""
    timestamp, kind, failed = db.execute(query, [session]).fetchone() or (None, None, None)
    at = values.epoch(timestamp)
    return ClosingRow(at, bool(failed)) if at and kind == "failed_turn" else None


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
