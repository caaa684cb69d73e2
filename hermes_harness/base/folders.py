"""Resolves the XDG folders.

The launcher imports this before bytecode can be cached, so it must stay small.
"""

import os

NAME = "hermes-harness"


def xdg(given: str | None, home: str, fallback: str) -> str:
    """Return the `given` folder, or `fallback` under `home` if it is unset or relative.

    The XDG specification says to ignore a relative path.
    """
    return os.path.normpath(given if given and os.path.isabs(given) else os.path.join(home, fallback))


def cache(given: str | None, home: str) -> str:
    return f"{xdg(given, home, '.cache')}/{NAME}"
