"""Defines the errors that the commands handle."""

from typing import Any


class UsageError(Exception):
    """The command was called wrongly. It prints one line on stderr and exits with status 2."""


class ActError(Exception):
    """An act failed. The command prints one line on stderr that says what to do, and exits with status 1."""


class SourceError(Exception):
    """A source exists but cannot be used.

    The message names the source and the cause, and never quotes the source's content. `hint` replaces the
    source's usual remedy. `salvaged` is what could still be read.
    """

    def __init__(self, message: str, *, hint: str | None = None, salvaged: Any = None) -> None:
        super().__init__(message)
        self.hint = hint
        self.salvaged = salvaged


AGAIN = "It is read again at the next refresh."  # the hint for a failure that passes by itself


class TooSlowError(SourceError):
    """A command or a query passed its deadline."""


class TooLargeError(SourceError):
    """A file or a command's output passed its size limit."""


class LaterVersionError(SourceError):
    """A later release has written the file, and may want it again."""

    HINT = "Update Hermes Harness, or delete the file."
