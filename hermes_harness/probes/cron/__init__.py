"""Reads a profile's cron folder. Gives each job's health and result, and whether the scheduler ticks."""

import os
from contextlib import suppress
from typing import NamedTuple

from ... import safe_io
from ...base import values
from ...base.environment import Environment
from ...base.errors import SourceError
from ...base.survey import Source, Survey, how_many
from . import deliveries, outputs, runs, verdicts
from .jobs import Job, StoredJob, read_jobs

RESULT_SECONDS = 7 * 24 * 3600
MAX_RESULTS = 50
MISSED_TICKS_SECONDS = 180


class Schedule(NamedTuple):
    jobs: list[StoredJob]
    silent_seconds: float | None = None  # since the last tick
    succeeded_at: float | None = None  # the time of the last tick that succeeded
    jobs_are_read: bool = True
    runs_are_read: bool = True
    ticker_is_read: bool = True
    results: tuple[Job, ...] = ()  # the jobs whose last run has left a result that went nowhere else

    def is_ticking(self) -> bool:
        return self.silent_seconds is not None and abs(self.silent_seconds) < MISSED_TICKS_SECONDS


_REMEDY = "Check the scheduled jobs with `hermes cron list`."
JOBS = Source[list[StoredJob]]("cron", remedy=_REMEDY, describe=how_many)
RUNS = Source[dict[str, runs.History]]("cron", remedy=_REMEDY, describe=how_many)
OUTPUTS = Source[dict[str, list[outputs.Output]]]("cron", remedy=_REMEDY, describe=how_many)
RESULTS = Source[list[Job]]("cron", remedy=_REMEDY, describe=how_many)
TICKER = Source[float]("cron", remedy=_REMEDY, describe=lambda seconds: f"last tick {seconds:.0f} s ago")
SUCCESS = Source[float]("cron", remedy=_REMEDY, describe=lambda _: "a time")


def gather(survey: Survey, home: str, profile: str) -> Schedule:
    folder = f"{home}/cron"
    # Hermes writes the runs last, so a run that is read first has its outcome in jobs.json too.
    recorded = survey.read(RUNS, runs.read, f"{folder}/executions.db")
    stored = survey.read(JOBS, read_jobs, f"{folder}/jobs.json", profile)
    # Without the whole list, any job could seem to have been dropped from it.
    executions = None if stored.problem else recorded
    histories = executions.value if executions else None
    listed = stored.value or []
    known = {each.job.id for each in listed}
    ran = listed + _dropped(folder, profile, histories or {}, known)
    last_runs: dict[str, object] = {each.job.id: each.job.last_run for each in ran}
    files = survey.read(OUTPUTS, outputs.read, f"{folder}/output", home, last_runs) if ran else None
    written = (files and files.value) or {}
    jobs = [verdicts.judged(survey.env, each, histories, written.get(each.job.id, [])) for each in ran]
    results = (
        survey.read(RESULTS, _read_results, f"{folder}/output", home, jobs, written, known) if ran else None
    )
    ticker = survey.read(TICKER, read_silence, f"{folder}/ticker_heartbeat")
    success = survey.read(SUCCESS, read_time, f"{folder}/ticker_last_success")
    return Schedule(
        jobs=[job for job in jobs if not job.is_spent],
        silent_seconds=ticker.value,
        succeeded_at=success.value,
        jobs_are_read=not stored.problem,
        runs_are_read=executions is not None and not executions.problem and not (files and files.problem),
        results=tuple((results and results.value) or ()),
        ticker_is_read=not ticker.problem and not success.problem,
    )


def _dropped(
    folder: str, profile: str, histories: dict[str, runs.History], known: set[str]
) -> list[StoredJob]:
    """Return the jobs that Hermes 0.19 has dropped after their last run, whatever came of that.

    One that the user has removed needs no alert. `hermes cron remove` also deletes its output folder.
    """
    has_outputs = os.path.isdir(f"{folder}/output")
    return [
        verdicts.dropped(job_id, profile, history.ended[0])
        for job_id, history in histories.items()
        if job_id and job_id not in known and history.ended
        if not has_outputs or os.path.isdir(f"{folder}/output/{job_id}")
    ]


def _read_results(
    env: Environment,
    _folder: str,
    home: str,
    jobs: list[StoredJob],
    written: dict[str, list[outputs.Output]],
    known: set[str],
) -> list[Job]:
    """Return the jobs with a result that went nowhere else. One that the user has removed has no output."""

    def ran_at(job: Job) -> float:
        return (job.last_run and job.last_run.ok and values.epoch(job.last_run.at)) or 0

    local = [each.job for each in jobs if each.is_local and env.now - ran_at(each.job) < RESULT_SECONDS]
    results = []
    for job in sorted(local, key=ran_at, reverse=True)[:MAX_RESULTS]:
        latest = written.get(job.id)
        if latest and not outputs.is_silent(latest[0].path):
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
