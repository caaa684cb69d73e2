"""Reads the jobs in jobs.json.

No prompt leaves this package.
"""

from typing import Annotated, Any, NamedTuple

from ... import safe_io
from ...base import values
from ...base.environment import Environment
from ...base.errors import SourceError
from ...base.fields import Label, Private, Time
from ...base.vocabulary import Failure, Health
from . import errors

LIMIT = 4 * safe_io.MIB
MAX_STORED_JOBS = 5000
MAX_RUNS = 10
OVERDUE_SECONDS = 600
NEWS_SECONDS = 24 * 3600  # how long the failure of a job that will not run again is shown
NAME_FROM_PROMPT = 50  # characters of the prompt that Hermes takes as the name of an unnamed job

_FAILED_RUNS = ("error", "blocked_config")


class LastRun(NamedTuple):
    at: Time | None
    seconds: int | None
    ok: bool


class Outcome(NamedTuple):
    at: Time | None
    ok: bool


class Job(NamedTuple):
    id: Label
    profile: Label
    name: Annotated[str, Private("Job")]
    health: Health
    next_run_at: Time | None = None
    failure: Failure | None = None
    error: str | None = None
    has_gateway: bool | None = None
    schedule: Label | None = None  # in Hermes's words
    last_run: LastRun | None = None
    month_cost_usd: float | None = None
    month_cost_partial: Annotated[bool, Private(False)] = False
    running_since: Time | None = None
    failures: int | None = None  # in a row
    runs: list[Outcome] | None = None  # the oldest first


class StoredJob(NamedTuple):
    job: Job
    since: float | None = None  # when it failed, or when it should have run
    is_spent: bool = False
    is_local: bool = False  # it names no place to deliver its result to
    will_retry: bool = False  # it could not reach the model, and Hermes has planned another try
    is_failed_by_runs: bool = False  # and not by jobs.json
    has_script: bool = False
    failure_streak: int = 0  # as Hermes counts it, from 0.22
    prompt: object = None  # only to keep its words out of an error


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


def failure_of(entry: dict[str, Any]) -> Failure | None:
    if entry.get("last_status") in _FAILED_RUNS or entry.get("state") == "error":
        return "run"
    if entry.get("last_status") == "delivery_failed" or entry.get("last_delivery_error"):
        return "delivery"
    return None


def recorded_error(entry: dict[str, Any]) -> object:
    return (failure_of(entry) == "delivery" and entry.get("last_delivery_error")) or entry.get("last_error")


def _parse_job(env: Environment, entry: dict[str, Any], profile: str) -> StoredJob:
    ran_at = values.iso(values.epoch(entry.get("last_run_at")))
    schedule = entry.get("schedule_display") or values.mapping(entry.get("schedule")).get("display")
    job = Job(
        id=values.text(entry["id"]),
        profile=profile,
        name=_safe_name(entry),
        health="paused",
        schedule=values.text(schedule) or None,
        last_run=LastRun(ran_at, seconds=None, ok=failure_of(entry) != "run") if ran_at else None,
    )
    target = entry.get("deliver") or "local"
    is_local = target in ("local", ["local"]) or (target == "origin" and not entry.get("origin"))
    return _with_health(env, entry, job)._replace(
        is_local=is_local,
        has_script=bool(entry.get("script")),
        failure_streak=values.count(entry.get("failure_streak")) or 0,
        prompt=entry.get("prompt"),
    )


def _with_health(env: Environment, entry: dict[str, Any], job: Job) -> StoredJob:
    state = entry.get("state")
    if state == "paused" or (not entry.get("enabled", True) and state not in ("completed", "error")):
        return StoredJob(job)
    next_run = values.epoch(entry.get("next_run_at"))
    last_run = values.epoch(entry.get("last_run_at"))
    job = job._replace(health="ok", next_run_at=values.iso(next_run))
    will_retry = bool(entry.get("unreachable_retry"))
    if will_retry and next_run and env.now - next_run > OVERDUE_SECONDS:
        return StoredJob(job._replace(health="overdue"), next_run)
    if failure := failure_of(entry):
        error = errors.shown(recorded_error(entry), entry.get("prompt"))
        is_old_failure = state == "completed" and last_run is not None and env.now - last_run > NEWS_SECONDS
        job = job._replace(health="failed", failure=failure, error=error)
        return StoredJob(job, last_run, is_spent=is_old_failure, will_retry=will_retry)
    if state == "completed":
        return StoredJob(job, is_spent=True)
    # A job with no next run will never fire, so it is overdue from its last run or its creation.
    due = next_run or last_run or values.epoch(entry.get("created_at"))
    is_claimed = entry.get("run_claim") or entry.get("fire_claim")
    is_running = state == "running" or (next_run is None and is_claimed)
    if due and env.now - due > OVERDUE_SECONDS and not is_running:
        return StoredJob(job._replace(health="overdue"), due)
    return StoredJob(job)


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
