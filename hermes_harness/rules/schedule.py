"""The scheduled jobs as they are listed, and what among them needs the user."""

from collections.abc import Iterator
from typing import get_args

from ..base import values
from ..base.environment import Environment
from ..base.redaction import gist
from ..base.vocabulary import Health
from ..probes.cron import Schedule
from ..probes.cron.jobs import OVERDUE_SECONDS, Job
from ..probes.cron.ticker import MISSED_TICKS_SECONDS
from .alerts.items import Item, Subject
from .gateways import LOADING_SECONDS, Gateway

_WHY_LATE = {
    "no-gateway": "No gateway is running to start",
    "ticks-failing": "The scheduler fails at each tick, and has not started",
    "scheduler-silent": "The scheduler has not started",
}


def listed(schedule: Schedule, gateway: Gateway) -> list[Job]:
    """The unhealthy first, then the next to run. A scheduler may also be ticked by other means."""
    has_gateway = True if _is_ticking(schedule) else None if gateway.starting else gateway.running
    jobs = [stored.job._replace(has_gateway=has_gateway) for stored in schedule.jobs]
    return sorted(
        jobs,
        key=lambda job: (get_args(Health).index(job.health), values.epoch(job.next_run_at) or float("inf")),
    )


def of_jobs(profile: str, schedule: Schedule) -> Iterator[Item]:
    for job, since, _ in schedule.jobs:
        subject = Subject("cron", profile, job.id)
        if job.failure:
            item = subject.item(
                "failed" if job.failure == "run" else "undelivered",
                title="Scheduled job failed" if job.failure == "run" else "Job result not delivered",
                detail=f"{job.name}: {job.error}" if job.error else job.name,
                episode=gist(job.error),
                since=values.iso(since),
            )
            yield item._replace(job_id=job.id)
        elif job.health == "overdue" and not job.next_run_at:
            detail = f"{job.name} has no next run"
            yield subject.item(
                "never", title="Scheduled job will never run", detail=detail, since=values.iso(since)
            )


def of_scheduler(
    env: Environment, profile: str, schedule: Schedule, gateway: Gateway, *, excused: bool
) -> Iterator[Item]:
    """It is excused while Hermes is paused, or its gateway is new."""
    cause = None if excused else _why_nothing_starts(env, schedule, gateway)
    if cause is None:
        return
    subject = Subject("cron", profile, "scheduler")
    late = [stored for stored in schedule.jobs if stored.job.health == "overdue" and stored.job.next_run_at]
    silent = gateway.running and schedule.ticker and schedule.ticker.silent_seconds > OVERDUE_SECONDS
    if late:
        yield subject.item(
            cause,
            title="Scheduled job overdue" if len(late) == 1 else f"{len(late)} scheduled jobs overdue",
            detail=f"{_WHY_LATE[cause]} {', '.join(stored.job.name for stored in late)}",
            since=values.iso(min(stored.since or env.now for stored in late)),
        )
    elif silent and any(stored.job.next_run_at for stored in schedule.jobs):
        yield subject.item(
            cause, title="Scheduler stopped", detail="The gateway runs, but no longer starts jobs."
        )


def _is_ticking(schedule: Schedule) -> bool:
    return schedule.ticker is not None and schedule.ticker.silent_seconds < MISSED_TICKS_SECONDS


def _why_nothing_starts(env: Environment, schedule: Schedule, gateway: Gateway) -> str | None:
    """None if jobs do start, are about to, or the gateway's own item says why not."""
    if _is_ticking(schedule):
        is_failing = schedule.succeeded_at is not None and env.now - schedule.succeeded_at > OVERDUE_SECONDS
        return "ticks-failing" if is_failing else None
    # A system unit or a container shows nothing of its gateway until that has loaded.
    just_booted = env.awake < LOADING_SECONDS and not gateway.running
    just_woke = gateway.running and schedule.ticker and schedule.ticker.just_woke
    if just_booted or just_woke or gateway.starting or gateway.cause:
        return None
    return "no-gateway" if gateway.running is False else "scheduler-silent"
