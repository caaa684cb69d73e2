"""Reads a profile's cron folder. Gives each job's health and result, and whether the scheduler ticks."""

from contextlib import suppress
from typing import NamedTuple

from ... import safe_io
from ...base import values
from ...base.environment import Environment
from ...base.errors import SourceError
from ...base.survey import Source, Survey, how_many
from . import deliveries, outputs, runs
from .jobs import Job, StoredJob, read_jobs

RESULT_SECONDS = 7 * 24 * 3600
MAX_RESULTS = 50
SAME_RUN_SECONDS = 60  # between the times that jobs.json and executions.db give a run's end
MISSED_TICKS_SECONDS = 180


class Schedule(NamedTuple):
    jobs: list[StoredJob]
    silent_seconds: float | None = None  # since the last tick
    succeeded_at: float | None = None  # the time of the last tick that succeeded
    dropped: tuple[str, ...] = ()  # the ids of the jobs that are known only from their last run
    jobs_are_read: bool = True
    runs_are_read: bool = True
    ticker_is_read: bool = True
    results: tuple[Job, ...] = ()  # the jobs whose last run has left a result that went nowhere else

    def is_ticking(self) -> bool:
        return self.silent_seconds is not None and self.silent_seconds < MISSED_TICKS_SECONDS


_REMEDY = "Check the scheduled jobs with `hermes cron list`."
JOBS = Source[list[StoredJob]]("cron", remedy=_REMEDY, describe=how_many)
RUNS = Source[dict[str, runs.Run]]("cron", remedy=_REMEDY, describe=how_many)
RESULTS = Source[list[Job]]("cron", remedy=_REMEDY, describe=how_many)
TICKER = Source[float]("cron", remedy=_REMEDY, describe=lambda seconds: f"last tick {seconds:.0f} s ago")
SUCCESS = Source[float]("cron", remedy=_REMEDY, describe=lambda _: "a time")


def gather(survey: Survey, home: str, profile: str) -> Schedule:
    folder = f"{home}/cron"
    stored = survey.read(JOBS, read_jobs, f"{folder}/jobs.json", profile)
    # Without the whole list, any job could seem to have been dropped from it.
    executions = None if stored.problem else survey.read(RUNS, runs.read, f"{folder}/executions.db")
    latest = (executions and executions.value) or {}
    jobs = [_with_run(job, latest.get(job.job.id)) for job in stored.value or []]
    # Hermes 0.19 drops a job after its last run, whatever came of that.
    known = {each.job.id for each in jobs}
    gone = {job_id: run for job_id, run in latest.items() if job_id and job_id not in known}
    dropped = runs.failed(survey.env, folder, profile, gone)
    ran = jobs + runs.spent(profile, gone)
    results = survey.read(RESULTS, _read_results, f"{folder}/output", home, ran, known).value if ran else None
    ticker = survey.read(TICKER, read_silence, f"{folder}/ticker_heartbeat")
    success = survey.read(SUCCESS, read_time, f"{folder}/ticker_last_success")
    return Schedule(
        jobs=[job for job in jobs + dropped if not job.is_spent],
        silent_seconds=ticker.value,
        succeeded_at=success.value,
        dropped=tuple(each.job.id for each in dropped),
        jobs_are_read=not stored.problem,
        runs_are_read=executions is not None and not executions.problem,
        results=tuple(results or ()),
        ticker_is_read=not ticker.problem and not success.problem,
    )


def _with_run(stored: StoredJob, run: runs.Run | None) -> StoredJob:
    """Return the job with what executions.db adds about its last run, unless that has a later one."""
    last = stored.job.last_run
    if not last or not run or abs((run.ended_at or 0) - (values.epoch(last.at) or 0)) > SAME_RUN_SECONDS:
        return stored
    job = stored.job._replace(last_run=last._replace(seconds=run.seconds))
    return stored._replace(job=job, is_local=stored.is_local and not run.was_delivered)


def _read_results(
    env: Environment, _folder: str, home: str, jobs: list[StoredJob], known: set[str]
) -> list[Job]:
    """Return the jobs with a result that went nowhere else. One that the user has removed has no output."""

    def ran_at(job: Job) -> float:
        return (job.last_run and job.last_run.ok and values.epoch(job.last_run.at)) or 0

    local = [each.job for each in jobs if each.is_local and env.now - ran_at(each.job) < RESULT_SECONDS]
    results = []
    for job in sorted(local, key=ran_at, reverse=True)[:MAX_RESULTS]:
        paths = outputs.paths(home, job.id)
        if paths and not outputs.is_silent(paths[0]):
            results.append(job)
    delivered = deliveries.among(env, home, [job.id for job in results if job.id not in known])
    return [job for job in results if job.id not in delivered]


def read_time(_env: Environment, path: str) -> float | None:
    """Return the time that a file holds. From Hermes 0.22, a pid follows it."""
    text = safe_io.read_text(path, safe_io.KIB)
    if text is None:
        return None
    with suppress(ValueError, IndexError):
        if moment := values.epoch(float(text.split()[0])):
            return moment
    raise SourceError(f"{path} does not hold a time")


def read_silence(env: Environment, path: str) -> float | None:
    """Return the age of the scheduler's heartbeat, which it writes each minute even if the tick fails."""
    ticked_at = read_time(env, path)
    return None if ticked_at is None else env.now - ticked_at
