"""Decides whether a session's latest turn has halted: it has failed, or it makes no progress.

The companion's word counts first. Without it, Hermes's database and log tell most of the same.
"""

from typing import Literal, NamedTuple

from ..base.environment import Environment
from ..probes.companion import REFUSED_LOGIN, Turn
from ..probes.state_db.admissions import Admissions
from . import turns
from .evidence import Evidence

Cause = Literal["failed", "lost", "limit", "login", "rate-limited", "silent"]
STALLS: tuple[Cause, ...] = ("rate-limited", "silent")  # the turn is still running

LONG_RETRY_SECONDS = 60
RETRY_SPARE_SECONDS = 15  # for the next try to be answered or refused
SILENT_SECONDS = 600  # where the length of the step is not known
BEFORE_INSTALL_SECONDS = 600

# Hermes's labels for why a turn has failed.
_CAUSES: dict[str | None, Cause] = {
    **dict.fromkeys(REFUSED_LOGIN, "login"),
    "max_iterations_reached": "limit",
    "budget_exhausted": "limit",
}


class Halt(NamedTuple):
    cause: Cause
    since: float
    id: str  # of its turn, as far as that is known
    reported: Turn | None = None  # None if only Hermes's own files tell of it
    reason: str | None = None
    retry_at: float | None = None
    failures: int = 1  # in a row, if the same request has come to the API again


def of_session(env: Environment, row: Evidence) -> Halt | None:
    own = row.own_turn()
    if own and own.state == "working" and not own.closed_at:
        return _rate_limit(env, row, own) or _silence(env, row, own) or _earlier_failure(env, row, own)
    # Where the gateway keeps admissions, they alone tell of a failure, so that it is not two items.
    if admissions := row.admissions:
        return _rate_limit(env, row, None) if admissions.started else _admitted(env, row, admissions)
    if row.worker():
        return _rate_limit(env, row, None) or _silence(env, row, None)
    if own and not _has_gone_on_unwatched(row, own):
        return _reported_failure(env, row, own) or _earlier_failure(env, row, own)
    return _abandoned(env, row) or _stored_failure(env, row) or _rate_limit(env, row, None)


def is_recent(env: Environment, moment: float) -> bool:
    """Return whether something that a process has left behind is still worth an item.

    Such traces stay for good. What is over a day old, or from before the first install, is history.
    """
    return moment >= max(env.now - turns.OPEN_NEWS_SECONDS, env.installed_at - BEFORE_INSTALL_SECONDS)


def _has_gone_on_unwatched(row: Evidence, own: Turn) -> bool:
    """Return whether the session has had a message since the reporting process left it."""
    if own.cause == "lost":  # its last messages may be a little later than the companion's last word
        return (row.abandoned_at or 0) > own.since + 1
    return own.closed_at is not None and (row.stored.last_message_at or 0) > own.closed_at + 1


def _reported_failure(env: Environment, row: Evidence, own: Turn) -> Halt | None:
    if own.state != "failed" or not turns.is_news(env, own):
        return None
    if own.cause == "lost":
        # Only the database tells a lost turn from one that had ended with no hook.
        is_lost = not row.home.is_database_unread() and _is_still_lost(env, row, own.started_at, own.since)
        return Halt("lost", own.since, turns.turn_id(own), own) if is_lost else None
    last = row.last_message
    is_at_limit = last is not None and last.ending == "limit" and last.at >= own.started_at
    cause = "limit" if is_at_limit else _CAUSES.get(own.reason, "failed")
    if cause == "limit" and _has_goal(row):
        return None
    failures = 1 + (own.failed_before.failures if own.failed_before else 0)
    reason = own.reason if cause == "failed" else None
    return Halt(cause, own.since, turns.turn_id(own), own, reason, failures=failures)


def _earlier_failure(env: Environment, row: Evidence, own: Turn) -> Halt | None:
    """Return the failure that still stands while Hermes starts turns by itself, or a request is repeated."""
    if own.failed_before is None or own.closed_at or row.admissions:
        return None
    at, started_at, reason, failures = own.failed_before
    failed = own._replace(
        state="failed", since=at, started_at=started_at, work_started_at=None, reason=reason
    )
    halt = _reported_failure(env, row, failed)
    return halt._replace(failures=failures) if halt else None


