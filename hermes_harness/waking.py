"""Tells for how long the machine has been awake, with a clock that has not jumped.

Linux says how long it has been suspended in all, but not when it woke. So the first poll after a suspend
notes the time in the cache, and a notifier makes that last in waking.json. A step of the clock is noted in
the cache too, since a step forward looks to every file like a suspend.
"""

from typing import NamedTuple

from . import cache
from .base.environment import Environment
from .base.survey import Survey
from .probes import process
from .store import Store

JITTER_SECONDS = 1  # between two readings of the time suspended
STEP_SECONDS = 60  # a smaller step of the clock changes no verdict


class Waking(NamedTuple):
    version: int = 1
    asleep: float = 0  # the machine's total of suspended time, which tells one suspend from the next
    awake: float = 0  # the monotonic clock when that total was first seen

    def is_latest(self, env: Environment) -> bool:
        return abs(self.asleep - env.asleep) < JITTER_SECONDS and self.awake <= env.awake


class Steps(NamedTuple):
    """The steps of the clock in this boot, as far as polls have seen them."""

    booted_at: float  # by the clock since its last step
    gained: float = 0  # in all steps forward
    awake: float = 0  # the monotonic clock when the last step forward was first seen


STORE = Store("waking", Waking())


def seconds_awake(survey: Survey, seen: Steps) -> float:
    """Return the time since the boot, the last suspend or the last step forward, whichever is latest."""
    env = survey.env
    since_step = env.awake - seen.awake if seen.gained else env.uptime
    if env.asleep < JITTER_SECONDS:
        return since_step
    return min(since_step, env.awake - _latest(env, STORE.read(survey)).awake)


def steps(env: Environment) -> Steps:
    """Return the steps so far. Only a step moves the time of the boot, as the clock gives it."""
    entry = cache.Entry(env, Steps, key=[process.boot_id()])
    seen = entry.get_or(lambda: Steps(env.booted_at))
    step = env.booted_at - seen.booted_at
    if step > STEP_SECONDS:
        return entry.put(Steps(env.booted_at, seen.gained + step, env.awake))
    if step < -STEP_SECONDS:
        return entry.put(seen._replace(booted_at=env.booted_at))
    return seen


def note(env: Environment) -> None:
    if env.asleep >= JITTER_SECONDS:
        STORE.edit(env, lambda stored: _latest(env, stored))


def _latest(env: Environment, stored: Waking) -> Waking:
    if stored.is_latest(env):
        return stored
    entry = cache.Entry(env, Waking)
    noted = entry.get()
    return noted if noted and noted.is_latest(env) else entry.put(Waking(asleep=env.asleep, awake=env.awake))
