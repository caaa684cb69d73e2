"""Reads each job's runs from executions.db, where Hermes keeps the last thousand of all jobs together."""

from typing import NamedTuple

from ... import cache, safe_io
from ...base import values
from ...base.environment import Environment
from .. import process
from .errors import CUT_OFF

MAX_ROWS = 2000
MAX_ERROR = 64 * safe_io.KIB

_REQUIRED = {"job_id", "status", "claimed_at", "finished_at", "error"}
_OPTIONAL = ("started_at", "delivery_outcome", "pid", "process_started_at")
# Hermes records these failures when another scheduler has taken the run.
_NOT_A_RUN = ("Fire claim lost;", "Fire claim was not acquired", "Dispatch claim rejected;")


class Run(NamedTuple):
    began_at: float
    ended_at: float
    ok: bool
    seconds: int | None = None
    error: str | None = None  # as recorded, so it may quote the prompt; only of a job's last run
    was_delivered: bool = False


class Claim(NamedTuple):
    """A run that has not ended, with the process that took it."""

    began_at: float
    pid: object
    start_ticks: object


class History(NamedTuple):
    ended: list[Run]  # the newest first
    claims: list[Claim]

    def running_since(self, env: Environment) -> float | None:
        """Return when the run began that is going on. A claim outlives a process that is killed."""
        for began_at, pid, ticks in self.claims:
            if process.started(env, pid, ticks) if ticks else process.find(pid):
                return began_at
        return None


def read(env: Environment, path: str) -> dict[str, History] | None:
    """Return the history of each job, by the job's id. A database of an unknown version counts as absent."""
    return cache.remembered(env, path, safe_io.database_fingerprint(path), lambda: _read(path))


def _read(path: str) -> dict[str, History] | None:
    with safe_io.database(path) as db:
        columns = {row[1] for row in db.execute("PRAGMA table_info(executions)")} if db else set()
        if db is None or not columns >= _REQUIRED:
            return None
        optional = ", ".join(name if name in columns else "NULL" for name in _OPTIONAL)
        # The row ids give the order of the runs, whatever the clock has done.
        query = f"""
            SELECT substr(job_id, 1, 64), status, claimed_at, finished_at,
                substr(CAST(error AS TEXT), 1, {MAX_ERROR}), {optional}
            FROM executions ORDER BY rowid DESC LIMIT {MAX_ROWS}"""
        histories: dict[str, History] = {}
        for job_id, status, claimed, finished, error, started, outcome, pid, ticks in db.execute(query):
            began_at, ended_at = values.epoch(started or claimed), values.epoch(finished)
            if began_at is None or (error or "").startswith(_NOT_A_RUN):
                continue
            history = histories.setdefault(values.text(job_id), History([], []))
            if status in ("claimed", "running"):
                history.claims.append(Claim(began_at, pid, ticks))
            elif status == "unknown" and ended_at:  # it has the time at which Hermes noticed
                history.ended.append(Run(began_at, ended_at, ok=False, error=CUT_OFF))
            elif status in ("completed", "failed") and ended_at:
                run = Run(
                    began_at,
                    ended_at,
                    ok=status == "completed",
                    seconds=round(max(0, ended_at - began_at)) if started else None,
                    error=None if history.ended else error,
                    was_delivered=outcome in ("delivered", "queued"),
                )
                history.ended.append(run)
    return histories
