"""waking.json: when a notifier first saw that the machine had woken from its latest suspend.

Linux says how long the machine has been suspended in all, but not when it woke.
"""

from contextlib import suppress
from typing import NamedTuple

from .. import safe_io
from ..base import formats, shapes
from ..base.environment import Environment
from ..base.survey import Source, Survey

FORMAT_VERSION = 1
JITTER_SECONDS = 1  # between two readings of the time suspended


class Waking(NamedTuple):
    version: int
    asleep: float  # the machine's total of suspended time, which tells one suspend from the next
    awake: float  # the monotonic clock when that total was first seen

    def is_latest(self, env: Environment) -> bool:
        return abs(self.asleep - env.asleep) < JITTER_SECONDS and self.awake <= env.awake


SOURCE = Source[Waking]("waking", remedy="Delete the file.", describe=lambda _: "a time")


def path(env: Environment) -> str:
    return f"{env.state}/waking.json"


def seconds_awake(survey: Survey) -> float:
    """Return the seconds since the machine woke or booted; 0 if no notifier has run since it woke."""
    env = survey.env
    if env.asleep < JITTER_SECONDS:
        return env.uptime
    waking = survey.read(SOURCE, read, path(env)).value
    return env.awake - waking.awake if waking and waking.is_latest(env) else 0


def note(env: Environment) -> None:
    """Store the present moment, if this is the first call since a suspend."""
    if env.asleep < JITTER_SECONDS:
        return
    stored = Survey(env).read(SOURCE, read, path(env))
    if not stored.problem and not (stored.value and stored.value.is_latest(env)):
        with suppress(OSError):  # overdue jobs are then excused for longer
            safe_io.write_json(path(env), shapes.dump(Waking(FORMAT_VERSION, env.asleep, env.awake)))


def read(_env: Environment, path: str) -> Waking | None:
    return formats.load(Waking, FORMAT_VERSION, safe_io.read_json(path, safe_io.KIB, dict), path)
