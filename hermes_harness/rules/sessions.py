"""Joins the stored conversations with the evidence of what each is doing now."""

import time
from typing import NamedTuple

from ..base import values
from ..base.environment import Environment
from ..base.vocabulary import BUSY, DEFAULT, TERMINALS, WAITING, Activity, Holder, TurnState
from ..probes.companion import Turn
from ..probes.home import Home
from ..probes.ledger.listing import Conversation

# How long the end of a turn stays news, while its session is open and after it has closed.
OPEN_NEWS_SECONDS = 24 * 3600
CLOSED_NEWS_SECONDS = 600


class LastTurn(NamedTuple):
    state: TurnState
    since: str | None
    id: str
    seconds: int
    in_terminal: bool


class Session(NamedTuple):
    id: str
    profile: str
    title: str
    source: str | None
    model: str | None
    last_active_at: str | None
    ended_at: str | None
    tokens: int | None
    activity: Activity
    pid: int | None
    surface: str | None
    turn: LastTurn | None


class _Row:
    """A conversation, and the turn that speaks for it."""

    def __init__(self, home: Home, stored: Conversation) -> None:
        self.home = home
        self.stored = stored
        self.turn: Turn | None = None


def worth_keeping(turn: Turn) -> bool:
    """Whether its session must be listed however many others are more recent."""
    return turn.state not in ("finished", "interrupted")


def join(env: Environment, homes: dict[str, Home], turns: list[Turn]) -> list[Session]:
    rows = []
    unlisted = set()
    for home in homes.values():
        if home.ledger:
            rows += [_Row(home, stored) for stored in home.ledger.conversations]
            unlisted |= home.ledger.unlisted
    # Where two processes have had one session, the most pressing word on it comes last and wins.
    for turn in sorted(turns, key=lambda turn: (turn.state in WAITING, turn.state == "working", turn.since)):
        row = _row_of(turn, rows)
        wanted = turn.state in WAITING or (turn.session_id not in unlisted and worth_keeping(turn))
        if row is None and wanted and _is_news(env, turn):
            row = _Row(homes.get(turn.profile, homes[DEFAULT]), _stand_in(turn))
            rows.append(row)
        if row:
            row.turn = turn
    rows.sort(key=lambda row: row.stored.last_active_at or 0, reverse=True)
    return [_session(env, row) for row in rows]


def _row_of(turn: Turn, rows: list[_Row]) -> _Row | None:
    """It may be another profile's: a multiplexing gateway records all its turns under its own."""
    matches = [row for row in rows if turn.session_id in row.stored.ids]
    return max(matches, key=lambda row: row.home.name == turn.profile, default=None)


def _session(env: Environment, row: _Row) -> Session:
    stored, turn = row.stored, row.turn
    # A gateway ends a session, and a terminal leaves one for another, without telling its plugins.
    if turn and turn.state not in BUSY and (stored.ended_at or 0) >= turn.since - turn.seconds:
        turn = turn._replace(is_open=False)
    activity, holder = _activity(row.home, stored, turn)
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
        turn=_last_turn(turn) if turn and _is_news(env, turn) else None,
    )


def _activity(home: Home, stored: Conversation, turn: Turn | None) -> tuple[Activity, Holder | None]:
    live = turn if turn and turn.is_open else None
    if live and live.state in WAITING:
        return "waiting", live.holder
    if live and live.state == "working":
        return "working", live.holder
    if lease := _holder_of(stored, home.ledger.leases if home.ledger else {}):
        return "working", lease
    if registered := _holder_of(stored, home.holders):
        return "idle", registered
    if live:
        return "idle", live.holder
    return "closed" if stored.ended_at or turn else "unknown", None


def _holder_of(stored: Conversation, holders: dict[str, Holder]) -> Holder | None:
    return next((holders[link] for link in stored.ids if link in holders), None)


def _is_news(env: Environment, turn: Turn) -> bool:
    if turn.state in BUSY:
        return turn.is_open
    return env.now - turn.since < (OPEN_NEWS_SECONDS if turn.is_open else CLOSED_NEWS_SECONDS)


def _last_turn(turn: Turn) -> LastTurn:
    return LastTurn(
        state=turn.state,
        since=values.iso(turn.since),
        id=f"{turn.holder.pid}-{turn.since * 1000:.0f}",
        seconds=int(turn.seconds),
        in_terminal=turn.holder.surface in TERMINALS,
    )


def _stand_in(turn: Turn) -> Conversation:
    """For a session that its database does not show, because it is too new or the database is unreadable."""
    return Conversation(
        ids=[turn.session_id],
        source=turn.holder.surface or "",
        started_at=turn.since - turn.seconds,
        last_active_at=turn.since,
    )


def _label(env: Environment, stored: Conversation) -> str:
    """Such as "CLI in website, Dec 25 09:14"."""
    label = stored.source.upper() if stored.source in TERMINALS else stored.source.capitalize() or "Session"
    if folder := "~" if stored.cwd == env.home else stored.cwd.rstrip("/").rpartition("/")[2]:
        label += f" in {folder}"
    if stored.started_at:
        label += time.strftime(", %b %-d %H:%M", time.localtime(stored.started_at))
    return values.text(label)
