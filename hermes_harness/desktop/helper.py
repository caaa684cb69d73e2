"""widget-helper: the widget's hands. Not a public command.

Only release 1.0's QML calls `notify`. It runs over this code after an update, until the shell restarts.
"""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from ..base import values
from ..base.arguments import Parser
from ..base.environment import Environment
from ..base.errors import ActError, SourceError
from ..base.vocabulary import TERMINALS
from ..probes import process
from . import toasts, windows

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
    notify = actions.add_parser("notify", help="notify, unless the terminal of --pid has the focus")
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
        pid, surface = _resuming(env, session, ended_at), ""
    if not pid:
        return NOT_OPEN
    if surface not in ("", *TERMINALS):
        # A gateway may well run in a terminal, but that is not where its user answers.
        print(f"This session is open in {values.text(surface).capitalize()} (pid {pid}). Continue it there.")
    elif not ((address := windows.find(env, pid)) and windows.focus(env, address)):
        print(f"No window found. This session runs {_whereabouts(pid)}.")
    return 0


def _resuming(env: Environment, session: str, ended_at: float) -> int:
    """A Hermes started on the session since it last ended. Before a prompt it leaves no other trace."""
    for found in process.everyone():
        words = found.arguments() if found.started_at(env) > ended_at else []
        resumes = any(words[i - 1] in ("--resume", "-r") for i, word in enumerate(words) if word == session)
        if resumes and any(os.path.basename(word) == "hermes" for word in words[:2]):
            return found.pid
    return 0


def _whereabouts(pid: int) -> str:
    names = " ".join(ancestor.name for ancestor in process.ancestry(pid)[1:])
    hosts = {"tmux": "in tmux ", "zellij": "in Zellij ", "screen": "in screen ", "sshd": "over SSH "}
    place = next((words for name, words in hosts.items() if name in names), "")
    with suppress(OSError):
        terminal = os.readlink(f"/proc/{pid}/fd/0")
        if terminal.startswith(("/dev/pts/", "/dev/tty")):
            place += f"on {terminal.removeprefix('/dev/')} "
    return f"{place}as pid {pid}"


def _notify(env: Environment, headline: str, body: str, pid: int) -> int:
    if pid and windows.has_focus(env, pid):
        return 0
    try:
        toasts.send(env, headline, body)
    except (ActError, SourceError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0
