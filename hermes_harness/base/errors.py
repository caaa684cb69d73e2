"""The ways in which a run goes wrong."""

from typing import Any


class UsageError(Exception):
    """The call itself is wrong: one line on stderr, and exit status 2."""


class ActError(Exception):
    """An act failed: one line on stderr that says what to do, and exit status 1."""


class SourceError(Exception):
    """A source exists but cannot be used. The message names it and the cause, and never quotes it.

    `hint` replaces the source's usual remedy. `salvaged` is what could still be read.
    """

    def __init__(self, message: str, *, hint: str | None = None, salvaged: Any = None) -> None:
        super().__init__(message)
        self.hint = hint
        self.salvaged = salvaged


class TooSlowError(SourceError):
    """A command passed its deadline."""


class TooLargeError(SourceError):
    """A file or a command's output passed its size limit."""
