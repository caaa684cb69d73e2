"""Remembers results that are costly to work out. Losing the cache costs only time.

An `Entry` is a record on disk, for any later process. One that is not exactly of the record's shape counts as
absent. `remembered` keeps an answer in a process that lives.
"""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, Generic, NamedTuple, TypeVar

from . import __version__, own_files, safe_io
from .base import shapes, values
from .base.environment import Environment
from .base.errors import SourceError

T = TypeVar("T")

LIMIT = 16 * safe_io.MIB
SETTLING_SECONDS = 2


class Entry(Generic[T]):
    """What is known about a subject for as long as `key`, which is JSON data, stays the same.

    `max_age` counts from when the value was worked out from scratch. To bring it up to date renews nothing.
    """

    def __init__(
        self,
        env: Environment,
        record: type[T],
        subject: str = "",
        key: Sequence[object] = (),
        max_age: float = math.inf,
    ) -> None:
        self._env = env
        self._record = record
        self._path = f"{env.cache}/{record.__name__.lower()}-{values.digest(subject)}.json"
        self._key = [__version__, subject, *key]
        self._max_age = max_age
        self._made_at = env.now

    def get(self) -> T | None:
        with suppress(SourceError, KeyError, TypeError, shapes.ShapeError):
            stored = safe_io.read_json(self._path, LIMIT, dict, follow=False)
            if stored["key"] == self._key and abs(self._env.now - stored["at"]) < self._max_age:
                value = shapes.load(self._record, stored["value"], exact=True)
                self._made_at = stored["at"]
                return value
        return None

    def put(self, value: T) -> T:
        stored = {"key": self._key, "at": self._made_at, "value": shapes.dump(value)}
        with suppress(OSError):
            own_files.write_json(self._path, stored)
        return value

    def get_or(self, compute: Callable[[], T]) -> T:
        value = self.get()
        return self.put(compute()) if value is None else value


class _Answer(NamedTuple):
    key: object
    since: float  # when the key was first seen, by the monotonic clock
    read_at: float
    value: Any


def remembered(
    env: Environment,
    name: str,
    key: object,
    read: Callable[[], T],
    *,
    max_age: float = math.inf,
    holds: Callable[[T], bool] = lambda _: True,
) -> T:
    """Return what `read` returned in an earlier poll, if the key is still the same and that answer `holds`.

    The key says what `stat` does of the source. An answer is not used again if it was read soon after the key
    changed: SQLite writes its log before it publishes a commit, and two writes may get the same time.
    """
    now = time.monotonic()
    last: _Answer | None = env.memory.pop(name, None)
    if last is None or last.key != key:
        last = _Answer(key, since=now, read_at=now, value=read())
    elif (
        last.read_at - last.since < SETTLING_SECONDS or now - last.read_at > max_age or not holds(last.value)
    ):
        last = last._replace(read_at=now, value=read())
    env.memory[name] = last
    value: T = last.value
    return value


def forget_others(env: Environment, kind: str, places: Iterable[str]) -> None:
    """Drop what is remembered under a name "KIND PLACE", unless it is of one of these places."""
    kept = {f"{kind} {place}" for place in places}
    for name in list(env.memory):
        if name.startswith(f"{kind} ") and name not in kept:
            env.memory.pop(name, None)


def bell(env: Environment) -> str:
    """Return the path of the file that the views watch, to poll at once after an act of `hermes-harness`."""
    return f"{env.cache}/bell"


def ring(env: Environment) -> None:
    """Make the views poll at once."""
    with suppress(OSError):
        own_files.touch(bell(env))
