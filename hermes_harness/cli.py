"""hermes-status: arguments in, one view out."""

import getopt  # argparse and what it imports would be a tenth of every poll
import io
import os
import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

from . import __version__, safe_io
from .base.environment import Environment
from .base.errors import UsageError
from .base.survey import Survey
from .rules.report import Status
from .status import collect
from .views import as_json

HELP = """\
usage: hermes-status [options]

Print the status of your Hermes Agent. Exits 0 whatever state Hermes is in.

  --format FORMAT     json (the default), text or waybar
  --profile NAME      describe this profile, not the one that Hermes has selected
  --skip-nodes        do not run hermes-node
  --watch             print again whenever something has changed
  --interval SECONDS  how often --watch looks, from 1 to 3600 (default 15)
  --doctor            list each source and what was found; safe for a bug report
  --schema            print the JSON Schema of the status object
  --version           print the version of Hermes Harness
  -h, --help          print this help"""

_FLAGS = ["format=", "profile=", "skip-nodes", "watch", "interval=", "doctor", "schema", "version", "help"]


class Options(NamedTuple):
    flags: frozenset[str]
    format: str
    profile: str | None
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
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it exits
    return 0


def entry_point() -> int:
    safe_io.exit_on_signals()
    return main()


def parse(argv: Sequence[str]) -> Options:
    try:
        pairs, extra = getopt.gnu_getopt(list(argv), "h", _FLAGS)
    except getopt.GetoptError as error:
        raise UsageError(f"{error}; see --help") from None
    given = {flag.lstrip("-"): value for flag, value in pairs}
    view = given.get("format", "json")
    interval = given.get("interval", "15")
    if extra:
        raise UsageError(f"unexpected argument {extra[0]!r}; see --help")
    if view not in ("json", "text", "waybar"):
        raise UsageError(f"--format is json, text or waybar, not {view!r}")
    if not (interval.isdecimal() and len(interval) < 5 and 1 <= int(interval) <= 3600):
        raise UsageError("--interval is a whole number of seconds from 1 to 3600")
    if "interval" in given and "watch" not in given:
        raise UsageError("--interval needs --watch")
    if "doctor" in given and given.keys() & {"watch", "format"}:
        raise UsageError("--doctor goes with neither --watch nor --format")
    return Options(flags=frozenset(given), format=view, profile=given.get("profile"), interval=int(interval))


def _run(options: Options, env: Environment) -> None:
    survey = Survey(env)
    skip_nodes = "skip-nodes" in options.flags
    if options.flags & {"h", "help"}:
        output = HELP
    elif "version" in options.flags:
        output = f"hermes-status {__version__}"
    elif "schema" in options.flags:
        output = (
            safe_io.read_text(f"{os.path.dirname(__file__)}/status.schema.json", safe_io.MIB) or ""
        ).strip()
    elif "doctor" in options.flags:
        from .views import doctor

        output = doctor.render(collect(survey, options.profile, skip_nodes=skip_nodes), survey)
    elif "watch" in options.flags:
        from .views.watch import watch

        watch(options.profile, skip_nodes, options.interval, _view(options, env))
        return
    else:
        output = _view(options, env)(collect(survey, options.profile, skip_nodes=skip_nodes))
    print(output, flush=True)


def _view(options: Options, env: Environment) -> Callable[[Status], str]:
    if options.format == "waybar":
        from .views import waybar

        return waybar.render
    if options.format == "text":
        from .views import text

        plain = env.variables.get("NO_COLOR") or env.variables.get("TERM") == "dumb"
        colour = sys.stdout.isatty() and not plain
        gap = "\n" if "watch" in options.flags else ""
        return lambda status: text.render(status, colour=colour) + gap
    return as_json.render
