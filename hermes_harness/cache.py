"""Remembers results that are costly to work out. Losing the cache costs only time.

An entry is a record. One that is not exactly of the record's shape counts as absent.
"""

import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Generic, TypeVar

from . import __version__, safe_io
from .base import shapes
from .base.environment import Environment
from .base.errors import SourceError

T = TypeVar("T")

LIMIT = 16 * safe_io.MIB


class Entry(Generic[T]):
    """What is known about a subject for as long as `key`, which is JSON data, stays the same."""

    def __init__(
        self,
        env: Environment,
        record: type[T],
        subject: str = "",
        key: Sequence[object] = (),
        max_age: float = float("inf"),
    ) -> None:
        self._env = env
        self._record = record
        self._path = f"{env.cache}/{record.__name__.lower()}-{zlib.crc32(ascii(subject).encode()):08x}.json"
        self._key = [__version__, subject, *key]
        self._max_age = max_age

    def get(self) -> T | None:
        with suppress(SourceError, KeyError, TypeError, shapes.ShapeError):
            stored = safe_io.read_json(self._path, LIMIT, dict, follow=False)
            if stored["key"] == self._key and abs(self._env.now - stored["at"]) < self._max_age:
                return shapes.load(self._record, stored["value"], exact=True)
        return None

    def put(self, value: T) -> T:
        stored = {"key": self._key, "at": self._env.now, "value": shapes.dump(value)}
        with suppress(OSError):
            safe_io.write_json(self._path, stored)
        return value

    def get_or(self, compute: Callable[[], T]) -> T:
        value = self.get()
        return self.put(compute()) if value is None else value


def bell(env: Environment) -> str:
    """Return the path of the file that the views watch, to poll at once after an act of `hermes-harness`."""
    return f"{env.cache}/bell"


def ring(env: Environment) -> None:
    """Make the views poll at once."""
    with suppress(OSError):
        safe_io.touch(bell(env))
