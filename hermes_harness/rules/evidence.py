"""Joins each stored conversation with all that tells what it is doing now."""

from typing import NamedTuple, TypeVar

from ..base.environment import Environment
from ..base.vocabulary import BUSY, DEFAULT, WAITING, Holder
from ..probes.companion import RefusedLogin, Reporter, Turn
from ..probes.error_log import Retry
from ..probes.home import Home
from ..probes.registry import Opening
from ..probes.state_db.listing import Conversation
from . import turns
from .coverage import Running

T = TypeVar("T")


class Surroundings(NamedTuple):
    """What is known across all profiles. A multiplexing gateway records some of it under its own."""

    reporters: list[Reporter]
    processes: list[Running]
    retries: dict[str, Retry]  # by session
    commands: dict[str, str]  # the session key of each background command, by its id
    seconds_awake: float
    reported_openings: dict[str, Opening] = {}  # by session
    seconds_gained: float = 0  # by steps of the clock


class Evidence:
    """All that is known of one session. Each attribute and method gives one source's word on it."""

    def __init__(self, home: Home, stored: Conversation, around: Surroundings) -> None:
        self.home = home
        self.stored = stored
        self.around = around
        # A gateway does not tell when its client leaves a session.
        self.opening = None if stored.via_gateway else self._of_chain(around.reported_openings)
        if self.opening and not stored.cwd:
            self.stored = stored._replace(cwd=self.opening.folder)
        self.turns: list[Turn] = []
        self.terminal = next((each for each in around.reporters if each.session_id in stored.ids), None)
        if self.terminal and self.terminal.folder.startswith("/") and not stored.via_gateway:
            self.stored = stored._replace(cwd=self.terminal.folder)
        self.abandoned_at = self._of_chain(home.state_db.abandoned)  # when a turn began whose process died
        self.admissions = self._of_chain(home.state_db.admissions)
        self.last_message = self._of_chain(home.state_db.last_messages)
        self.refused_at = self._of_chain(home.state_db.refused_at)
        self.goals = self._of_chain(home.state_db.goals) or []
        self.retry = self._of_chain(around.retries)

    def open_waits(self) -> list[Turn]:
        """Return the requests that wait for the user, the oldest first."""
        found = [turn for turn in self.turns if turn.state in WAITING and not turn.closed_at]
        return sorted(found, key=lambda turn: turn.since)

    def own_turn(self) -> Turn | None:
        """Return the user's own latest turn as the companion has it, whatever subagents still do."""
        own = [turn for turn in self.turns if turn.is_own()]
        return turns.most_pressing(own, self.stored, self.home.state_db) if own else None

    def worker(self) -> Holder | None:
        """Return the process that holds the lease of the session's own turn, unless that turn has ended.

        Hermes lets go of the lease a moment after the turn's last hook, and no bell rings for that.
        """
        holder, own = self._of_chain(self.home.state_db.working), self.own_turn()
        leased_at = self._of_chain(self.home.state_db.leased_at)
        if holder and leased_at and own and own.holder.pid == holder.pid and own.state not in BUSY:
            return None if leased_at < own.since else holder
        return holder

    def client(self) -> Holder | None:
        """Return the process that has the session open, by the companion or else by Hermes's registry."""
        if self.terminal:
            return Holder(self.terminal.pid, "cli")
        opening = self.opening or self._of_chain(self.home.openings)
        # After `/new` or `/resume`, the registry goes on naming the session that was left.
        if opening is None or opening.since <= (self.stored.ended_at or -1):
            return None
        has_left = any(each.session_id and each.pid == opening.holder.pid for each in self.around.reporters)
        return None if has_left else opening.holder

    def may_be_open_unseen(self, since: float) -> bool:
        """Return whether a Hermes that reports nothing may have had the session open since then."""
        if self.stored.ended_at:
            return False
        return any(not each.watched and each.started_at <= since for each in self.around.processes)

    def subagents(self) -> list[Holder]:
        """Return the process of each subagent that works for the session."""
        stored = self._of_chain(self.home.state_db.subagents)
        delegated = [turn for turn in self.turns if turn.delegated]
        settled = [turns.settled(turn, self.stored, self.home.state_db) for turn in delegated]
        reported = [turn.holder for turn in settled if turn.state == "working" and not turn.closed_at]
        return max(stored or [], reported, key=len)

    def command_count(self) -> int:
        """Return how many commands run in the background for it. A chat's key outlasts its session."""
        keys = self.stored.ids if self.stored.ended_at else [*self.stored.ids, self.stored.routing_key]
        return sum(bool(key) and key in keys for key in self.around.commands.values())

    def _of_chain(self, by_session: dict[str, T]) -> T | None:
        for link in self.stored.ids:
            if link in by_session:
                return by_session[link]
        return None


