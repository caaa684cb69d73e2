"""Describes each session as the status lists it, from the evidence on it."""

import time
from collections.abc import Container
from typing import Annotated, NamedTuple

from ..base import values
from ..base.environment import Environment
from ..base.fields import Label, Pid, Private, Time
from ..base.vocabulary import API, BUSY, OPEN, TERMINALS, WAITING, Activity, Holder
from ..money.amounts import Cost
from ..probes.companion import Context, Turn
from ..probes.config import Config
from ..probes.projects import by_path_alone
from ..probes.state_db.listing import Conversation
from . import halts, turns
from .evidence import Evidence
from .halts import Halt
from .turns import LastTurn

# A goal's next turn waits for its judge and its quality gates. After so long, none is coming.
BETWEEN_TURNS_SECONDS = 600


class Goal(NamedTuple):
    state: Label  # Hermes's word
    turns: int | None
    max_turns: int | None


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
    turn: LastTurn | None
    queued: int | None = None
    cwd: str | None = None
    context: Context | None = None
    yolo: bool | None = None
    detached: bool = False
    missed: Missed | None = None
    watched: bool | None = None
    goal: Goal | None = None
    background: int | None = None
    via_gateway: bool = False
    cost_usd: float | None = None
    cost_partial: Annotated[bool, Private(False)] = False
    place: str | None = None
    project: str | None = None
    branch: str | None = None
    started_at: Time | None = None
    started_in: str | None = None

    def is_held(self) -> bool:
        """Return whether a process has it open, so that to resume it would make a second copy.

        To resume a session that the gateway runs only attaches to it.
        """
        return self.activity in OPEN and not self.detached and not (self.via_gateway and not self.pid)

    def works_here(self, config: Config) -> bool:
        """Return whether its folder is on this machine. The CLI stores none for a back end such as SSH."""
        return self.source == "cli" or not config.has_remote_terminal

    def is_ended_request(self) -> bool:
        """Return whether it is a request to the API that is over, and so none of the user's business."""
        return self.source == API and self.activity not in ("waiting", "working")

    def is_making_progress(self) -> bool:
        return self.activity == "working" and not (self.turn and self.turn.cause in halts.STALLS)


def describe(
    env: Environment, row: Evidence, unseen: Container[str] = (), cost: Cost | None = None
) -> Session:
    """Return the session as the status lists it.

    `unseen` are the turns that finished out of view. `cost` is of its whole life, with its subagents.
    """
    stored = row.stored
    turn = turns.most_pressing(row.turns, stored, row.home.state_db)
    halt = halts.of_session(env, row)
    pursues_goal = not halt and _pursues_goal(env, row, turn)
    goes_on = pursues_goal or (halt is not None and halt.cause in halts.STALLS)
    activity, holder = _activity(row, turn, goes_on=goes_on)
    last = _last_turn(env, row, turn, halt)
    if last and last.state not in BUSY and pursues_goal:
        last = last._replace(state="working", reason=None)
    elif last and last.state == "finished":
        last = last._replace(unseen=last.id in unseen)
    ran_out = turns.missed_wait(row.turns, row.home, env.now, stored)
    return Session(
        id=stored.ids[0],
        profile=row.home.name,
        title=title_of(stored),
        source=stored.source or None,
        model=stored.model or None,
        last_active_at=values.iso(stored.last_active_at),
        ended_at=values.iso(stored.ended_at),
        tokens=cost.tokens if cost else stored.tokens,
        activity=activity,
        pid=holder.pid if holder else None,
        surface=holder.surface if holder else None,
        turn=last,
        queued=row.admissions.queued if row.admissions else None,
        cwd=stored.cwd or None,
        context=_context(row),
        yolo=_yolo(row),
        detached=_client_would_be_seen(stored) and stored.via_gateway and not (holder and holder.pid),
        missed=Missed(ran_out.kind, values.iso(ran_out.until), ran_out.reason) if ran_out else None,
        watched=_is_watched(row, turn, holder) if activity in OPEN else None,
        goal=_goal(row),
        background=None if row.home.is_database_unread() else row.command_count() + len(row.subagents()),
        via_gateway=stored.via_gateway,
        cost_usd=cost.usd if cost else None,
        cost_partial=bool(cost and cost.partial),
        started_at=values.iso(stored.started_at),
        started_in=stored.started_in or None,
    )


def placed(session: Session, terminals: dict[int, str]) -> Session:
    """Return the session with where it is open. `terminals` has the place of each process that has one."""
    if session.activity not in OPEN or session.surface is None:
        return session
    if session.surface in TERMINALS:
        return session._replace(place=terminals.get(session.pid or 0))
    return session._replace(place="Editor" if session.surface == "acp" else session.surface.capitalize())


def deadline(row: Evidence, wait: Turn, now: float) -> str | None:
    """Return when Hermes should stop waiting. If it waits on past that time, the time was wrong."""
    surface = turns.asking_surface(wait, row.stored)
    usual = turns.seconds_allowed(wait.cause or wait.state, wait.reason, surface, row.home)
    seconds = wait.allowed_seconds or usual
    return values.iso(wait.since + seconds) if seconds and wait.since + seconds > now else None


