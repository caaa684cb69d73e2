"""Implements `hermes-companion`, which installs the companion in Hermes's profiles or removes it."""

import os
import shlex
import shutil
import sys
from argparse import Namespace
from collections.abc import Sequence

from .. import cache, enabling, own_files
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.survey import Survey
from ..base.vocabulary import DEFAULT
from ..probes import companion, config, plugin, profiles
from . import rehearsal, restarts
from .command import Parser, run

_COMMANDS = ("hermes-status", "hermes-harness", "hermes-companion", "hermes-safe-io")
_BY_HAND = f"""To enable it yourself, add these lines to config.yaml, or those of them that it lacks:

{enabling.LINES}

The name must not be under `disabled` as well."""


def main(argv: Sequence[str] | None = None) -> int:
    return run("hermes-companion", lambda: _act(_parse(argv)))


def _parse(argv: Sequence[str] | None) -> Namespace:
    parser = Parser(
        prog="hermes-companion", description="The Hermes plugin that reports approvals and questions."
    )
    parser.add_version()
    parser.add_argument(
        "action",
        choices=["install", "remove", "status"],
        help="copy it in, take it out, or say how it stands",
    )
    parser.add_argument("-p", "--profile", metavar="NAME", help="act on this profile alone (default: all)")
    parser.add_argument(
        "--enable",
        action="store_true",
        help="with install: enable it in config.yaml, link the commands and send a test alert, after asking",
    )
    parser.add_argument(
        "--yes", action="store_true", help="with --enable: enable it without asking, and do no more"
    )
    args = parser.parse_args(argv)
    if (args.enable and args.action != "install") or (args.yes and not args.enable):
        parser.error("--enable goes with install, and --yes with --enable")
    return args


def _act(args: Namespace) -> None:
    survey = Survey(Environment())
    homes = _homes(survey, args.profile)
    chosen = {args.profile: homes[args.profile]} if args.profile else homes
    if args.action == "install":
        _install(survey.env, homes[DEFAULT], chosen)
    failed = _enable(survey, chosen, confirmed=args.yes) if args.enable else []
    for name, home in chosen.items():
        outcome = _remove(home, homes) if args.action == "remove" else _describe(survey, name, home)
        print(f"{name}: {outcome}")
    if args.enable and any(_is_enabled(survey, home) for home in chosen.values()):
        _finish(Environment(), is_interactive=not args.yes)
    if failed:
        raise SourceError(f"it is not enabled in {', '.join(failed)}, where config.yaml is unchanged")


def _finish(env: Environment, *, is_interactive: bool) -> None:
    if is_interactive:
        _offer_links(env)
    for line in restarts.advice(env):
        print(line)
    if is_interactive:
        _send_test_alert(env)


def _homes(survey: Survey, wanted: str | None) -> dict[str, str]:
    found = profiles.gather(survey, wanted, limit=None)
    for name in found.stalled:
        print(f"hermes-companion: the folder of {name} cannot be read, and is left out", file=sys.stderr)
    if wanted in found.stalled:
        raise SourceError("check its permissions, and the disk or mount that it lies on")
    return {name: home for name, home in found.folders.items() if name not in found.stalled}


def _install(env: Environment, root: str, homes: dict[str, str]) -> None:
    if not os.path.isdir(root):
        raise SourceError(f"{root} does not exist; run Hermes once, or set HERMES_HOME")
    folder = companion.state_folder(root)
    if os.path.islink(folder):
        raise SourceError(f"{folder} is a symlink; run `hermes-companion remove` first")
    os.makedirs(folder, 0o700, exist_ok=True)
    os.chmod(folder, 0o700)
    for name in (companion.BELL, companion.STAMP):
        if not os.path.isfile(f"{folder}/{name}"):
            own_files.write_bytes(f"{folder}/{name}", b"")
    for profile, home in homes.items():
        for name, content in plugin.read_differing(env, plugin.folder(home), root, profile).items():
            own_files.write_bytes(f"{plugin.folder(home)}/{name}", content)
    cache.ring(env)


def _remove(home: str, homes: dict[str, str]) -> str:
    was_there = os.path.lexists(plugin.folder(home))
    _delete(plugin.folder(home))
    if not any(os.path.lexists(plugin.folder(other)) for other in homes.values()):
        _delete(companion.state_folder(homes[DEFAULT]))
    outcome = "removed" if was_there else "not installed"
    try:
        enabling.remove_name(f"{home}/config.yaml")
    except SourceError as error:
        return f"{outcome}. Delete its name under `plugins` yourself, as {error}."
    return outcome


def _delete(folder: str) -> None:
    if os.path.islink(folder):
        os.unlink(folder)
    elif os.path.exists(folder):
        shutil.rmtree(folder)


def _enable(survey: Survey, homes: dict[str, str], *, confirmed: bool) -> list[str]:
    """Enable the companion, after asking the user unless `confirmed`. Return the profiles that failed."""
    paths = {name: f"{home}/config.yaml" for name, home in homes.items() if not _is_enabled(survey, home)}
    if not paths:
        return []
    print(f"To enable it, its name is added to {', '.join(map(survey.env.shorten, paths.values()))}.")
    print("Nothing else there changes.")
    if not confirmed and not _agrees("Go ahead?"):
        print(_BY_HAND)
        return []
    failed = []
    for name, path in paths.items():
        try:
            enabling.add_name(survey.env, path)
        except SourceError as error:
            print(f"Cannot enable it in {name}: {error}. {error.hint or ''}".rstrip())
            failed.append(name)
    if failed:
        print(_BY_HAND)
    return failed


def _is_enabled(survey: Survey, home: str) -> bool:
    settings = config.gather(survey, home).value
    return bool(settings and settings.companion_enabled)


def _describe(survey: Survey, name: str, home: str) -> str:
    reading = config.gather(survey, home)
    enabled = bool(reading.value and reading.value.companion_enabled)
    remedy = f"Run: {shlex.quote(sys.argv[0])} install"
    if plugin.presence(home, enabled) == "absent":
        return f"not installed. {remedy}"
    if plugin.gather_outdated(survey, profiles.root(survey.env), name, home):
        return f"installed, but outdated or incomplete. {remedy}"
    if enabled:
        return "installed and enabled. A Hermes that was started before must be restarted to load it."
    state = f"perhaps not enabled ({reading.problem.message})" if reading.problem else "not enabled"
    return f"installed, {state}. {remedy} --enable"


def _agrees(question: str) -> bool:
    print(f"{question} [y/N] ", end="", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _offer_links(env: Environment) -> None:
    """Offer to link the commands that are not on PATH. Nothing that exists is replaced."""
    scripts = os.path.dirname(os.path.realpath(sys.argv[0]))
    folder = f"{env.home}/.local/bin"
    missing = [
        name for name in _COMMANDS if not env.program(name) and not os.path.lexists(f"{folder}/{name}")
    ]
    names = [name for name in missing if os.path.isfile(f"{scripts}/{name}")]
    if names and _agrees(f"Link {', '.join(names)} into ~/.local/bin?"):
        os.makedirs(folder, exist_ok=True)
        for name in names:
            os.symlink(f"{scripts}/{name}", f"{folder}/{name}")


def _send_test_alert(env: Environment) -> None:
    """Send it, unless this is a machine with no desktop, such as a host."""
    if env.program("omarchy-notification-send") or env.program("notify-send"):
        print("Sending a test alert. `hermes-harness test` repeats it.", flush=True)
        rehearsal.print_steps(Environment(env.variables), is_setup=True)
