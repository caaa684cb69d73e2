"""The scheduler's heartbeat, which it writes each minute whether or not the tick succeeds."""

from contextlib import suppress

from ... import cache, safe_io
from ...base import values
from ...base.environment import Environment
from ...base.errors import SourceError
from ...base.tuples import NamedTuple

MISSED_TICKS_SECONDS = 180


class Ticker(NamedTuple):
    silent_seconds: float
    just_woke: bool  # the silence is a suspend, and the first tick after it may still come


class Waking(NamedTuple):
    awake: float  # the clock's reading when a run first saw it


def read_time(_env: Environment, path: str) -> float | None:
    """From 0.22, a pid follows it."""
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
    suspend_explains_it = MISSED_TICKS_SECONDS < silent < env.asleep + MISSED_TICKS_SECONDS
    return Ticker(silent, just_woke=suspend_explains_it and _awake_for(env) < MISSED_TICKS_SECONDS)


def _awake_for(env: Environment) -> float:
    """Seconds since a run first saw the machine's present total of suspended time."""
    waking = cache.Entry(env, Waking, key=[round(env.asleep)]).get_or(lambda: Waking(env.awake))
    return env.awake - waking.awake
