"""hermes-harness: the command for everything that acts."""

import io
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from typing import get_args

from . import safe_io
from .acts import hide
from .acts.notify import toasts
from .base.arguments import Parser
from .base.environment import Environment
from .base.errors import ActError, SourceError, UsageError
from .base.survey import Survey
from .rules.alerts.notices import Mode
from .rules.status_object import Status


def main(argv: Sequence[str] | None = None, env: Environment | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    parser = _parser()
    args = parser.parse_args(argv)
    env = env or Environment()
    try:
        status: int = args.act(env, args) or 0
    except UsageError as error:
        parser.error(str(error))
    except (ActError, SourceError, OSError) as error:
        _complain(str(error))
        _toast_if_unread(env, args, str(error))
        return 1
    return status


def entry_point() -> int:
    safe_io.exit_on_signals()
    return main()


def _parser() -> Parser:
    parser = Parser(prog="hermes-harness", description="Act on what hermes-status reports.")
    parser.add_version()
    actions = parser.add_subparsers(dest="action", required=True)

    going = actions.add_parser("go", help="go to a session, else to the most pressing item, else to Hermes")
    target = going.add_mutually_exclusive_group()
    target.add_argument("--session", metavar="ID")
    target.add_argument("--item", metavar="ID")
    going.add_argument("--host", metavar="NAME", help="the machine that has the session")
    going.set_defaults(act=_go)
    opening = actions.add_parser("open", help="go to an open Hermes, or start one")
    opening.set_defaults(act=_open)
    new = actions.add_parser("new", help="start a new session in a terminal")
    new.add_argument("--folder", metavar="DIR")
    new.set_defaults(act=_new)
    for each in (going, opening, new):
        each.add_argument("--profile", metavar="NAME")
        each.add_argument(
            "--no-toast",
            dest="toast",
            action="store_false",
            help="print a message, and never send it as a toast",
        )

    find = actions.add_parser("find", help="search the sessions of all profiles by title, folder and text")
    find.add_argument("words", metavar="WORD", nargs="+")
    find.add_argument("--format", choices=("json", "text"), default="json")
    find.add_argument("--private", action="store_true", help="leave out titles and folders")
    find.set_defaults(act=_find)

    hiding = actions.add_parser("hide", help="hide an attention item in every view, until its cause is over")
    hiding.add_argument("id", metavar="ID")
    hiding.set_defaults(act=lambda env, args: hide.hide(env, args.id, _status(env).harness))
    unhide = actions.add_parser("unhide", help="show a hidden item again, or all of them")
    unhide.add_argument("id", metavar="ID", nargs="?")
    unhide.set_defaults(act=lambda env, args: hide.unhide(env, args.id))
    notify = actions.add_parser("notify", help="send each notice of the status objects on stdin, once")
    notify.add_argument("--mode", choices=get_args(Mode), default="attention")
    notify.set_defaults(act=_notify)

    receiving = actions.add_parser("receive", help="show another machine, from its status objects on stdin")
    receiving.set_defaults(act=_receive)
    forget = actions.add_parser("forget", help="stop showing another machine")
    forget.set_defaults(act=_forget)
    for each in (receiving, forget):
        each.add_argument("name", metavar="NAME")
    return parser


def _status(env: Environment, profile: str | None = None, session: str | None = None) -> Status:
    """Return the status that an act needs. `profile` is only checked, and `session` is listed however old."""
    from .probes import profiles
    from .status import Options, collect

    if profile is not None:
        profiles.gather(Survey(env), profile)  # which refuses an unknown one
    return collect(Survey(env), Options(skip_nodes=True, keep=[session] if session else [], sums=False))


def _go(env: Environment, args: Namespace) -> None:
    from .acts.navigate import go, remote
    from .acts.notify import notifier

    status = _status(env, None if args.host else args.profile, args.session)
    item = (
        None
        if args.session is not None
        else go.wanted_item(status.harness, args.item, args.profile, args.host)
    )
    if message := remote.whereabouts(env, status.harness, args.host, args.profile, item or args.session):
        print(message)
        _toast_if_unread(env, args, message)
        return
    reached = None
    if args.session is not None:
        reached = go.to_session(env, status, args.session, args.profile)
    elif item:
        reached = go.to_item(env, status, item)
    else:
        go.to_hermes(env, status, args.profile)
    if reached and reached.turn and reached.turn.unseen:
        notifier.mark_seen(env, reached.turn.id)


def _open(env: Environment, args: Namespace) -> None:
    from .acts.navigate import go

    go.to_hermes(env, _status(env, args.profile), args.profile)


def _new(env: Environment, args: Namespace) -> None:
    from .acts.navigate import go

    go.new(env, _status(env, args.profile), args.profile, args.folder)


def _find(env: Environment, args: Namespace) -> None:
    """Print the matches, and then fail if a profile could not be searched."""
    from .rules.privacy import mask
    from .search import find
    from .views import found

    status = find(env, args.words)
    harness = (mask(status) if args.private else status).harness
    print(found.as_text(harness) if args.format == "text" else found.as_json(harness))
    for problem in harness.problems:
        raise ActError(f"{problem.message}. {problem.hint}")


def _notify(_env: Environment, args: Namespace) -> int:
    from .acts.notify.notifier import Notifier
    from .acts.notify.stream import Stream

    stream = Stream(Notifier(args.mode, os.path.abspath(sys.argv[0])), _complain)
    stream.follow(sys.stdin.fileno())
    if stream.outcome.waiting:
        print(f"Notices left for the next call: {stream.outcome.waiting}")
    return 1 if stream.fault else 0


def _receive(env: Environment, args: Namespace) -> int:
    from .acts.receive import Receiver

    return 0 if Receiver(env, args.name, _complain).follow(sys.stdin.fileno()) else 1


def _forget(env: Environment, args: Namespace) -> None:
    from .acts import receive

    receive.forget(env, args.name)


def _toast_if_unread(env: Environment, args: Namespace, message: str) -> None:
    """Send the message as a toast if there is no terminal, as when a key or a click runs the command."""
    if getattr(args, "toast", False) and not sys.stderr.isatty():
        with suppress(ActError, SourceError):
            toasts.send(env, toasts.Message("Hermes", message))


def _complain(message: str) -> None:
    print("hermes-harness:", *message.splitlines(), file=sys.stderr)