def _last_turn(env: Environment, row: Evidence, turn: Turn | None, halt: Halt | None) -> LastTurn | None:
    """Return the summary of the session's latest turn; None if there is none, or it is old."""
    last = turns.summary(turn, row.stored) if turn and turns.is_news(env, turn) else None
    if last and turn and last.state in WAITING:
        return last._replace(deadline=deadline(row, turn, env.now))
    if halt is None:
        is_overruled = last and last.state == "failed" and (last.cause == "lost" or row.admissions)
        return None if is_overruled else last
    is_stall = halt.cause in halts.STALLS
    if last and last.state == "working" and not is_stall:  # a subagent goes on
        return last
    if last is None or not (halt.reported or last.state == "working"):
        in_terminal = row.stored.source in TERMINALS
        last = LastTurn("working", values.iso(halt.since), halt.id, seconds=0, in_terminal=in_terminal)
    return last._replace(
        state="working" if is_stall else "failed",
        cause=None if halt.cause == "failed" else halt.cause,
        retry_at=values.iso(halt.retry_at),
    )


def _pursues_goal(env: Environment, row: Evidence, turn: Turn | None) -> bool:
    """Return whether the session has a goal for which Hermes goes on by itself."""
    for goal in row.goals:
        active_at = max(goal.at, row.stored.last_active_at or 0)
        is_due = goal.status == "active" and not goal.parked and env.now - active_at < BETWEEN_TURNS_SECONDS
        if goal.kind != "goal" or not is_due:
            continue
        if turn and not turn.closed_at:
            return turn.state != "interrupted"
        return row.may_be_open_unseen(active_at)
    return False


def _goal(row: Evidence) -> Goal | None:
    for goal in row.goals:
        if goal.kind == "goal" and goal.status != "cleared":
            return Goal(goal.status, goal.turns, goal.max_turns)
    return None


def _is_watched(row: Evidence, turn: Turn | None, holder: Holder | None) -> bool:
    if turn and not turn.closed_at:
        return True
    pid = holder.pid if holder else None
    if row.stored.via_gateway and row.home.gateway.live:
        pid = row.home.gateway.live.pid
    return row.terminal is not None or any(pid and each.pid == pid for each in row.around.reporters)


def _context(row: Evidence) -> Context | None:
    stored, config = row.stored, row.home.config
    measuring = max((turn for turn in row.turns if turn.context), key=lambda t: t.started_at, default=None)
    measured = measuring.context if measuring else None
    # `/compress` fires no hook, but writes the messages anew after the turn has ended.
    is_stale = (
        measuring and measuring.state not in BUSY and (stored.last_active_at or 0) > measuring.since + 1
    )
    tokens = measured.tokens if measured and not is_stale else stored.context_tokens or None
    if tokens is None:
        return None
    configured = config.context_length if stored.model == config.model else None
    limit = (measured and measured.limit) or configured or row.home.context_lengths.get(stored.model)
    return Context(tokens, limit)


def _yolo(row: Evidence) -> bool | None:
    if row.home.config.approvals_off:
        return True
    if row.terminal and row.terminal.yolo is not None and not row.stored.via_gateway:
        return row.terminal.yolo
    if row.stored.yolo:
        return True
    told = [turn.yolo for turn in row.turns if turn.yolo is not None and not turn.closed_at]
    return any(told) if told else None


def _activity(row: Evidence, turn: Turn | None, *, goes_on: bool) -> tuple[Activity, Holder | None]:
    """Return what the session does, and its process. `goes_on` says that it works, whatever its turn says."""
    stored = row.stored
    live = turn if turn and not turn.closed_at else None
    worker = row.worker() or next(iter(row.subagents()), None)
    client = row.client()
    if stored.via_gateway:  # the turn's process is the gateway, and a detached session has no other
        holder: Holder | None = Holder(client.pid if client else None, stored.source)
    elif live and live.state in WAITING:
        holder = live.holder
    else:
        holder = client or (live.holder if live else worker)

    if live and live.state in WAITING:
        return "waiting", holder
    is_admitted = row.admissions and row.admissions.started and row.home.gateway.live
    if goes_on or worker or is_admitted or (live and live.state == "working"):
        return "working", holder
    if client or (live and not stored.via_gateway):
        return "idle", holder
    return "closed" if stored.ended_at or (turn and _client_would_be_seen(stored)) else "unknown", None


def _client_would_be_seen(stored: Conversation) -> bool:
    """Return whether it would. Of the gateway's clients, only the classic CLI is in Hermes's registry."""
    return not stored.via_gateway or stored.source == "cli"


def title_with_folder(env: Environment, stored: Conversation) -> str:
    """Return a title that can stand with no project beside it, such as "CLI in website, Dec 25 09:14"."""
    path = by_path_alone(env.home, stored.cwd).project if stored.cwd else ""
    return title_of(stored, path.rpartition("/")[2])


def title_of(stored: Conversation, folder: str = "") -> str:
    """Return the session's title or, if it has none, one such as "CLI, Dec 25 09:14"."""
    if stored.title:
        return stored.title
    label = stored.source.upper() if stored.source in TERMINALS else stored.source.capitalize() or "Session"
    if folder:
        label += f" in {folder}"
    if stored.started_at:
        label += time.strftime(", %b %-d %H:%M", time.localtime(stored.started_at))
    return values.text(label)
