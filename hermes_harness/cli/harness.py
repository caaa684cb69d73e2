"""hermes-harness: the command for everything that acts."""

import io
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import get_args

from .. import safe_io
from ..acts import hide
from ..acts.notify import callback
from ..alerts.findings.items import Item
from ..alerts.receivers import toast as toasts
from ..base.environment import Environment
from ..base.errors import ActError, SourceError, UsageError
from ..base.survey import Survey
from ..rules.alerts.news import News
from ..rules.alerts.notices import Mode
from ..rules.status_object import Status
from .command import Parser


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
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)

    def action(name: str, act: Callable[[Environment, Namespace], int | None], purpose: str) -> Parser:
        added = actions.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
        added.set_defaults(act=act)
        return added

    going = action("go", _go, "go to the next wait, item or unread news, and after the last to Hermes")
    target = going.add_mutually_exclusive_group()
    target.add_argument("--session", metavar="ID", help="go to this session, or resume it")
    target.add_argument("--item", metavar="ID", help="do the action of this item or piece of news")
    target.add_argument("--job", metavar="ID", help="show this job's last output")
    target.add_argument("--waiting", action="store_true", help="go to the wait that expires first")
    target.add_argument("--usage", action="store_true", help="show this month's usage")
    going.add_argument("--host", metavar="NAME", help="look only at this other machine")
    opening = action("open", _open, "go to an open Hermes, or start one")
    new = action("new", _new, "start a new session in a terminal")
    new.add_argument("--folder", metavar="DIR", help="start it in this folder")
    for each in (going, opening, new):
        each.add_argument("--profile", metavar="NAME", help="use only this profile")
        never = "print a message, and never send it as a toast"
        each.add_argument("--no-toast", dest="toast", action="store_false", help=never)

    find = action("find", _find, "search the sessions of all profiles by id, title, folder and text")
    find.add_argument("words", metavar="WORD", nargs="+", help="a session must have every word")
    find.add_argument("--format", choices=("json", "text"), default="json", help="json is the default")
    find.add_argument("--private", action="store_true", help="leave out titles, folders and costs")

    shown_ids = "as `hermes-status --format text` shows it"
    hiding = action("hide", _hide, "hide an item in every view, until its cause is over")
    hiding.add_argument("id", metavar="ID", help=f"the item's id, {shown_ids}")
    unhide = action("unhide", lambda env, args: hide.unhide(env, args.id), "show a hidden item again")
    unhide.add_argument("id", metavar="ID", nargs="?", help="the item's id; without it, all are shown")
    reading = action("read", _read, "mark news as read")
    reading.add_argument("id", metavar="ID", nargs="?", help=f"its id, {shown_ids}; without it, all news")

    notify = action("notify", _notify, "send the notices of the status objects on stdin, and keep the news")
    modes = "attention, the default, sends a toast for each item; all also for news"
    notify.add_argument("--mode", choices=get_args(Mode), default="attention", help=modes)
    notify.add_argument("--sound", action="store_true", help="play a sound with each wait and its reminder")
    action("test", _test, "send a harmless alert the whole way, and judge each step")
    actions.add_parser(callback.ACTION).set_defaults(
        act=lambda env, _: callback.carry_out(env, sys.stdin.read())
    )

    receiving = action("receive", _receive, "show another machine, from its status objects on stdin")
    forget = action("forget", _forget, "stop showing another machine")
    for each in (receiving, forget):
        each.add_argument("name", metavar="NAME", help="your name for that machine")
    return parser


def _status(env: Environment, profile: str | None = None, session: str | None = None) -> Status:
    """Return the status that an act needs. `profile` is only checked, and `session` is listed however old."""
    from ..probes import profiles
    from ..status import Options, collect

    if profile is not None:
        profiles.gather(Survey(env), profile)  # which refuses an unknown one
    return collect(Survey(env), Options(skip_nodes=True, keep=[session] if session else [], sums=False))


def _go(env: Environment, args: Namespace) -> None:
    if message := _visit(env, args):
        print(message)
        _toast_if_unread(env, args, message)


def _visit(env: Environment, args: Namespace) -> str:
    """Go where the arguments say, and return what is left to tell the user."""
    from ..navigate import go, queue, remote, visit

    if args.usage:
        go.to_usage(env)
        return ""
    status = _status(env, None if args.host else args.profile, args.session)
    host = remote.named(status.harness, args.host) if args.host else None
    if args.session is not None:
        return visit.session(env, status, args.session, args.profile, args.host)
    if args.job is not None and host:
        return remote.to_job(env, host, args.job, args.profile)
    if args.job is not None:
        go.to_job(env, status, args.job, args.profile)
        return ""
    if args.item is not None:
        target: Item | News | None = queue.by_id(status.harness, args.item)
    elif args.waiting:
        target = queue.first_wait(status.harness)
    else:
        target = queue.advance(env, status.harness, args.profile, args.host)
    if (
        target
        and target.session_id
        and not status.harness.session(target.host, target.profile, target.session_id)
    ):
        status = _status(env, session=target.session_id)  # news outlasts its session's place in the list
    if target:
        return visit.target(env, status, target)
    if host:
        return f"Nothing on {host.name} is known to need you."
    go.to_hermes(env, status, args.profile)
    return ""


def _hide(env: Environment, args: Namespace) -> None:
    hide.hide(env, args.id, _status(env).harness)


def _read(env: Environment, args: Namespace) -> None:
    from ..acts import read

    read.by_id(env, args.id)


def _test(env: Environment, _args: Namespace) -> None:
    from . import rehearsal

    if failed := rehearsal.print_steps(env):
        raise ActError(f"the test alert failed at: {', '.join(failed)}")


def _open(env: Environment, args: Namespace) -> None:
    from ..navigate import go

    go.to_hermes(env, _status(env, args.profile), args.profile)


def _new(env: Environment, args: Namespace) -> None:
    from ..navigate import go

    go.new(env, _status(env, args.profile), args.profile, args.folder)


def _find(env: Environment, args: Namespace) -> None:
    """Print the matches, and then fail if a profile could not be searched."""
    from ..rules.privacy import mask
    from ..search import find
    from ..views import found

    status = find(env, args.words)
    harness = (mask(status) if args.private else status).harness
    print(found.as_text(harness) if args.format == "text" else found.as_json(harness))
    for problem in harness.problems:
        raise ActError(f"{problem.message}. {problem.hint}")


def _notify(_env: Environment, args: Namespace) -> int:
    from ..acts.notify.notifier import Notifier
    from ..acts.notify.stream import Stream

    stream = Stream(Notifier(args.mode, os.path.abspath(sys.argv[0]), sound=args.sound), _complain)
    stream.follow(sys.stdin.fileno())
    if stream.outcome.waiting:
        print(f"Notices left for the next call: {stream.outcome.waiting}")
    return 1 if stream.fault else 0


def _receive(env: Environment, args: Namespace) -> int:
    from ..hosts.receive import Receiver

    return 0 if Receiver(env, args.name, _complain).follow(sys.stdin.fileno()) else 1


def _forget(env: Environment, args: Namespace) -> None:
    from ..hosts import receive

    receive.forget(env, args.name)


def _toast_if_unread(env: Environment, args: Namespace, message: str) -> None:
    """Send the message as a toast if there is no terminal, as when a key or a click runs the command."""
    if getattr(args, "toast", False) and not sys.stderr.isatty():
        with suppress(ActError, SourceError):
            toasts.send(env, toasts.Message("Hermes", message))


def _complain(message: str) -> None:
    print("hermes-harness:", *message.splitlines(), file=sys.stderr)
