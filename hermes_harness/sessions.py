"""Joins the stored conversations with the evidence of what each is doing now."""

import os
import time
from typing import NamedTuple

from . import values
from .environment import Environment
from .facts import ProfileFacts
from .probes.companion import BUSY, WAITING, Turn
from .probes.ledger.listing import Conversation
from .probes.profiles import DEFAULT
from .probes.registry import TERMINALS, Holder

# How long the end of a turn stays news, while its session is open and after it has closed.
OPEN_NEWS_SECONDS = 24 * 3600
CLOSED_NEWS_SECONDS = 600


class LastTurn(NamedTuple):
    state: str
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
    activity: str
    pid: int | None
    surface: str | None
    turn: LastTurn | None


def worth_keeping(turn: Turn) -> bool:
    """Whether its session must be listed however many others are more recent."""
    return turn.state not in ("finished", "interrupted")


def join(env: Environment, facts: dict[str, ProfileFacts], turns: list[Turn]) -> list[Session]:
    stored = [
        (profile, conversation)
        for profile in facts.values()
        for conversation in (profile.ledger.value.conversations if profile.ledger.value else [])
    ]
    unlisted = {
        name for profile in facts.values() if profile.ledger.value for name in profile.ledger.value.unlisted
    }
    claimed: dict[int, Turn] = {}
    unstored: dict[str, Turn] = {}
    # Where two processes have had one session, the most pressing word on it comes last and wins.
    for turn in sorted(turns, key=lambda turn: (turn.state in WAITING, turn.state == "working", turn.since)):
        # A multiplexing gateway records all its turns under its own profile.
        matches = [index for index, (_, found) in enumerate(stored) if turn.session_id in found.ids]
        if matches:
            claimed[max(matches, key=lambda index: stored[index][0].name == turn.profile)] = turn
        elif turn.session_id in unlisted and turn.state not in WAITING:
            continue
        elif worth_keeping(turn) and _is_news(env, turn):
            unstored[turn.session_id] = turn
    rows = [(*pair, claimed.get(index)) for index, pair in enumerate(stored)]
    rows += [(facts.get(turn.profile, facts[DEFAULT]), _stand_in(turn), turn) for turn in unstored.values()]
    rows.sort(key=lambda row: row[1].last_active_at or 0, reverse=True)
    return [_session(env, *row) for row in rows]


def _session(env: Environment, profile: ProfileFacts, stored: Conversation, turn: Turn | None) -> Session:
    # A gateway ends a session, and a terminal leaves one for another, without telling its plugins.
    if turn and turn.state not in BUSY and (stored.ended_at or 0) >= turn.since - turn.seconds:
        turn = turn._replace(is_open=False)
    activity, holder = _activity(profile, stored, turn)
    return Session(
        id=stored.ids[0],
        profile=profile.name,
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


def _activity(profile: ProfileFacts, stored: Conversation, turn: Turn | None) -> tuple[str, Holder | None]:
    leases = profile.ledger.value.leases if profile.ledger.value else {}
    lease, registered = (
        next(filter(None, map(holders.get, stored.ids)), None) for holders in (leases, profile.holders)
    )
    live = turn if turn and turn.is_open else None
    if live and live.state in BUSY:
        return "waiting" if live.state in WAITING else "working", live.holder
    if lease:
        return "working", lease
    if holder := registered or (live.holder if live else None):
        return "idle", holder
    return "closed" if stored.ended_at or turn else "unknown", None


def _is_news(env: Environment, turn: Turn) -> bool:
    if turn.state in BUSY:
        return turn.is_open
    return env.now - turn.since < (OPEN_NEWS_SECONDS if turn.is_open else CLOSED_NEWS_SECONDS)


def _last_turn(turn: Turn) -> LastTurn:
    turn_id = f"{turn.holder.pid}-{turn.since * 1000:.0f}"
    return LastTurn(
        turn.state, values.iso(turn.since), turn_id, int(turn.seconds), turn.holder.surface in TERMINALS
    )


def _stand_in(turn: Turn) -> Conversation:
    """For a session that its database does not show, because it is too new or the database is unreadable."""
    source = turn.holder.surface or ""
    return Conversation(
        [turn.session_id], "", source, "", "", turn.since - turn.seconds, turn.since, None, None
    )


def _label(env: Environment, stored: Conversation) -> str:
    """Such as "CLI in website, Dec 25 09:14"."""
    label = stored.source.upper() if stored.source in TERMINALS else stored.source.capitalize() or "Session"
    if folder := "~" if stored.cwd == env.home else os.path.basename(stored.cwd.rstrip("/")):
        label += f" in {folder}"
    if stored.started_at:
        label += time.strftime(", %b %-d %H:%M", time.localtime(stored.started_at))
    return values.text(label)
