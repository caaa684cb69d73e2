"""Finds and runs the user's own hooks."""

import json
import os
from collections.abc import Mapping
from typing import Literal

from . import safe_io
from .base.environment import Environment
from .base.errors import SourceError, TooSlowError

Name = Literal["notice", "go-host"]

SECONDS = 10


def path(env: Environment, name: Name) -> str:
    return f"{env.config}/hooks/{name}"


def exists(env: Environment, name: Name) -> bool:
    """Return whether the user has put one there. One that cannot be run is then reported when it is due."""
    return os.path.lexists(path(env, name))


def is_executable(env: Environment, name: Name) -> bool:
    return os.access(path(env, name), os.X_OK) and os.path.isfile(path(env, name))


def run(env: Environment, name: Name, fields: Mapping[str, object]) -> str:
    """Run a hook with the fields on its stdin. Return why it failed, or ""."""
    if not is_executable(env, name):
        return "is not executable; run `chmod +x` on it"
    try:
        status, has_complained = safe_io.feed(
            env, [path(env, name)], f"{json.dumps(fields)}\n".encode(), SECONDS
        )
    except TooSlowError:
        return f"did not end within {SECONDS} s"
    except SourceError:
        return "could not be started"
    has_declined = name == "notice" and status == 1 and not has_complained  # as `jq -e` and `grep` do
    return "" if status == 0 or has_declined else f"failed with exit status {status}"
