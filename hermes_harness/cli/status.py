"""hermes-status: reads the arguments, and prints one view of the status."""

import atexit
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence

from .. import safe_io
from ..base.environment import Environment
from ..base.errors import UsageError
from ..base.survey import Survey
from ..rules import budget
from ..rules.privacy import mask
from ..rules.status_object import Status
from ..status import Options, collect
from ..views import as_json
from . import command

_SWITCHES = {
    "--private": "leave out titles, folders, names of jobs and tasks, errors and costs",
    "--quota": "also ask `hermes usage` for the provider's limits, at most every 15 minutes",
    "--skip-nodes": "do not run hermes-node",
    "--watch": "print again whenever something has changed",
    "--repeat": "with --watch, for another machine: print at every interval, and only own facts",
    "--serve": "be the widget's watcher, which also notifies; its input and output are internal",
    "--doctor": "list each source and what was found; safe for a bug report",
    "--schema": "print the JSON Schema of the status object",
}


def main(argv: Sequence[str] | None = None, env: Environment | None = None) -> int:
    return command.run("hermes-status", lambda: _run(_parse(argv), env or Environment()))


def entry_point() -> int:
    command.exit_on_signals()
    status = main()
    # To take the interpreter apart is a twentieth of a poll's cost. The last to be registered runs first.
    atexit.register(os._exit, status)
    atexit.register(
        os.closerange, 1, 3
    )  # a thread on a stalled mount may outlive us, and must not hold a pipe
    atexit.register(safe_io.end_commands)
    return status


def _parse(argv: Sequence[str] | None) -> Namespace:
    purpose = "Print the status of your Hermes Agent. Exits 0 whatever state Hermes is in."
    parser = command.Parser(prog="hermes-status", description=purpose)
    parser.add_argument("--format", choices=("json", "text", "line", "waybar"), help="json is the default")
    parser.add_argument("--profile", metavar="NAME", help="describe this profile, not the selected one")
    parser.add_argument("--budget", metavar="USD", help="the month's budget, such as 50 or 12.50")
    parser.add_argument("--interval", metavar="SECONDS", type=int, help="of --watch: 1 to 3600 (default 15)")
    for flag, effect in _SWITCHES.items():
        parser.add_argument(flag, action="store_true", help=effect)
    parser.add_version()
    args = parser.parse_args(argv)
    if args.interval is not None and not 1 <= args.interval <= 3600:
        raise UsageError("--interval is a whole number of seconds from 1 to 3600")
    if (args.interval or args.repeat) and not args.watch:
        raise UsageError("--interval and --repeat need --watch")
    if args.doctor and (args.watch or args.format):
        raise UsageError("--doctor goes with neither --watch nor --format")
    if args.serve and any(value for name, value in vars(args).items() if name != "serve"):
        raise UsageError("--serve takes its options from the widget")
    if args.budget is not None and budget.dollars(args.budget) is None:
        raise UsageError(f"--budget {budget.FORM}, not {args.budget!r}")
    return args


def _run(args: Namespace, env: Environment) -> None:
    command.require_output()
    survey = Survey(env)
    options = Options(
        profile=args.profile,
        skip_nodes=args.skip_nodes,
        budget_usd=budget.dollars(args.budget or ""),
        quota=args.quota,
        hosts=not (args.repeat and args.format in (None, "json")),
    )
    view = _view(args, survey)

    def render(status: Status) -> str:
        return view(mask(status) if args.private else status)

    if args.schema:
        package = os.path.dirname(os.path.dirname(__file__))
        print(safe_io.read_text(f"{package}/status.schema.json", safe_io.MIB), end="")
    elif args.serve:
        from .serve import Serve

        Serve().run()
    elif args.watch:
        from .watch import Watch

        Watch(options, render, interval=args.interval or 15, repeat=args.repeat).run()
    else:
        print(render(collect(survey, options)))


def _view(args: Namespace, survey: Survey) -> Callable[[Status], str]:
    """Return the function that renders the view, and import only that one."""
    if args.doctor:
        from ..views import doctor

        return lambda status: doctor.render(status, survey)
    if args.format == "waybar":
        from ..views import waybar

        return waybar.render
    if args.format in ("text", "line"):
        from ..views import text

        variables = survey.env.variables
        colour = sys.stdout.isatty() and not variables.get("NO_COLOR") and variables.get("TERM") != "dumb"
        gap = "\n" if args.watch else ""
        return text.line if args.format == "line" else lambda status: text.render(status, colour=colour) + gap
    return as_json.for_another_machine if args.repeat else as_json.render