def surroundings(
    homes: list[Home], reporters: list[Reporter], processes: list[Running], seconds_awake: float
) -> Surroundings:
    retries: dict[str, Retry] = {}
    commands: dict[str, str] = {}
    openings: dict[str, Opening] = {}
    for home in homes:
        retries |= home.errors.retries if home.errors else {}
        commands |= home.commands
    for reporter in reporters:
        commands |= reporter.commands
        openings |= reporter.openings
    return Surroundings(reporters, processes, retries, commands, seconds_awake, openings)


def join(
    env: Environment, homes: dict[str, Home], reported: list[Turn], around: Surroundings
) -> list[Evidence]:
    """Return the evidence on each session to list, the most recently active first."""
    rows = []
    unlisted = set()
    for home in homes.values():
        rows += [Evidence(home, stored, around) for stored in home.state_db.conversations]
        unlisted |= home.state_db.unlisted
    rows = _without_empty_twins(rows)
    # A wait gives its session a row whatever else is known of it, and the row then takes the other reports.
    for turn in sorted(reported, key=lambda turn: turn.state not in WAITING):
        row = _row_of(turn, rows)
        wanted = turn.state in WAITING or (turn.session_id not in unlisted and turns.worth_keeping(turn))
        if row is None and wanted and turns.is_news(env, turn):
            row = Evidence(homes.get(turn.profile, homes[DEFAULT]), _stand_in(turn), around)
            rows.append(row)
        if row:
            row.turns.append(_closed_if_left(turn, row))
    rows.sort(key=lambda row: row.stored.last_active_at or 0, reverse=True)
    return rows


def refusals_in(name: str, homes: dict[str, Home], reported: list[RefusedLogin]) -> list[RefusedLogin]:
    """Return a profile's refusals. A multiplexing gateway records every profile's under its own."""

    def profile_of(refusal: RefusedLogin) -> str:
        having = [home.name for home in homes.values() if refusal.session_id in home.state_db.found]
        return having[0] if having and refusal.profile not in having else refusal.profile

    return [refusal for refusal in reported if profile_of(refusal) == name]


def _without_empty_twins(rows: list[Evidence]) -> list[Evidence]:
    """Leave out the empty row that Desktop 0.19 stores in its own profile for another profile's session."""
    in_use = {row.stored.ids[0] for row in rows if row.stored.last_message_at}
    return [row for row in rows if row.stored.last_message_at or row.stored.ids[0] not in in_use]


def _row_of(turn: Turn, rows: list[Evidence]) -> Evidence | None:
    """Return the turn's session. A multiplexing gateway records every profile's turns under its own."""
    matches = [row for row in rows if turn.session_id in row.stored.ids]
    return max(matches, key=lambda row: row.home.name == turn.profile, default=None)


def _closed_if_left(turn: Turn, row: Evidence) -> Turn:
    """Return the turn as closed if its terminal has gone on to another session, which fires no hook."""
    for reporter in row.around.reporters:
        has_left = reporter.file == turn.file and reporter.session_id not in (None, *row.stored.ids)
        if has_left and turn.state not in BUSY and not turn.closed_at:
            return turn._replace(closed_at=row.stored.ended_at or turn.since)
    return turn


def _stand_in(turn: Turn) -> Conversation:
    """Return a conversation for a session that is too new for its database, or whose database is unread."""
    return Conversation(
        ids=[turn.session_id],
        source=turn.holder.surface or "",
        started_at=turn.started_at,
        last_active_at=turn.since,
    )
