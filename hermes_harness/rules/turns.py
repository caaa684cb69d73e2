"""Works out a session's latest turn and its waits, from what the companion and the database say of them."""

from typing import NamedTuple

from ..base import values
from ..base.environment import Environment
from ..base.fields import Label, Time
from ..base.vocabulary import BUSY, TERMINALS, WAITING, TurnState
from ..probes.companion import Turn, Waited
from ..probes.config import Config
from ..probes.home import Home
from ..probes.state_db import StateDb
from ..probes.state_db.listing import Conversation

# How long the end of a turn stays news, while its session is open and after it has closed.
OPEN_NEWS_SECONDS = 24 * 3600
CLOSED_NEWS_SECONDS = 600
# A session that closes this soon after failing has exited on the failure, perhaps unseen.
UNSEEN_SECONDS = 5

MISSED_NEWS_SECONDS = 24 * 3600
# How much shorter or longer than the time allowed a wait that ran out may seem.
EARLY_SECONDS = 0.25
LATE_SECONDS = 3

# The seconds that Hermes waits for each kind of secret, in the classic CLI and in the TUI.
_FOR_A_SECRET: dict[str | None, dict[str | None, int]] = {
    "sudo": {"cli": 45, "tui": 120},
    "skill secret": {"cli": 120, "tui": 300},
    "vault unlock": {"cli": 120, "tui": 120},
    "vault login": {"cli": 180, "tui": 180},
    "connection": {"cli": 300, "tui": 300},
}


class LastTurn(NamedTuple):
    state: TurnState
    since: Time | None
    id: Label
    seconds: int
    in_terminal: bool
    cause: Label | None = None
    reason: Label | None = None
    tool: Label | None = None
    deadline: Time | None = None
    unseen: bool = False
    retry_at: Time | None = None
    work_seconds: int | None = None  # as `seconds`, with the turns that it carries on
    automatic: bool = False  # Hermes has started it by itself

    def is_later_than(self, moment: float) -> bool:
        return (values.epoch(self.since) or 0) >= moment


def turn_id(turn: Turn) -> str:
    """Return an id for a turn or a wait. That of a turn outlasts its end, and the turns that carry it on."""
    moment = turn.since if turn.state in WAITING else turn.work_started_at or turn.started_at
    own = f"{turn.writer}-{moment * 1000:.0f}"
    return f"{own}-{turn.request}" if turn.request else own


def latest_own(turns: list[Turn]) -> Turn | None:
    """Return the turn that the user's latest prompt began."""
    return max((turn for turn in turns if turn.is_own()), key=lambda turn: turn.started_at, default=None)


def worth_keeping(turn: Turn) -> bool:
    """Return whether its session must be listed however many others are more recent."""
    return turn.state not in ("finished", "interrupted") or bool(turn.waited)


def most_pressing(turns: list[Turn], stored: Conversation, state_db: StateDb) -> Turn | None:
    """Return the one to show: the oldest wait, else the oldest that works, else the latest that ended.

    A session may have waits, a turn and subagents at once, and may have been in several processes.
    """
    ended = [settled(turn, stored, state_db) for turn in turns]
    current = [turn for turn in ended if turn.state in BUSY or not turn.delegated]
    return max(current, key=_urgency, default=None)


def is_news(env: Environment, turn: Turn) -> bool:
    if turn.state in BUSY:
        return not turn.closed_at
    was_left = turn.closed_at and turn.cause != "lost"
    return env.now - turn.since < (CLOSED_NEWS_SECONDS if was_left else OPEN_NEWS_SECONDS)


def summary(turn: Turn, stored: Conversation) -> LastTurn:
    return LastTurn(
        state=turn.state,
        since=values.iso(turn.since),
        id=turn_id(turn),
        seconds=int(max(0, turn.since - turn.started_at)),
        work_seconds=int(max(0, turn.since - (turn.work_started_at or turn.started_at))),
        in_terminal=(stored.source if stored.via_gateway else turn.holder.surface) in TERMINALS,
        cause=turn.cause,
        reason=turn.reason if turn.state in (*WAITING, "failed") else None,
        tool=turn.tool if turn.state in BUSY else None,
        automatic=turn.automatic,
    )


