"""Implements `hermes-safe-io`, which reads a file or runs a command within limits, for shell scripts."""

import argparse
import signal
import sys
from collections.abc import Sequence

from .. import safe_io
from ..base.environment import Environment
from ..base.errors import SourceError, TooLargeError, TooSlowError
from .command import Parser, complain, exit_on_signals, require_output, run


def main(argv: Sequence[str] | None = None) -> int:
    return run("hermes-safe-io", lambda: _act(argv))


def _act(argv: Sequence[str] | None) -> int:
    require_output()
    parser = _parser()
    args = parser.parse_args(argv)
    if not 0 <= args.bytes <= 1024 * safe_io.MIB:
        parser.error("BYTES must be between 0 and 1 GiB")
    if args.action == "read":
        return _read(args.path, args.bytes)
    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    if not command or not 0 < args.seconds <= 86_400:
        parser.error("run needs SECONDS above 0 and at most a day, and a COMMAND")
    return _run(command, args.seconds, args.bytes)


def entry_point() -> int:
    exit_on_signals()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end quietly with the reader, as cat does
    return main()


def _parser() -> Parser:
    parser = Parser(prog="hermes-safe-io", description="Read a file or run a command, within limits.")
    parser.add_version()
    actions = parser.add_subparsers(dest="action", required=True)
    read = actions.add_parser("read", help="print a regular file, not a symlink, of at most BYTES")
    read.add_argument("bytes", metavar="BYTES", type=int)
    read.add_argument("path", metavar="PATH")
    run = actions.add_parser("run", help="run COMMAND; exit 124 past SECONDS, 125 past BYTES of output")
    run.add_argument("seconds", metavar="SECONDS", type=float)
    run.add_argument("bytes", metavar="BYTES", type=int)
    run.add_argument("command", metavar="-- COMMAND", nargs=argparse.REMAINDER)
    return parser


def _read(path: str, limit: int) -> int:
    try:
        data = safe_io.read_bytes(path, limit, follow=False)
    except SourceError as error:
        return _fail(error, 1)
    if data is None:
        return _fail(f"{path} does not exist", 1)
    sys.stdout.buffer.write(data)
    return 0


def _run(command: list[str], seconds: float, limit: int) -> int:
    try:
        status, output = safe_io.run(Environment(), command, seconds, limit, stderr=True)
    except TooSlowError as error:
        return _fail(error, 124)
    except TooLargeError as error:
        return _fail(error, 125)
    except SourceError as error:
        return _fail(error, 126)
    sys.stdout.buffer.write(output)
    return status


def _fail(reason: object, status: int) -> int:
    complain("hermes-safe-io", str(reason))
    return status