def _abandoned(env: Environment, row: Evidence) -> Halt | None:
    started_at = row.abandoned_at
    if started_at is None:
        return None
    last_seen_at = max(started_at, row.stored.last_active_at or 0)
    if _is_still_lost(env, row, started_at, last_seen_at):
        return Halt("lost", last_seen_at, f"lease-{started_at:.0f}")
    return None


def _is_still_lost(env: Environment, row: Evidence, started_at: float, last_seen_at: float) -> bool:
    """Return whether a turn whose process has died got no ending, and nobody has taken the session up."""
    last = row.last_message
    has_ending = last is not None and last.ending != "open" and last.at >= started_at
    is_taken_up = row.client() is not None or (row.stored.ended_at or 0) >= started_at
    may_live = row.home.gateway.out_of_sight
    return is_recent(env, last_seen_at) and not (has_ending or is_taken_up or may_live)


def _stored_failure(env: Environment, row: Evidence) -> Halt | None:
    """Return the failure that a session's last message shows, while its Hermes is unwatched and running."""
    last = row.last_message
    if last is None or not is_recent(env, last.at) or not row.may_be_open_unseen(last.at):
        return None
    if last.ending == "failed" or last.ending == "login" or (last.ending == "limit" and not _has_goal(row)):
        return Halt(last.ending, last.at, f"message-{last.at:.0f}")
    return None


def _has_goal(row: Evidence) -> bool:
    """Return whether a goal carries the session on past a turn's limit, or has an item of its own."""
    return any(goal.status == "active" or goal.has_paused_itself() for goal in row.goals)


def _admitted(env: Environment, row: Evidence, admissions: Admissions) -> Halt | None:
    """Return the failed or lost turn that the gateway has recorded.

    Admissions have no times. A lost turn holds its session up until it is discarded, so it never ages.
    """
    since = row.stored.last_active_at or env.now
    if admissions.lost and not row.stored.ended_at:
        return Halt("lost", since, f"admission-{admissions.lost}")
    if admissions.failed and env.now - since < turns.OPEN_NEWS_SECONDS:
        last = row.last_message
        cause = last.ending if last and (last.ending == "login" or last.ending == "limit") else "failed"
        return Halt(cause, since, f"admission-{admissions.failed}")
    return None


def _rate_limit(env: Environment, row: Evidence, own: Turn | None) -> Halt | None:
    retry = row.retry
    if retry is None or retry.until - retry.since <= LONG_RETRY_SECONDS:
        return None
    progress_at = own.progress.at if own and own.progress else 0
    moved_on_at = max(progress_at, own.started_at if own else 0, row.stored.last_message_at or 0)
    if moved_on_at > retry.since + 1 or env.now > retry.until + RETRY_SPARE_SECONDS:
        return None
    has_leases = row.home.state_db.leases is not None
    is_running = own or row.worker() or (row.admissions and row.admissions.started)
    if not is_running and (has_leases or not row.may_be_open_unseen(retry.since)):
        return None
    # A turn's retries are one halt, and its prompt is its last message all the while.
    halt_id = turns.turn_id(own) if own else f"message-{row.stored.last_message_at or 0:.0f}"
    return Halt("rate-limited", retry.since, halt_id, own, retry_at=retry.until)


def _silence(env: Environment, row: Evidence, own: Turn | None) -> Halt | None:
    """Return the halt of a turn that is past its time by two clocks, since a suspend moves only one."""
    if row.open_waits():
        return None
    if own and own.progress:
        steps = [turn.progress for turn in row.turns if turn.progress and not turn.closed_at]
        if all(min(env.now - step.at, env.awake - step.awake) > step.step_seconds for step in steps):
            return Halt("silent", own.progress.at, turns.turn_id(own), own, own.tool)
        return None
    active_at = row.stored.last_active_at
    if active_at is None or not row.worker() or row.subagents():
        return None
    silence = env.now - active_at
    if (
        max(silence - env.asleep - row.around.seconds_gained, min(silence, row.around.seconds_awake))
        > SILENT_SECONDS
    ):
        return Halt("silent", active_at, f"message-{active_at:.0f}")
    return None
