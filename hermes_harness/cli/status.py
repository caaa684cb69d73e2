"""hermes-status: reads the arguments, and prints one view of the status."""

import io
import os
import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .. import __version__, safe_io
from ..base.environment import Environment
from ..base.errors import UsageError
from ..base.survey import Survey
from ..rules.status_object import Status
from ..status import Options, collect
from ..views import as_json

HELP = """\
usage: hermes-status [options]

Print the status of your Hermes Agent. Exits 0 whatever state Hermes is in.

  --format FORMAT     json (the default), text, line or waybar
  --profile NAME      describe this profile, not the one that Hermes has selected
  --private           leave out titles, folders, names of jobs and tasks, errors and costs
  --budget USD        the month's budget, such as 50 or 12.50
  --quota             also ask `hermes usage` for the provider's limits, at most every 15 minutes
  --skip-nodes        do not run hermes-node
  --watch             print again whenever something has changed
  --repeat            with --watch, for another machine: print at every interval, and only own facts
  --interval SECONDS  how often --watch looks, from 1 to 3600 (default 15)
  --doctor            list each source and what was found; safe for a bug report
  --schema            print the JSON Schema of the status object
  --version           print the version of Hermes Harness
  -h, --help          print this help"""

_FLAGS = """
    format= profile= budget= private quota skip-nodes watch repeat interval= doctor schema version help
""".split()


class Arguments(NamedTuple):
    flags: frozenset[str]
    format: str
    poll: Options
    interval: int


def main(argv: Sequence[str] | None = None, env: Environment | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        _run(parse(sys.argv[1:] if argv is None else argv), env or Environment())
    except UsageError as error:
        print("hermes-status:", *str(error).splitlines(), file=sys.stderr)
        return 2
    except BrokenPipeError:
        pass  # the reader has gone
    return 0


def entry_point() -> int:
    safe_io.exit_on_signals()
    status = main()
    safe_io.hasten_exit(status)
    return status


def parse(argv: Sequence[str]) -> Arguments:
    given = _given(argv)
    view = given.get("format", "json")
    interval = given.get("interval", "15")
    if view not in ("json", "text", "line", "waybar"):
        raise UsageError(f"--format is json, text, line or waybar, not {view!r}")
    if not (interval.isdecimal() and len(interval) < 5 and 1 <= int(interval) <= 3600):
        raise UsageError("--interval is a whole number of seconds from 1 to 3600")
    for flag in ("interval", "repeat"):
        if flag in given and "watch" not in given:
            raise UsageError(f"--{flag} needs --watch")
    if "doctor" in given and given.keys() & {"watch", "format"}:
        raise UsageError("--doctor goes with neither --watch nor --format")
    poll = Options(
        profile=given.get("profile"),
        skip_nodes="skip-nodes" in given,
        budget_usd=_dollars(given["budget"]) if "budget" in given else None,
        quota="quota" in given,
        hosts=not ("repeat" in given and view == "json"),
    )
    return Arguments(flags=frozenset(given), format=view, poll=poll, interval=int(interval))


def _dollars(text: str) -> float:
    whole, _, cents = text.strip().removeprefix("$").partition(".")
    digits = whole + cents
    if not (digits.isascii() and digits.isdecimal() and 0.01 <= float(f"{whole}.{cents}") < 1e9):
        raise UsageError(f"--budget is an amount of dollars from 0.01 up, such as 50 or 12.50, not {text!r}")
    return float(f"{whole}.{cents}")


def _given(argv: Sequence[str]) -> dict[str, str]:
    """Return each flag with its value."""
    # The widget's poll is spared the import of getopt.
    if all(word in ("--skip-nodes", "--private", "--quota") or word.startswith("--budget=") for word in argv):
        return {flag: value for flag, _, value in (word[2:].partition("=") for word in argv)}
    import getopt

    try:
        pairs, extra = getopt.gnu_getopt(list(argv), "h", _FLAGS)
    except getopt.GetoptError as error:
        raise UsageError(f"{error}; see --help") from None
    if extra:
        raise UsageError(f"unexpected argument {extra[0]!r}; see --help")
    return {flag.lstrip("-"): value for flag, value in pairs}


def _run(arguments: Arguments, env: Environment) -> None:
    survey = Survey(env)
    if arguments.flags & {"h", "help"}:
        print(HELP, flush=True)
    elif "version" in arguments.flags:
        print(f"hermes-status {__version__}", flush=True)
    elif "schema" in arguments.flags:
        schema = safe_io.read_text(
            f"{os.path.dirname(os.path.dirname(__file__))}/status.schema.json", safe_io.MIB
        )
        print(schema, end="", flush=True)
    elif "watch" in arguments.flags:
        from ..views.watch import watch

        watch(
            arguments.poll,
            _renderer(arguments, survey),
            interval=arguments.interval,
            repeat="repeat" in arguments.flags,
        )
    else:
        render = _renderer(arguments, survey)
        print(render(collect(survey, arguments.poll)), flush=True)


def _renderer(arguments: Arguments, survey: Survey) -> Callable[[Status], str]:
    view = _view(arguments, survey)
    if "private" not in arguments.flags:
        return view
    from ..rules.privacy import mask

    return lambda status: view(mask(status))


def _view(arguments: Arguments, survey: Survey) -> Callable[[Status], str]:
    """Return the function that renders the view, and import only that one."""
    if "doctor" in arguments.flags:
        from ..views import doctor

        return lambda status: doctor.render(status, survey)
    if arguments.format == "waybar":
        from ..views import waybar

        return waybar.render
    if arguments.format == "line":
        from ..views import line

        return line.render
    if arguments.format == "text":
        from ..views import text

        variables = survey.env.variables
        colour = sys.stdout.isatty() and not variables.get("NO_COLOR") and variables.get("TERM") != "dumb"
        gap = "\n" if "watch" in arguments.flags else ""
        return lambda status: text.render(status, colour=colour) + gap
    if "repeat" in arguments.flags:
        from ..views import host_line

        return host_line.render
    return as_json.render