def settled(turn: Turn, stored: Conversation, state_db: StateDb) -> Turn:
    """Return the turn with an end that the companion could not see."""
    lease_is_gone = turn.lease and _lease_is_gone(turn.lease, stored, state_db)
    if turn.cause == "lost" and lease_is_gone:  # it had ended before its process was killed
        return turn._replace(state="interrupted", cause=None)
    if turn.state == "working" and turn.lease and (turn.closed_at or lease_is_gone):
        turn = _ended_without_a_hook(turn, stored, state_db)
    if turn.state == "failed" and turn.closed_at and turn.closed_at - turn.since > UNSEEN_SECONDS:
        turn = turn._replace(state="interrupted")  # the user saw it, and left
    # A gateway ends a session without telling its plugins.
    if turn.state not in BUSY and stored.ended_at and stored.ended_at >= turn.started_at:
        turn = turn._replace(closed_at=turn.closed_at or stored.ended_at)
    return turn


def _urgency(turn: Turn) -> tuple[bool, bool, float]:
    return turn.state in WAITING, turn.state == "working", -turn.since if turn.state in BUSY else turn.since


def _lease_is_gone(key: str, stored: Conversation, state_db: StateDb) -> bool:
    """Return whether the database shows that the turn no longer holds its lease.

    A session that Hermes does not store takes no lease. A lease that has expired in a suspend is still there.
    """
    if state_db.leases is None or stored.tokens is None:
        return False
    return not any(f"turn={key}" in lease for lease in state_db.leases)


def _ended_without_a_hook(turn: Turn, stored: Conversation, state_db: StateDb) -> Turn:
    last = state_db.last_messages.get(stored.ids[0])
    if last and last.at >= turn.started_at and last.ending in ("failed", "login", "interrupted"):
        return turn._replace(state="interrupted" if last.ending == "interrupted" else "failed", since=last.at)
    # An interrupt leaves a message, so the last one dates the end.
    ended_at = max(turn.erred_at or turn.started_at, stored.last_message_at or 0)
    return turn._replace(state="failed" if ended_at <= turn.fails_until else "interrupted", since=ended_at)


def asking_surface(turn: Turn, stored: Conversation) -> str | None:
    """Return the surface whose time limits hold. Desktop and a gateway's local clients have the TUI's."""
    return "tui" if stored.via_gateway or turn.holder.surface == "desktop" else turn.holder.surface


def seconds_allowed(kind: str, reason: str | None, surface: str | None, home: Home) -> float | None:
    """Return the seconds that Hermes waits, going by the present config. `reason` is the wait's label.

    None if there is no limit, or if it is a default that this Hermes may not have.
    """
    release = home.state_db.release
    if kind == "password":
        return _FOR_A_SECRET.get(reason or "sudo", {}).get(surface)
    if reason == "file edit" and release == 19:
        return 60
    if kind == "approval":
        seconds = _or_default(home.config.approval_timeout, {19: 60, 22: 300}.get(release))
    else:
        seconds = _for_a_question(home.config, surface, release)
    return seconds if seconds and seconds > 0 else None


def missed_wait(turns: list[Turn], home: Home, now: float, stored: Conversation) -> Waited | None:
    """Return the latest wait that ran out since the session's last prompt."""
    own = latest_own(turns)
    if own is None:
        return None
    # The prompt may have come in a process whose state has been swept away.
    if own.closed_at and (stored.last_message_at or 0) > own.closed_at + 1:
        return None
    surface = asking_surface(own, stored)
    ran_out = [
        waited
        for waited in own.waited
        if now - waited.since < MISSED_NEWS_SECONDS
        and _ran_out(
            waited, waited.allowed_seconds or seconds_allowed(waited.kind, waited.reason, surface, home)
        )
    ]
    return max(ran_out, key=lambda waited: waited.since, default=None)


def _ran_out(waited: Waited, seconds: float | None) -> bool:
    """Return whether Hermes said so, or the wait lasted just the time allowed.

    The CLI of 0.19 reports a timeout as a denial. A wait that lasted longer was under another limit.
    """
    if waited.timed_out:
        return True
    return seconds is not None and -EARLY_SECONDS <= waited.seconds - seconds <= LATE_SECONDS


def _for_a_question(config: Config, surface: str | None, release: int) -> float | None:
    elsewhere = _or_default(config.agent_clarify_timeout, 3600)
    if release == 22:
        return _or_default(config.clarify_timeout, elsewhere)
    if release != 19:
        return None
    if surface == "cli":
        return _or_default(config.clarify_timeout, 120)
    return 300 if surface == "tui" else elsewhere


def _or_default(configured: float | None, default: float | None) -> float | None:
    return default if configured is None else configured
