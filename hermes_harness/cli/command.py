"""What every command shares: its parser, its one line for a failure, and its orderly exit."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

from .. import __version__
from ..base.errors import ActError, SourceError, UsageError


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # With a width, argparse does not import shutil to ask for one.
        super().__init__(formatter_class=partial(argparse.HelpFormatter, width=100), **options)

    def error(self, message: str) -> NoReturn:
        raise UsageError(message)

    def add_version(self) -> None:
        self.add_argument("--version", action="version", version=f"%(prog)s {__version__}")


def run(name: str, command: Callable[[], int | None]) -> int:
    """Run a command, and return its exit status: 2 for a wrong call, and 1 for a failure."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        try:
            return command() or 0
        finally:
            print(end="", flush=True)
    except SystemExit as leaving:  # after --help, or a signal
        return int(leaving.code or 0)
    except BrokenPipeError:  # the reader has gone
        _drop_output()
        return 0
    except (UsageError, ActError, SourceError, OSError, MemoryError) as error:
        complain(name, str(error) or "there is not enough memory")
        _drop_output()
        return 2 if isinstance(error, UsageError) else 1


def require_output() -> None:
    """Fail if stdout is closed. Python would then print nothing, and say nothing."""
    if sys.stdout is None:
        raise ActError("standard output is closed")


def complain(name: str, message: str) -> None:
    print(f"{name}:", *message.splitlines(), file=sys.stderr)


def exit_on_signals() -> None:
    """Turn the signals that ask a program to end into an orderly exit, which ends its commands too."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: sys.exit(128 + received))


def _drop_output() -> None:
    """Discard what could not be written, or Python would try again at its exit and print a traceback."""
    try:
        print(end="", flush=True)
    except OSError:
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
