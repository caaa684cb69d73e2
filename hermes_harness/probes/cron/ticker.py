"""Reads the scheduler's heartbeat, which it writes each minute whether or not the tick succeeds."""

from contextlib import suppress
from typing import NamedTuple

from ... import safe_io
from ...base import values
from ...base.environment import Environment
from ...base.errors import SourceError

MISSED_TICKS_SECONDS = 180


class Ticker(NamedTuple):
    silent_seconds: float
    may_have_slept: bool  # the machine has been suspended for long enough to explain the silence


def read_time(_env: Environment, path: str) -> float | None:
    """Return the time that a file holds. From Hermes 0.22, a pid follows it."""
    text = safe_io.read_text(path, safe_io.KIB)
    if text is None:
        return None
    with suppress(ValueError, IndexError):
        if moment := values.epoch(float(text.split()[0])):
            return moment
    raise SourceError(f"{path} does not hold a time")


def read_ticker(env: Environment, path: str) -> Ticker | None:
    ticked_at = read_time(env, path)
    if ticked_at is None:
        return None
    silent = env.now - ticked_at
    return Ticker(silent, may_have_slept=MISSED_TICKS_SECONDS < silent < env.asleep + MISSED_TICKS_SECONDS)
