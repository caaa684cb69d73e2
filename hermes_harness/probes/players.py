"""Finds the programs that can play a WAV file. Omarchy always has mpv and aplay."""

from ..base.environment import Environment

NONE = "there is no player; install mpv"

_OPTIONS = {
    "pw-play": [],
    "paplay": [],
    "mpv": ["--no-video", "--no-config", "--really-quiet"],
    "aplay": ["-q"],
}


def commands(env: Environment) -> list[list[str]]:
    """Return the command of each player on PATH, less the file. Those that start fastest come first."""
    return [[program, *options] for name, options in _OPTIONS.items() if (program := env.program(name))]
