"""Tells for how long the machine has been awake.

Linux says how long it has been suspended in all, but not when it woke. So the first poll after a suspend
notes the time in the cache, and a notifier makes that last in waking.json.
"""

from typing import NamedTuple

from . import cache
from .base.environment import Environment
from .base.survey import Survey
from .store import Store

JITTER_SECONDS = 1  # between two readings of the time suspended


class Waking(NamedTuple):
    version: int = 1
    asleep: float = 0  # the machine's total of suspended time, which tells one suspend from the next
    awake: float = 0  # the monotonic clock when that total was first seen

    def is_latest(self, env: Environment) -> bool:
        return abs(self.asleep - env.asleep) < JITTER_SECONDS and self.awake <= env.awake


STORE = Store("waking", Waking())


def seconds_awake(survey: Survey) -> float:
    env = survey.env
    if env.asleep < JITTER_SECONDS:
        return env.uptime
    return env.awake - _latest(env, STORE.read(survey)).awake


def note(env: Environment) -> None:
    if env.asleep >= JITTER_SECONDS:
        STORE.edit(env, lambda stored: _latest(env, stored))


def _latest(env: Environment, stored: Waking) -> Waking:
    if stored.is_latest(env):
        return stored
    entry = cache.Entry(env, Waking)
    noted = entry.get()
    return noted if noted and noted.is_latest(env) else entry.put(Waking(asleep=env.asleep, awake=env.awake))
