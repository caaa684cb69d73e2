"""Joins the stored conversations with the evidence of what each is doing now."""

import time
from collections.abc import Container
from typing import Annotated, TypeVar

from ..base import values
from ..base.environment import Environment
from ..base.fields import Label, Pid, Private, Time
from ..base.tuples import NamedTuple
from ..base.vocabulary import DEFAULT, OPEN, TERMINALS, WAITING, Activity, Holder
from ..probes.companion import Context, Turn
from ..probes.home import Home
from ..probes.state_db.activity import Admissions
from ..probes.state_db.listing import Conversation
from . import turns, waits

T = TypeVar("T")


class Missed(NamedTuple):
    kind: Label  # approval, question or password
    at: Time | None
    reason: Label | None


class Session(NamedTuple):
    id: Label
    profile: Label
    title: Annotated[str, Private("Session")]
    source: Label | None
    model: Label | None
    last_active_at: Time | None
    ended_at: Time | None
    tokens: int | None
    activity: Activity
    pid: Pid | None
    surface: Label | None
    turn: turns.LastTurn | None
    queued: int | None = None
    cwd: str | None = None
    context: Context | None = None
    yolo: bool | None = None
    detached: bool = False
    missed: Missed | None = None

    def is_held(self) -> bool:
        """Return whether a process has it open, so that to resume it would make a second copy."""
        return self.activity in OPEN and not self.detached


class Evidence:
    """All that is known of one session: its stored conversation, and what the companions say of it."""

    def __init__(self, home: Home, stored: Conversation) -> None:
        self.home = home
        self.stored = stored
        self.turns: list[Turn] = []

    def open_waits(self) -> list[Turn]:
        """Return the requests that wait for the user, the oldest first."""
        found = [turn for turn in self.turns if turn.state in WAITING and not turn.closed_at]
        return sorted(found, key=lambda turn: turn.since)

    def deadline(self, wait: Turn, now: float) -> str | None:
        """Return when Hermes should stop waiting. If it waits on past that time, the time was wrong."""
        surface = self.stored.source if self.stored.via_gateway else wait.holder.surface
        seconds = waits.allowed(wait.cause or wait.state, surface, self.home)
        return values.iso(wait.since + seconds) if seconds and wait.since + seconds > now else None

    def admissions(self) -> Admissions | None:
        state_db = self.home.state_db
        return _of_chain(self.stored, state_db.admissions) if state_db else None


def join(env: Environment, homes: dict[str, Home], reported: list[Turn]) -> list[Evidence]:
    """Return the evidence on each session to list, the most recently active first."""
    rows = []
    unlisted = set()
    for home in homes.values():
        if home.state_db:
            rows += [Evidence(home, stored) for stored in home.state_db.conversations]
            unlisted |= home.state_db.unlisted
    # A wait gives its session a row whatever else is known of it, and the row then takes the other reports.
    for turn in sorted(reported, key=lambda turn: turn.state not in WAITING):
        row = _row_of(turn, rows)
        wanted = turn.state in WAITING or (turn.session_id not in unlisted and turns.worth_keeping(turn))
        if row is None and wanted and turns.is_news(env, turn):
            row = Evidence(homes.get(turn.profile, homes[DEFAULT]), _stand_in(turn))
            rows.append(row)
        if row:
            row.turns.append(turn)
    rows.sort(key=lambda row: row.stored.last_active_at or 0, reverse=True)
    return rows


def _row_of(turn: Turn, rows: list[Evidence]) -> Evidence | None:
    """Return the turn's session. A multiplexing gateway records every profile's turns under its own."""
    matches = [row for row in rows if turn.session_id in row.stored.ids]
    return max(matches, key=lambda row: row.home.name == turn.profile, default=None)


