"""Reads a profile's state.db: the sessions to list, the state of their turns, and the month's spending.

It works on any schema from Hermes 0.13 on. No query returns a message's text.
"""

from collections.abc import Sequence

from ... import safe_io
from ...base.environment import Environment
from ...base.survey import Reading, Source, Survey
from ...base.tuples import NamedTuple
from ...base.vocabulary import Holder
from . import activity, high_water, listing, recent_sessions, session_count, usage_totals
from .lineage import Lineage
from .schema import Schema
from .spending import Spend


class Request:
    """What to read besides the most recent sessions.

    Sessions in `busy` are listed however old they are, and those in `asked` even if archived. `midnights` are
    the bounds of the days whose spending is summed. If it is empty, nothing is summed.
    """

    def __init__(self, *, busy: Sequence[str], asked: Sequence[str], midnights: list[float]) -> None:
        self.busy = busy
        self.asked = asked
        self.midnights = midnights


class StateDb(NamedTuple):
    conversations: list[listing.Conversation]
    unlisted: set[str]  # busy, but archived or not the user's own
    working: dict[str, Holder]
    leases: list[str] | None  # None if this Hermes has no turn leases
    admissions: dict[str, activity.Admissions]
    closing_rows: dict[str, activity.ClosingRow]
    release: int
    session_count: int | None = None
    spending: list[Spend] | None = None
    is_summed: bool = False  # whether `spending` is complete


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
        working = activity.delegations(env, db, schema)
        leases = None
        if schema.columns_of("session_turn_leases"):
            holders, leases = activity.leases(env, db, lineage)
            working |= holders
        has_admissions = bool(schema.columns_of("session_admissions"))
        busy = [*working, *request.busy, *(activity.unsettled_sessions(db) if has_admissions else [])]
        marks = high_water.read(db)
        latest = recent_sessions.latest(env, db, path, schema, lineage, marks)
        conversations, unlisted = listing.conversations(db, schema, lineage, latest, busy, request.asked)

        newest = [conversation.ids[0] for conversation in conversations]
        admissions = {session: activity.admissions(db, session) for session in newest if has_admissions}
        has_closing_rows = request.busy and "display_metadata" in schema.columns_of("messages")
        closing_rows = {session: activity.closing_row(db, session) for session in newest if has_closing_rows}
        state_db = StateDb(
            conversations=conversations,
            release=schema.release(),
            unlisted=unlisted,
            working=working,
            leases=leases,
            admissions={session: found for session, found in admissions.items() if found},
            closing_rows={session: found for session, found in closing_rows.items() if found},
        )
        if request.midnights:
            with safe_io.time_permitting():
                spending, is_summed = usage_totals.total(env, db, path, schema, marks, request.midnights)
                state_db = state_db._replace(spending=spending, is_summed=is_summed)
                count = session_count.count(env, db, path, schema, lineage, marks)
                state_db = state_db._replace(session_count=count)
        return state_db
