"""Reads a profile's state.db, on any schema from Hermes 0.13 on. No query selects a message's text.

Gives the sessions to list, what it knows of their turns, and the week's spending.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ... import safe_io
from ...base.environment import Environment
from ...base.survey import Reading, Source, Survey
from ...base.vocabulary import Holder
from . import activity, listing, recency, spending
from .family import Family
from .schema import Schema


class Ledger(NamedTuple):
    conversations: list[listing.Conversation]
    unlisted: set[str]  # busy, but archived or not the user's own
    working: dict[str, Holder]
    leases: list[str] | None  # None where Hermes takes none
    admissions: dict[str, activity.Admissions]
    notices: dict[str, activity.Notice]
    spending: list[spending.Spend]
    release: int


SOURCE = Source[Ledger](
    "sessions",
    remedy="Check the database with `hermes doctor`.",
    describe=lambda ledger: f"{len(ledger.conversations)} listed, {len(ledger.working)} working",
)


def gather(survey: Survey, home: str, midnights: list[float], busy: Sequence[str]) -> Reading[Ledger]:
    return survey.read(SOURCE, read, f"{home}/state.db", midnights, busy)


def read(env: Environment, path: str, midnights: list[float], busy: Sequence[str]) -> Ledger | None:
    """`midnights` begin the days to account for. The `busy` sessions are listed however old they are."""
    with safe_io.database(path) as db:
        if db is None:
            return None
        schema = Schema(db)
        if schema.is_being_created():
            return None
        family = Family(db, schema)
        working = activity.delegations(env, db, schema)
        leases = None
        if schema.columns_of("session_turn_leases"):
            holders, leases = activity.leases(env, db, family)
            working |= holders
        admits = bool(schema.columns_of("session_admissions"))
        keep = [*working, *busy, *(activity.unsettled_sessions(db) if admits else [])]
        latest = recency.latest(env, db, path, schema, family)
        conversations, unlisted = listing.conversations(db, family, latest, keep)

        newest = [conversation.ids[0] for conversation in conversations]
        admissions = {session: activity.admissions(db, session) for session in newest if admits}
        has_notices = busy and "display_metadata" in schema.columns_of("messages")
        notices = {session: activity.notice(db, session) for session in newest if has_notices}
        return Ledger(
            conversations=conversations,
            release=schema.release(),
            unlisted=unlisted,
            working=working,
            leases=leases,
            admissions={session: found for session, found in admissions.items() if found},
            notices={session: found for session, found in notices.items() if found},
            spending=spending.spread(env, db, path, schema, midnights),
        )