def describe(env: Environment, row: Evidence, unseen: Container[str] = ()) -> Session:
    """Return the session as the status lists it. `unseen` are the turns that finished out of view."""
    stored = row.stored
    turn = turns.most_pressing(row.turns, stored, row.home.state_db)
    admissions = row.admissions()
    activity, holder = _activity(row, turn, admissions)
    last = turns.last_turn(env, turn, stored, admissions)
    if last and turn and last.state in WAITING:
        last = last._replace(deadline=row.deadline(turn, env.now))
    elif last:
        last = last._replace(unseen=last.state == "finished" and last.id in unseen)
    ran_out = waits.missed(row.turns, row.home, env.now, stored.last_message_at)
    return Session(
        id=stored.ids[0],
        profile=row.home.name,
        title=stored.title or _label(env, stored),
        source=stored.source or None,
        model=stored.model or None,
        last_active_at=values.iso(stored.last_active_at),
        ended_at=values.iso(stored.ended_at),
        tokens=stored.tokens,
        activity=activity,
        pid=holder.pid if holder else None,
        surface=holder.surface if holder else None,
        turn=last,
        queued=admissions.queued if admissions else None,
        cwd=stored.cwd or None,
        context=_context(row),
        yolo=_yolo(row),
        detached=stored.via_gateway and not (holder and holder.pid),
        missed=Missed(ran_out.kind, values.iso(ran_out.until), ran_out.reason) if ran_out else None,
    )


def _context(row: Evidence) -> Context | None:
    stored, config = row.stored, row.home.config
    measured = [turn.context for turn in sorted(row.turns, key=lambda turn: turn.started_at) if turn.context]
    if measured:
        context = measured[-1]
    elif stored.context_tokens:
        context = Context(stored.context_tokens, None)
    else:
        return None
    configured = config.context_length if stored.model == config.model else None
    return context._replace(limit=context.limit or configured or row.home.context_lengths.get(stored.model))


def _yolo(row: Evidence) -> bool | None:
    if row.stored.yolo or row.home.config.approvals_off:
        return True
    told = [turn.yolo for turn in row.turns if turn.yolo is not None and not turn.closed_at]
    return any(told) if told else None


def _activity(
    row: Evidence, turn: Turn | None, admissions: Admissions | None
) -> tuple[Activity, Holder | None]:
    stored, home = row.stored, row.home
    live = turn if turn and not turn.closed_at else None
    worker = _of_chain(stored, home.state_db.working) if home.state_db else None
    client = _client(stored, home)
    if stored.via_gateway:  # the turn's process is the gateway, and a detached session has no other
        holder: Holder | None = Holder(client.pid if client else None, stored.source)
    else:
        holder = (
            (live.holder if live and live.state in WAITING else None)
            or client
            or (live.holder if live else worker)
        )

    if live and live.state in WAITING:
        return "waiting", holder
    if (
        worker
        or (live and live.state == "working")
        or (admissions and admissions.started and home.gateway.live)
    ):
        return "working", holder
    if client or (live and not stored.via_gateway):
        return "idle", holder
    return "closed" if stored.ended_at or turn else "unknown", None


def _client(stored: Conversation, home: Home) -> Holder | None:
    """Return the process that has the session open, by Hermes's registry."""
    opening = _of_chain(stored, home.openings)
    # After `/new`, the registry goes on naming the session that has ended.
    return opening.holder if opening and opening.since > (stored.ended_at or -1) else None


def _of_chain(stored: Conversation, by_session: dict[str, T]) -> T | None:
    return next((by_session[link] for link in stored.ids if link in by_session), None)


def _stand_in(turn: Turn) -> Conversation:
    """Return a conversation for a session that is too new for its database, or whose database is unread."""
    return Conversation(
        ids=[turn.session_id],
        source=turn.holder.surface or "",
        started_at=turn.started_at,
        last_active_at=turn.since,
    )


def _label(env: Environment, stored: Conversation) -> str:
    """Return a title for a session that has none, such as "CLI in website, Dec 25 09:14"."""
    label = stored.source.upper() if stored.source in TERMINALS else stored.source.capitalize() or "Session"
    if folder := "~" if stored.cwd == env.home else stored.cwd.rstrip("/").rpartition("/")[2]:
        label += f" in {folder}"
    if stored.started_at:
        label += time.strftime(", %b %-d %H:%M", time.localtime(stored.started_at))
    return values.text(label)
