"""Plays the sound, with the first player that can. Omarchy always has mpv and aplay."""

import os

from ... import safe_io
from ...base.environment import Environment
from ...base.errors import SourceError
from ..letters import Letter, Receipt
from ..screen import Screen

SECONDS = 10
NO_PLAYER = "there is no player; install mpv"

_CHIME = f"{os.path.dirname(__file__)}/chime.wav"
_OPTIONS = {
    "pw-play": [],
    "paplay": [],
    "mpv": ["--no-video", "--no-config", "--really-quiet"],
    "aplay": ["-q"],
}


def players(env: Environment) -> dict[str, list[str]]:
    """Return the command of each player on PATH, less the file. Those that start fastest come first."""
    return {name: [program, *options] for name, options in _OPTIONS.items() if (program := env.program(name))}


def receive(env: Environment, _letter: Letter, _screen: Screen) -> Receipt:
    failures = []
    for name, command in players(env).items():
        try:
            status, _ = safe_io.feed(env, [*command, _CHIME], b"", SECONDS)
        except SourceError as error:
            failures.append(str(error))
            continue
        if status == 0:
            return Receipt()
        failures.append(f"{name} failed with exit status {status}")
    return Receipt("; ".join(failures) or NO_PLAYER)
