"""Reads the jobs in jobs.json, and the failed ones that Hermes has dropped from that file.

No prompt leaves this module.
"""

import os
import re
from typing import Annotated, Any

from ... import safe_io
from ...base import redaction, values
from ...base.environment import Environment
from ...base.errors import SourceError
from ...base.fields import Label, Private, Time
from ...base.tuples import NamedTuple
from ...base.vocabulary import Failure, Health

LIMIT = 4 * safe_io.MIB
MAX_STORED_JOBS = 5000
OVERDUE_SECONDS = 600
NEWS_SECONDS = 24 * 3600  # how long the failure of a job that will not run again is shown
NAME_FROM_PROMPT = 50  # characters of the prompt that Hermes takes as the name of an unnamed job

_FAILED_RUNS = ("error", "blocked_config")


class Job(NamedTuple):
    id: Label
    profile: Label
    name: Annotated[str, Private("Job")]
    health: Health
    next_run_at: Time | None = None
    failure: Failure | None = None
    error: str | None = None
    has_gateway: bool | None = None


class StoredJob(NamedTuple):
    job: Job
    since: float | None = None  # when it failed, or when it should have run
    is_spent: bool = False


def read_jobs(env: Environment, path: str, profile: str) -> list[StoredJob] | None:
    entries = read_entries(path)
    if entries is None:
        return None
    jobs = [_parse_job(env, entry, profile) for entry in entries if values.text(entry.get("id"))]
    if len(jobs) < len(entries):
        raise SourceError(f"{path} has a job of the wrong type, or without an id", salvaged=jobs)
    return jobs


def read_entries(path: str) -> list[dict[str, Any]] | None:
    document = safe_io.read_json(path, LIMIT, dict, list)
    if document is None:
        return None
    entries = document.get("jobs", []) if isinstance(document, dict) else document
    if not isinstance(entries, list):
        raise SourceError(f"{path} has the wrong type in jobs")
    if len(entries) > MAX_STORED_JOBS:
        raise SourceError(f"{path} holds more than the limit of {MAX_STORED_JOBS:,} jobs")
    return [values.mapping(entry) for entry in entries]


def read_dropped(env: Environment, path: str, profile: str, known: list[StoredJob]) -> list[StoredJob] | None:
    """Return the jobs that failed recently and are no longer in jobs.json, from the database of runs.

    Hermes 0.19 drops a job after its last run, even a failed one. It keeps the latest thousand runs.
    """
    query = """
        SELECT substr(job_id, 1, 64), substr(ifnull(finished_at, claimed_at), 1, 64), substr(error, 1, 1000)
        FROM executions run WHERE status IN ('failed', 'unknown') AND NOT EXISTS (
            SELECT 1 FROM executions WHERE job_id = run.job_id AND claimed_at > run.claimed_at)"""
    with safe_io.database(path) as db:
        if db is None:
            return None
        runs = db.execute(query).fetchall()
    ids = {stored.job.id for stored in known}
    jobs = []
    for recorded_id, finished, error in runs:
        job_id = values.text(recorded_id)
        since = values.epoch(finished)
        is_recent = since is not None and env.now - since < NEWS_SECONDS
        if job_id and job_id not in ids and is_recent and not _was_removed(path, job_id):
            job = Job(id=job_id, profile=profile, name=f"Job {job_id}", health="failed", failure="run")
            jobs.append(StoredJob(job._replace(error=shown_error(error, prompt=None)), since))
    return jobs


def failure_of(entry: dict[str, Any]) -> Failure | None:
    if entry.get("last_status") in _FAILED_RUNS or entry.get("state") == "error":
        return "run"
    if entry.get("last_status") == "delivery_failed" or entry.get("last_delivery_error"):
        return "delivery"
    return None


def recorded_error(entry: dict[str, Any]) -> object:
    return (failure_of(entry) == "delivery" and entry.get("last_delivery_error")) or entry.get("last_error")


def _was_removed(database: str, job_id: str) -> bool:
    """Return whether the user removed the job, and so needs no alert about it.

    `hermes cron remove` also deletes the job's output folder.
    """
    output = f"{os.path.dirname(database)}/output"
    return os.path.isdir(output) and not os.path.isdir(f"{output}/{job_id}")


def _parse_job(env: Environment, entry: dict[str, Any], profile: str) -> StoredJob:
    state = entry.get("state")
    job = Job(id=values.text(entry["id"]), profile=profile, name=_safe_name(entry), health="paused")
    if state == "paused" or (not entry.get("enabled", True) and state not in ("completed", "error")):
        return StoredJob(job)
    next_run = values.epoch(entry.get("next_run_at"))
    last_run = values.epoch(entry.get("last_run_at"))
    job = job._replace(health="ok", next_run_at=values.iso(next_run))
    if failure := failure_of(entry):
        error = shown_error(recorded_error(entry), entry.get("prompt"))
        is_old_failure = state == "completed" and last_run is not None and env.now - last_run > NEWS_SECONDS
        return StoredJob(
            job._replace(health="failed", failure=failure, error=error), last_run, is_old_failure
        )
    if state == "completed":
        return StoredJob(job, is_spent=True)
    # A job with no next run will never fire, so it is overdue from its last run or its creation.
    due = next_run or last_run or values.epoch(entry.get("created_at"))
    is_claimed = entry.get("run_claim") or entry.get("fire_claim")
    is_running = state == "running" or (next_run is None and is_claimed)
    if due and env.now - due > OVERDUE_SECONDS and not is_running:
        return StoredJob(job._replace(health="overdue"), due)
    return StoredJob(job)


def shown_error(recorded: object, prompt: object) -> str | None:
    """Return a job's error without credentials or text of the prompt.

    An error of the agent may be the model's reply, or quote the prompt in any form. It is replaced by a fixed
    sentence that gives only its kind.
    """
    error = redaction.error_text(recorded)
    if error is None:
        return None
    exception = re.match(r"([\w.]*(?:Error|Exception|Timeout|Exit|Interrupt))\w*:", error)
    if not exception and "Cron job '" not in error:
        return values.text(redaction.without_quotes(error, prompt)) if isinstance(prompt, str) else error
    if status := re.search(r"(?:HTTP|Error code:) ([45]\d\d)\b", error):
        return f"The model's provider answered HTTP {status[1]}"
    if "has no model configured" in error:
        return "No model is configured"
    if exception and "Timeout" in exception[1]:
        return "The agent timed out"
    if exception and exception[1] != "RuntimeError":
        return f"The agent stopped on {exception[1][:40]}"
    return "The agent did not finish"


def _safe_name(entry: dict[str, Any]) -> str:
    """Return the job's name, or "Job ID" if the name may be text of the prompt.

    Hermes names an unnamed job after the start of its prompt, and keeps that name if the prompt is edited.
    """
    name, prompt = entry.get("name"), entry.get("prompt")
    if isinstance(name, str) and isinstance(prompt, str):
        is_prompt_start = name in (
            prompt[:NAME_FROM_PROMPT].strip(),
            prompt.strip()[:NAME_FROM_PROMPT].strip(),
        )
        looks_like_prompt_start = len(name) in (NAME_FROM_PROMPT - 1, NAME_FROM_PROMPT) or "\n" in name
        name = "" if is_prompt_start or looks_like_prompt_start else name
    return values.text(name) or values.text(f"Job {entry['id']}")
