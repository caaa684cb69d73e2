"""The XDG folders. The launcher needs this before there is a place for bytecode, so it stays small."""

import os

NAME = "hermes-harness"


def xdg(given: str | None, home: str, fallback: str) -> str:
    """The specification has a relative path ignored."""
    return os.path.normpath(given if given and os.path.isabs(given) else os.path.join(home, fallback))


def cache(given: str | None, home: str) -> str:
    return f"{xdg(given, home, '.cache')}/{NAME}"
