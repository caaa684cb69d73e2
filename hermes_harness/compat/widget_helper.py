"""widget-helper: the command that release 1.0's QML calls to focus a session or send a toast.

That QML runs over this code after an update, until the shell restarts.
"""

import sys
from collections.abc import Sequence

from ..alerts.receivers import toast as toasts
from ..base import values
from ..base.environment import Environment
from ..base.errors import ActError, SourceError
from ..cli.command import Parser
from ..navigate import clients, go
from ..navigate.locations import Location
from ..probes import process, profiles

NOT_OPEN = 3


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="widget-helper")
    actions = parser.add_subparsers(dest="action", required=True)
    reveal = actions.add_parser(
        "reveal", help=f"focus a session, or print where it runs; exit {NOT_OPEN} if closed"
    )
    reveal.add_argument("--session", required=True)
    reveal.add_argument("--surface", default="")
    reveal.add_argument("--ended-at", default="")
    notify = actions.add_parser("notify", help="notify, unless the terminal of --pid is in view")
    notify.add_argument("--headline", required=True)
    notify.add_argument("--body", default="")
    for action in (reveal, notify):
        action.add_argument("--pid", type=int, default=0)
    args = parser.parse_args(argv)
    env = Environment()
    if args.action == "reveal":
        return _reveal(env, args.session, args.pid, args.surface, values.epoch(args.ended_at) or 0)
    return _notify(env, args.headline, args.body, args.pid)


def _reveal(env: Environment, session: str, pid: int, surface: str, ended_at: float) -> int:
    if not process.find(pid):
        running = clients.running(env, profiles.root(env))
        pid = next(
            (each.pid for each in running if each.resumes == session and each.started_at > ended_at), 0
        )
        surface = ""
    if not pid:
        return NOT_OPEN
    try:
        go.to_process(env, pid, surface or None)
    except ActError as error:
        print(error)
    return 0


def _notify(env: Environment, headline: str, body: str, pid: int) -> int:
    try:
        if not (pid and Location(env, pid).is_in_view()):
            toasts.send(env, toasts.Message(headline, body))
    except (ActError, SourceError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0
