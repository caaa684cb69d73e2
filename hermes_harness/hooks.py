"""Runs the user's hooks and plays the sound, and notes how each has fared."""

import json
import os
from collections.abc import Mapping

from . import safe_io
from .base.environment import Environment
from .base.errors import SourceError, TooSlowError
from .probes import hooks, players
from .store import outcomes

SECONDS = 10

_CHIME = f"{os.path.dirname(__file__)}/chime.wav"


def run(env: Environment, name: hooks.Name, fields: Mapping[str, object]) -> str:
    """Run a hook with the fields on its stdin. Return why it failed, or ""."""
    path = hooks.path(env, name)
    if os.access(path, os.X_OK) and os.path.isfile(path):
        failure = _failure_of(env, [path], f"{json.dumps(fields)}\n".encode())
    else:
        failure = "is not executable; run `chmod +x` on it"
    outcomes.note(env, name, failure)
    return failure


def play(env: Environment) -> str:
    """Play the sound with the first player that can. Return why none could, or ""."""
    failures = []
    for command in players.commands(env):
        failure = _failure_of(env, [*command, _CHIME], b"")
        if not failure:
            outcomes.note(env, "sound", "")
            return ""
        failures.append(f"{os.path.basename(command[0])} {failure}")
    why = "; ".join(failures) or players.NONE
    outcomes.note(env, "sound", why)
    return why


def _failure_of(env: Environment, command: list[str], data: bytes) -> str:
    try:
        status = safe_io.feed(env, command, data, SECONDS)
    except TooSlowError:
        return f"did not end within {SECONDS} s"
    except SourceError:
        return "could not be started"
    return f"failed with exit status {status}" if status else ""
