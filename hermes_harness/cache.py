"""Remembers results that are costly to work out. Losing the cache costs only time."""

import json
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from . import __version__, safe_io
from .environment import Environment
from .errors import SourceError

T = TypeVar("T")


def remember(
    env: Environment,
    name: str,
    subject: str,
    key: list[Any],
    compute: Callable[[], T],
    max_age: float = float("inf"),
) -> T:
    """What `compute` gave for this subject while `key` was the same. Both must be JSON data."""
    path = f"{env.cache}/{name}-{zlib.crc32(ascii(subject).encode()):08x}.json"
    key = [__version__, subject, *key]
    with suppress(SourceError, KeyError, TypeError):
        entry = safe_io.read_json(path, safe_io.MIB, dict, follow=False)
        if entry["key"] == key and abs(env.now - entry["at"]) < max_age:
            return cast(T, entry["value"])
    value = compute()
    with suppress(OSError):
        safe_io.write_bytes(path, json.dumps({"key": key, "at": env.now, "value": value}).encode())
    return value
