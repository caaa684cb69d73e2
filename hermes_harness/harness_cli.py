"""hermes-harness: the command for everything that acts."""

import sys
from collections.abc import Sequence
from typing import get_args

from . import safe_io
from .base.arguments import Parser
from .base.environment import Environment
from .base.errors import ActError, SourceError
from .base.survey import Survey
from .desktop import hiding
from .desktop.feed import Feed
from .rules.notices import Mode
from .status import collect


def main(argv: Sequence[str] | None = None, env: Environment | None = None) -> int:
    args = _parser().parse_args(argv)
    env = env or Environment()
    try:
        if args.action == "notify":
            return _notify(args.mode)
        if args.action == "hide":
            hiding.hide(env, args.id, collect(Survey(env), skip_nodes=True).harness)
        else:
            hiding.unhide(env, args.id)
    except (ActError, SourceError, OSError) as error:
        _complain(str(error))
        return 1
    return 0


def entry_point() -> int:
    safe_io.exit_on_signals()
    return main()


def _parser() -> Parser:
    parser = Parser(prog="hermes-harness", description="Act on what hermes-status reports.")
    parser.add_version()
    actions = parser.add_subparsers(dest="action", required=True)
    hide = actions.add_parser("hide", help="hide an attention item in every view, until its cause changes")
    hide.add_argument("id", metavar="ID")
    unhide = actions.add_parser("unhide", help="show a hidden item again, or all of them")
    unhide.add_argument("id", metavar="ID", nargs="?")
    notify = actions.add_parser("notify", help="send each notice of the status objects on stdin, once")
    notify.add_argument("--mode", choices=get_args(Mode), default="attention")
    return parser


def _notify(mode: Mode) -> int:
    feed = Feed(mode, _complain)
    feed.follow(sys.stdin.fileno())
    if feed.waiting:
        print(f"Notices left for the next call: {feed.waiting}")
    return 1 if feed.failure else 0


def _complain(message: str) -> None:
    print("hermes-harness:", *message.splitlines(), file=sys.stderr)
