"""Reads a profile's state.db, on any schema from Hermes 0.13 on. No query selects a message's text.

Gives the sessions to list, the turns that hold a lease, and the week's spending.
"""

import re
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from ... import safe_io
from ...base import values
from ...base.environment import Environment
from ...base.survey import Reading, Source, Survey
from ...base.vocabulary import Holder
from .. import process
from . import listing, recency, spending
from .schema import Schema

MAX_LEASES = 100


class Ledger(NamedTuple):
    conversations: list[listing.Conversation]
    unlisted: set[str]  # busy, but archived or not the user's own
    leases: dict[str, Holder]
    spending: list[spending.Spend]


SOURCE = Source[Ledger](
    "sessions",
    remedy="Check the database with `hermes doctor`.",
    describe=lambda ledger: f"{len(ledger.conversations)} listed, {len(ledger.leases)} turn leases",
)


def gather(survey: Survey, home: str, midnights: list[float], busy: Iterable[str]) -> Reading[Ledger]:
    return survey.start(SOURCE, read, f"{home}/state.db", midnights, busy)


def read(env: Environment, path: str, midnights: list[float], busy: Iterable[str]) -> Ledger | None:
    """`midnights` begin the days to account for. The `busy` sessions are listed however old they are."""
    with safe_io.database(path) as db:
        if db is None:
            return None
        schema = Schema(db)
        ranking = recency.rank(env, db, path, since=midnights[0])
        leases = _leases(env, db) if schema.has_table("session_turn_leases") else {}
        conversations, unlisted = listing.conversations(db, schema, ranking, keep=[*leases, *busy])
        return Ledger(
            conversations=conversations,
            unlisted=unlisted,
            leases=leases,
            spending=spending.spread(db, schema, ranking, midnights),
        )


def _leases(env: Environment, db: sqlite3.Connection) -> dict[str, Holder]:
    """A crash leaves its lease behind, so one counts only while its holder lives."""
    query = f"""
        SELECT substr(conversation_id, 1, {values.MAX_TEXT}), substr(holder, 1, 500)
        FROM session_turn_leases WHERE expires_at > ? LIMIT {MAX_LEASES}"""
    leases = {}
    for conversation, holder in db.execute(query, [env.now]):
        pid = re.search(r"\bpid=(\d+)", str(holder))
        platform = re.search(r"\bplatform=(\w+)", str(holder))
        if pid and process.find(int(pid[1])):
            surface = values.text(platform[1]) if platform else None
            leases[values.text(conversation)] = Holder(int(pid[1]), surface)
    return leases
