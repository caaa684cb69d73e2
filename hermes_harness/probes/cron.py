"""Reads a profile's scheduled jobs and its scheduler's heartbeat. Gives each job's health."""

import re
from typing import Any, NamedTuple, get_args

from .. import cache, safe_io
from ..base import values
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.survey import Source, Survey, how_many
from ..base.vocabulary import Failure, Health

LIMIT = 4 * safe_io.MIB
MAX_STORED_JOBS = 5000
MAX_JOBS = 50
OVERDUE_SECONDS = 600
MISSED_TICKS_SECONDS = 180  # the scheduler ticks each minute

_ORDER = get_args(Health)
_FAILED_RUNS = ("error", "blocked_config")


class Job(NamedTuple):
    id: str
    profile: str
    name: str
    health: Health
    next_run_at: str | None
    failure: Failure | None
    error: str | None


class Ticker(NamedTuple):
    silent_seconds: float
    just_woke: bool  # the silence is a suspend, and the first tick after it may still come


class Schedule(NamedTuple):
    jobs: list[Job]
    ticker: Ticker | None = None


class Waking(NamedTuple):
    awake: float  # the clock's reading when a run first saw it


_REMEDY = "Check the scheduled jobs with `hermes cron list`."
JOBS = Source[list[Job]]("cron", remedy=_REMEDY, describe=how_many)
TICKER = Source[Ticker](
    "cron", remedy=_REMEDY, describe=lambda ticker: f"last tick {ticker.silent_seconds:.0f} s ago"
)


def gather(survey: Survey, home: str, profile: str) -> Schedule:
    jobs = survey.read(JOBS, read_jobs, f"{home}/cron/jobs.json", profile)
    ticker = survey.read(TICKER, read_ticker, f"{home}/cron/ticker_heartbeat")
    return Schedule(jobs.value or [], ticker.value)


def read_jobs(env: Environment, path: str, profile: str) -> list[Job] | None:
    document = safe_io.read_json(path, LIMIT, dict, list)
    if document is None:
        return None
    entries = document.get("jobs", []) if isinstance(document, dict) else document
    if not isinstance(entries, list):
        raise SourceError(f"{path} has the wrong type in jobs")
    if len(entries) > MAX_STORED_JOBS:
        raise SourceError(f"{path} holds more than the limit of {MAX_STORED_JOBS:,} jobs")
    valid = [entry for entry in entries if values.text(values.mapping(entry).get("id"))]
    jobs = [
        _job(env, entry, profile) for entry in valid if entry.get("state") != "completed" or _failure(entry)
    ]
    jobs.sort(key=lambda job: (_ORDER.index(job.health), values.epoch(job.next_run_at) or float("inf")))
    if len(valid) < len(entries):
        raise SourceError(f"{path} has a job of the wrong type, or without an id", salvaged=jobs[:MAX_JOBS])
    return jobs[:MAX_JOBS]


def read_ticker(env: Environment, path: str) -> Ticker | None:
    ticked_at = safe_io.read_json(path, safe_io.KIB, float, int)
    if ticked_at is None:
        return None
    if values.epoch(ticked_at) is None:
        raise SourceError(f"{path} does not hold a time")
    silent = env.now - ticked_at
    suspend_explains_it = MISSED_TICKS_SECONDS < silent < env.asleep + MISSED_TICKS_SECONDS
    return Ticker(silent, just_woke=suspend_explains_it and _awake_for(env) < MISSED_TICKS_SECONDS)


def _awake_for(env: Environment) -> float:
    """Seconds since a run first saw the machine's present total of suspended time."""
    waking = cache.Entry(env, Waking, key=[round(env.asleep)]).get_or(lambda: Waking(env.awake))
    return env.awake - waking.awake


def _job(env: Environment, entry: dict[str, Any], profile: str) -> Job:
    next_run = values.epoch(entry.get("next_run_at"))
    failure = _failure(entry)
    state = entry.get("state")
    health: Health
    if state == "paused" or (not entry.get("enabled", True) and state not in ("completed", "error")):
        health, next_run, failure = "paused", None, None
    elif failure:
        health = "failed"
    else:
        health = "overdue" if next_run and env.now - next_run > OVERDUE_SECONDS else "ok"
    return Job(
        id=values.text(entry["id"]),
        profile=profile,
        name=_name(entry),
        health=health,
        next_run_at=values.iso(next_run),
        failure=failure,
        error=_error(entry, failure) if failure else None,
    )


def _failure(entry: dict[str, Any]) -> Failure | None:
    if entry.get("last_status") in _FAILED_RUNS or entry.get("state") == "error":
        return "run"
    if entry.get("last_status") == "delivery_failed" or entry.get("last_delivery_error"):
        return "delivery"
    return None


def _error(entry: dict[str, Any], failure: Failure) -> str | None:
    """When the agent fails, Hermes may store its reply as the error. Of that, only an HTTP status is kept."""
    error = values.error_text(
        (failure == "delivery" and entry.get("last_delivery_error")) or entry.get("last_error")
    )
    if error and error.startswith("RuntimeError:"):
        status = re.search(r"(?:HTTP|Error code:) ([45]\d\d)\b", error)
        return f"The model's provider answered HTTP {status[1]}" if status else "The agent did not finish"
    return error


def _name(entry: dict[str, Any]) -> str:
    """Hermes names an unnamed job after the start of its prompt, and prompts are never shown."""
    name, prompt = entry.get("name"), entry.get("prompt")
    from_prompt = isinstance(prompt, str) and name in (prompt[:50].strip(), prompt.strip()[:50].strip())
    return ("" if from_prompt else values.text(name)) or values.text(f"Job {entry['id']}")
