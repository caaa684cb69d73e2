"""Rules for unattended work: a job that failed, a scheduler that starts none, and a blocked kanban task."""

from collections.abc import Iterator

from ...base import values
from ...base.environment import Environment
from ...base.vocabulary import DEFAULT
from ...probes.cron import MISSED_TICKS_SECONDS, Schedule, errors
from ...probes.cron.jobs import OVERDUE_SECONDS
from ...probes.kanban import Boards
from ...rules import sources
from ...rules.gateways import LOADING_SECONDS, Gateway
from ...rules.sources import Unjudged
from ...rules.status_object import Item
from .items import Finding, Subject

_WHY_LATE = {
    "no-gateway": "No gateway is running to start",
    "ticks-failing": "The scheduler fails at each tick, and has not started",
    "scheduler-silent": "The scheduler has not started",
}
_TASK_CAUSES = {"blocked": "blocked", "triage": "parked", "ready": "stranded", "review": "in-review"}


def of_jobs(profile: str, schedule: Schedule) -> Iterator[Finding]:
    if not schedule.jobs_are_read:
        yield Unjudged(sources.key("jobs", profile))
    if not schedule.runs_are_read:
        yield Unjudged(sources.key("runs", profile))
    for stored in schedule.jobs:
        job, since = stored.job, values.iso(stored.since)
        subject = Subject("cron", profile, job.id)
        topics = ["jobs", "runs"] if stored.is_failed_by_runs else ["jobs"]
        own_key = sources.key("job", profile, job.id)
        keys = [*sources.in_profile(profile, *topics), own_key]
        if job.failure and stored.will_retry:  # that is no new fault, and mends no earlier one
            yield Unjudged(own_key)
        elif job.failure:
            item = subject.item(
                "failed" if job.failure == "run" else "undelivered",
                detail=f"{job.name}: {job.error}" if job.error else job.name,
                sources=keys,
                episode=errors.gist(job.error),
                since=since,
            )
            yield item._replace(job_id=job.id)
        elif job.health == "overdue" and not job.next_run_at:
            yield subject.item("never", detail=f"{job.name} has no next run", sources=keys, since=since)


def of_scheduler(
    env: Environment,
    profile: str,
    schedule: Schedule,
    gateway: Gateway,
    *,
    excused: bool,
    seconds_awake: float,
    seconds_gained: float,
) -> Iterator[Finding]:
    """The scheduler is `excused` while Hermes is paused, or its gateway is about to tick."""
    if not schedule.ticker_is_read:
        yield Unjudged(sources.key("scheduler", profile))
    if excused or _may_yet_start(env, schedule, gateway, seconds_awake, env.asleep + seconds_gained):
        yield Unjudged(sources.key("scheduler", profile))
    elif cause := _why_nothing_starts(env, schedule, gateway):
        yield from _scheduler_item(env, profile, schedule, gateway, cause)


def _may_yet_start(
    env: Environment, schedule: Schedule, gateway: Gateway, seconds_awake: float, skipped: float
) -> bool:
    """Return whether a silent scheduler is about to tick, or the gateway's own item says why it does not.

    `skipped` is the time that has passed on the clock alone, in suspends and steps.
    """
    if schedule.is_ticking():
        return False
    # A system unit or a container shows nothing of its gateway until that has loaded.
    is_booting = env.uptime < LOADING_SECONDS and not gateway.running
    silence = schedule.silent_seconds or 0
    just_woke = seconds_awake < MISSED_TICKS_SECONDS
    may_have_slept = MISSED_TICKS_SECONDS < silence < skipped + MISSED_TICKS_SECONDS
    was_asleep = just_woke and gateway.running and may_have_slept
    was_set_back = gateway.running and silence < 0
    return bool(is_booting or was_asleep or was_set_back or gateway.starting or gateway.cause)


def _why_nothing_starts(env: Environment, schedule: Schedule, gateway: Gateway) -> str | None:
    """Return the cause, or None if the scheduler works."""
    if schedule.is_ticking():
        is_failing = schedule.succeeded_at is not None and env.now - schedule.succeeded_at > OVERDUE_SECONDS
        return "ticks-failing" if is_failing else None
    return "no-gateway" if gateway.running is False else "scheduler-silent"


def _scheduler_item(
    env: Environment, profile: str, schedule: Schedule, gateway: Gateway, cause: str
) -> Iterator[Item]:
    """Yield one item for all overdue jobs, or for jobs that a running gateway will not start."""
    subject = Subject("cron", profile, "scheduler")
    keys = sources.in_profile(profile, "jobs", "scheduler")
    planned = [stored for stored in schedule.jobs if stored.job.next_run_at]
    late = [stored for stored in planned if stored.job.health == "overdue"]
    is_silent = (schedule.silent_seconds or 0) > OVERDUE_SECONDS
    if late:
        yield subject.item(
            cause,
            in_title="Scheduled job" if len(late) == 1 else f"{len(late)} scheduled jobs",
            detail=f"{_WHY_LATE[cause]} {', '.join(stored.job.name for stored in late)}",
            sources=keys,
            since=values.iso(min(stored.since or env.now for stored in late)),
        )
    elif planned and gateway.running and is_silent:
        item = subject.item(cause, detail="The gateway runs, but no longer starts jobs.", sources=keys)
        yield item._replace(title="Scheduler stopped")


def of_boards(boards: Boards, profiles: list[str]) -> Iterator[Finding]:
    if not boards.list_is_read:
        yield Unjudged(sources.BOARD_LIST)
    for board in boards.unread:
        yield Unjudged(sources.key("board", board))
    for task in boards.tasks:
        profile = task.assignee if task.assignee in profiles else DEFAULT
        keys = [sources.BOARD_LIST, sources.key("board", task.board), *sources.in_profile(profile)]
        if task.status == "ready":
            keys.append(sources.PROFILE_LIST)
        item = Subject("kanban", profile, f"{task.board} {task.id}").item(
            _TASK_CAUSES[task.status],
            detail=task.title or values.text(task.id),
            sources=keys,
        )
        yield item._replace(task_id=task.id, board=task.board)
