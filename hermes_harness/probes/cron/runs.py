"""Reads each job's latest run from executions.db, where Hermes keeps the last thousand."""

import os
from typing import NamedTuple

from ... import safe_io
from ...base import values
from ...base.environment import Environment
from .jobs import NEWS_SECONDS, Job, LastRun, StoredJob, shown_error


class Run(NamedTuple):
    has_failed: bool
    has_succeeded: bool
    ended_at: float | None
    seconds: int | None
    error: str | None  # as recorded, so it may quote the prompt
    was_delivered: bool


def read(_env: Environment, path: str) -> dict[str, Run] | None:
    """Return the latest run of each job, by the job's id."""
    with safe_io.database(path) as db:
        if db is None:
            return None
        columns = {row[1] for row in db.execute("PRAGMA table_info(executions)")}
        started_at = "started_at" if "started_at" in columns else "NULL"
        outcome = "delivery_outcome" if "delivery_outcome" in columns else "NULL"
        # Beside max(), SQLite takes the other columns from the same row.
        query = f"""
            SELECT substr(job_id, 1, 64), status, max(claimed_at), {started_at}, finished_at,
                substr(error, 1, 1000), {outcome} IN ('delivered', 'queued')
            FROM executions GROUP BY job_id"""
        rows = db.execute(query).fetchall()
    runs = {}
    for job_id, status, claimed, started, finished, error, was_delivered in rows:
        start, end = values.epoch(started), values.epoch(finished)
        runs[values.text(job_id)] = Run(
            has_failed=status in ("failed", "unknown"),
            has_succeeded=status == "completed",
            ended_at=end or values.epoch(claimed),
            seconds=round(max(0, end - start)) if start and end else None,
            error=error,
            was_delivered=bool(was_delivered),
        )
    return runs


def spent(profile: str, gone: dict[str, Run]) -> list[StoredJob]:
    """Return those of the jobs that are gone whose last run succeeded."""
    jobs = []
    for job_id, run in gone.items():
        if run.has_succeeded:
            last_run = LastRun(values.iso(run.ended_at), run.seconds, ok=True)
            job = _job(job_id, profile)._replace(last_run=last_run)
            jobs.append(StoredJob(job, is_spent=True, is_local=not run.was_delivered))
    return jobs


def failed(env: Environment, folder: str, profile: str, gone: dict[str, Run]) -> list[StoredJob]:
    """Return those of the jobs that are gone whose last run failed recently."""
    jobs = []
    for job_id, run in gone.items():
        is_recent = run.ended_at is not None and env.now - run.ended_at < NEWS_SECONDS
        if run.has_failed and is_recent and not _was_removed(folder, job_id):
            job = _job(job_id, profile)._replace(health="failed", failure="run")
            jobs.append(StoredJob(job._replace(error=shown_error(run.error, prompt=None)), run.ended_at))
    return jobs


def _job(job_id: str, profile: str) -> Job:
    """Return a job that is gone. The name in its output is not taken, as it may be the prompt's start."""
    return Job(id=job_id, profile=profile, name=f"Job {job_id}", health="ok")


def _was_removed(folder: str, job_id: str) -> bool:
    """Return whether the user removed the job, and so needs no alert about it.

    `hermes cron remove` also deletes the job's output folder.
    """
    return os.path.isdir(f"{folder}/output") and not os.path.isdir(f"{folder}/output/{job_id}")
