"""hermes-harness: the command for everything that acts."""

import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress

from ..alerts import ledger
from ..base.environment import Environment
from ..base.errors import ActError, SourceError, UsageError
from . import command
from .command import Parser

NAME = "hermes-harness"


def main(argv: Sequence[str] | None = None, env: Environment | None = None) -> int:
    return command.run(NAME, lambda: _run(_parser().parse_args(argv), env or Environment()))


def entry_point() -> int:
    command.exit_on_signals()
    return main()


def _run(args: Namespace, env: Environment) -> int | None:
    try:
        status: int | None = args.act(env, args)
    except (ActError, SourceError, OSError) as error:
        _toast_if_unread(env, args, str(error))
        raise
    return status


def _parser() -> Parser:
    parser = Parser(prog=NAME, description="Act on what hermes-status reports.")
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
    going.add_argument("--folder", metavar="DIR", help="with --session, resume it in this folder")
    going.add_argument("--host", metavar="NAME", help="look only at this other machine")
    opening = action("open", _open, "go to an open Hermes, or start one")
    new = action("new", _new, "start a new session in a terminal")
    new.add_argument("--folder", metavar="DIR", help="start it in this folder")
    for each in (going, opening, new):
        each.add_argument("--profile", metavar="NAME", help="use only this profile")
        never = "print a message, and never send it as a toast"
        each.add_argument("--no-toast", dest="toast", action="store_false", help=never)

    find = action("find", _find, "search sessions by id, title, folder and text, or list the latest")
    find.add_argument("words", metavar="WORD", nargs="*", help="a session must have every word")
    find.add_argument("--profile", metavar="NAME", help="search only this profile")
    find.add_argument("--limit", metavar="N", type=int, help="print at most N, and not 30 of each profile")
    find.add_argument("--format", choices=("json", "text"), default="json", help="json is the default")
    find.add_argument("--private", action="store_true", help="leave out titles, folders and costs")

    usage = action("usage", _usage, "report what a month has cost, with what deleted sessions have spent")
    usage.add_argument("--month", metavar="YYYY-MM", help="this month is the default")
    cuts = ("day", "model", "project", "session", "job", "profile")
    usage.add_argument("--by", choices=cuts, default="day", help="day is the default")
    usage.add_argument("--profile", metavar="NAME", help="count only this profile")
    usage.add_argument(
        "--format", choices=("text", "json", "csv"), default="text", help="text is the default"
    )
    usage.add_argument("--private", action="store_true", help="leave out titles, folders and costs")
    actions.add_parser("usage-for-panel").set_defaults(act=_usage_for_panel)  # internal

    shown_ids = "as `hermes-status --format text` shows it"
    hiding = action("hide", _hide, "hide an item in every view, until its cause is over")
    hiding.add_argument("id", metavar="ID", help=f"the item's id, {shown_ids}")
    unhide = action("unhide", lambda env, args: ledger.unhide(env, args.id), "show a hidden item again")
    unhide.add_argument("id", metavar="ID", nargs="?", help="the item's id; without it, all are shown")
    reading = action("read", lambda env, args: ledger.read(env, args.ids), "mark news and turns as read")
    reading.add_argument("ids", metavar="ID", nargs="*", help=f"an id, {shown_ids}; with none, all")
    unread = action("unread", lambda env, args: ledger.unread(env, args.ids), "undo `read`, with no toast")
    unread.add_argument("ids", metavar="ID", nargs="+", help="an id that has been read")

    notify = action("notify", _notify, "send the notices of the status objects on stdin, and keep the news")
    modes = "attention, the default, sends a toast for each item; all also for news"
    notify.add_argument("--mode", choices=("off", "attention", "all"), default="attention", help=modes)
    notify.add_argument("--sound", action="store_true", help="play a sound with each wait and its reminder")
    phone = action("phone", _phone, "set up pushes to your phone, through ntfy")
    phone.add_argument("--server", metavar="URL", help="your own ntfy server; NTFY_TOKEN gives its token")
    phone.add_argument("--titles", action="store_true", help="let a push name the session, project or job")
    phone.add_argument(
        "--iphone", action="store_true", help="send no clears, which its app shows as blank rows"
    )
    phone.add_argument("--off", action="store_true", help="forget the server and the topic")
    action("test", _test, "send a harmless alert the whole way, and judge each step")
    actions.add_parser("find-for-panel").set_defaults(act=_find_for_panel)  # internal, and so not in the help

    receiving = action("receive", _receive, "show another machine, from its status objects on stdin")
    forget = action("forget", _forget, "stop showing another machine")
    for each in (receiving, forget):
        each.add_argument("name", metavar="NAME", help="your name for that machine")
    return parser


def _go(env: Environment, args: Namespace) -> None:
    from ..navigate import go, visit

    if args.folder is not None and args.session is None:
        raise UsageError("--folder needs --session")
    if args.usage:
        go.to_usage(env)
    elif message := visit.visit(env, visit.Wanted(*(getattr(args, name) for name in visit.Wanted._fields))):
        print(message)
        _toast_if_unread(env, args, message)


def _open(env: Environment, args: Namespace) -> None:
    from ..navigate import go
    from ..status import for_an_act

    go.to_hermes(env, for_an_act(env, args.profile), args.profile)


def _new(env: Environment, args: Namespace) -> None:
    from ..navigate import go
    from ..status import for_an_act

    go.new(env, for_an_act(env, args.profile), args.profile, args.folder)


def _hide(env: Environment, args: Namespace) -> None:
    from ..status import for_an_act

    ledger.hide(env, args.id, for_an_act(env).harness)


def _test(env: Environment, _args: Namespace) -> None:
    from . import rehearsal

    if failed := rehearsal.print_steps(env):
        raise ActError(f"the test alert failed at: {', '.join(failed)}")


def _phone(env: Environment, args: Namespace) -> None:
    from . import phone

    if not args.off:
        phone.set_up(env, args.server, titles=args.titles, iphone=args.iphone)
    elif args.server or args.titles or args.iphone:
        raise UsageError("--off takes no other option")
    else:
        phone.forget(env)


def _find(env: Environment, args: Namespace) -> None:
    from ..search import Wanted
    from . import find

    wanted = Wanted(args.words, args.profile, args.limit, args.private)
    find.print_matches(env, wanted, as_text=args.format == "text")


def _find_for_panel(env: Environment, _args: Namespace) -> None:
    from . import find

    find.answer_panel(env)


def _usage(env: Environment, args: Namespace) -> None:
    from . import usage

    usage.report(env, args)


def _usage_for_panel(env: Environment, _args: Namespace) -> None:
    from . import usage

    usage.for_panel(env)


def _notify(_env: Environment, args: Namespace) -> int:
    from .notify import Notify

    loop = Notify(args.mode, sound=args.sound)
    loop.run()
    return 1 if loop.fault else 0


def _receive(env: Environment, args: Namespace) -> int:
    from ..hosts.receive import Receiver

    receiver = Receiver(env, args.name, lambda message: command.complain(NAME, message))
    return 0 if receiver.follow(sys.stdin.fileno()) else 1


def _forget(env: Environment, args: Namespace) -> None:
    from ..hosts import receive

    receive.forget(env, args.name)


def _toast_if_unread(env: Environment, args: Namespace, message: str) -> None:
    """Send the message as a toast if there is no terminal, as when a key or a click runs the command."""
    if getattr(args, "toast", False) and not sys.stderr.isatty():
        from ..alerts.receivers import toast

        with suppress(ActError, SourceError):
            toast.send(env, toast.Message("Hermes", message))
