"""Finds in agent.log which jobs were delivered, since Hermes 0.19 keeps no other trace of a dropped job's.

Only the ids of jobs leave this module.
"""

from contextlib import suppress
from typing import NamedTuple

from ... import cache, safe_io
from ...base.environment import Environment
from ...base.errors import SourceError

TAIL = 8 * safe_io.MIB  # Hermes begins a new file at 5 MiB
_LOGS = ("agent.log", "agent.log.1")


class Deliveries(NamedTuple):
    job_ids: list[str]


def among(env: Environment, home: str, job_ids: list[str]) -> list[str]:
    """Return those of the jobs that were delivered. They never run again, so the answer is cached."""
    if not job_ids:
        return []
    entry = cache.Entry(env, Deliveries, home, sorted(job_ids))
    return entry.get_or(lambda: _read(home, job_ids)).job_ids


def _read(home: str, job_ids: list[str]) -> Deliveries:
    found = []
    for name in _LOGS:
        with suppress(SourceError):
            log = safe_io.read_tail(f"{home}/logs/{name}", TAIL) or b""
            found += [job_id for job_id in job_ids if f"Job '{job_id}': delivered to ".encode() in log]
    return Deliveries(found)
