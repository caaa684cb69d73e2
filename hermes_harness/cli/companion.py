"""Implements `hermes-companion`, which installs the companion in Hermes's profiles or removes it.

It never edits config.yaml.
"""

import itertools
import os
import shlex
import shutil
import sys
from argparse import Namespace
from collections.abc import Sequence

from .. import cache, own_files, safe_io
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.survey import Survey
from ..base.vocabulary import DEFAULT, PLUGIN
from ..probes import companion, config, install, plugin, profiles
from ..status import Options, gather, judge
from . import rehearsal
from .command import Parser, run

ENABLE_SECONDS = 300

_COMMANDS = ("hermes-status", "hermes-harness", "hermes-companion", "hermes-safe-io")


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
        help="with install: have Hermes enable it, link the commands and send a test alert, after asking",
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
    if args.enable:
        _enable(survey, chosen, confirmed=args.yes)
    for name, home in chosen.items():
        outcome = _remove(survey, home, homes) if args.action == "remove" else _describe(survey, name, home)
        print(f"{name}: {outcome}")
    if args.enable and any(_is_enabled(survey, home) for home in chosen.values()):
        _finish(Environment(), is_interactive=not args.yes)


def _finish(env: Environment, *, is_interactive: bool) -> None:
    if is_interactive:
        _offer_links(env)
    _name_restarts(env)
    if is_interactive:
        _send_test_alert(env)


def _homes(survey: Survey, wanted: str | None) -> dict[str, str]:
    found = profiles.gather(survey, wanted, limit=None)
    for name in found.stalled:
        print(f"hermes-companion: the folder of {name} does not answer, and is left out", file=sys.stderr)
    if wanted in found.stalled:
        raise SourceError("check the disk or mount that it lies on")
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


def _remove(survey: Survey, home: str, homes: dict[str, str]) -> str:
    was_there = os.path.lexists(plugin.folder(home))
    _delete(plugin.folder(home))
    if not any(os.path.lexists(plugin.folder(other)) for other in homes.values()):
        _delete(companion.state_folder(homes[DEFAULT]))
    outcome = "removed" if was_there else "not installed"
    if _is_enabled(survey, home):
        return f"{outcome}. Its name is still under `plugins` in config.yaml, where you may delete it."
    return outcome


def _delete(folder: str) -> None:
    if os.path.islink(folder):
        os.unlink(folder)
    elif os.path.exists(folder):
        shutil.rmtree(folder)


def _enable(survey: Survey, homes: dict[str, str], *, confirmed: bool) -> None:
    """Enable the companion with Hermes's own command, after asking the user unless `confirmed`.

    That way Hermes edits config.yaml, and we never do.
    """
    env = survey.env
    names = [name for name, home in homes.items() if not _is_enabled(survey, home)]
    if not names:
        return
    hermes = install.locate(env, profiles.root(env))
    if hermes is None:
        raise SourceError("there is no Hermes on PATH to enable it with")
    print(f"To enable it, Hermes will rewrite config.yaml without its comments, in: {', '.join(names)}.")
    print("A copy of the file is left beside it first.")
    if not confirmed and not _agrees("Go ahead?"):
        return
    failed = []
    for name in names:
        if copy := _keep_copy(f"{homes[name]}/config.yaml"):
            print(f"The copy for {name} is {env.shorten(copy)}")
        print(f"Enabling it in {name}...", flush=True)
        command = [hermes.launcher, "-p", name, "plugins", "enable", PLUGIN, "--no-allow-tool-override"]
        status, output = safe_io.run(env, command, ENABLE_SECONDS, safe_io.MIB, stderr=True)
        if status or not _is_enabled(survey, homes[name]):
            print(output.decode(errors="replace"), end="")
            failed.append(name)
    if failed:
        raise SourceError(f"Hermes did not enable it in {', '.join(failed)}; see `hermes-companion status`")


def _keep_copy(path: str) -> str | None:
    """Copy the file, with its mode, to a name beside it that no other content has. Return that name."""
    content = safe_io.read_bytes(path, config.LIMIT)
    if content is None:
        return None
    names = (f"{path}.before-{PLUGIN}{f'-{number}' if number > 1 else ''}" for number in itertools.count(1))
    copy = next(name for name in names if safe_io.read_bytes(name, config.LIMIT) in (None, content))
    own_files.write_bytes(copy, content)
    shutil.copymode(path, copy)
    return copy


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
    command = f"hermes -p {name} plugins enable {PLUGIN}"
    return f"installed, {state}. Run this, answer no if asked about tools, and restart Hermes:\n  {command}"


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


def _name_restarts(env: Environment) -> None:
    facts = gather(Survey(env), Options(skip_nodes=True, sums=False))
    for each in judge(env, facts, None).processes:
        if each.is_gateway and each.needs_restart():
            print(f"Restart the gateway (pid {each.pid}), to load the companion: hermes gateway restart")
        elif each.needs_restart():
            print(f"Restart the Hermes with pid {each.pid}, to load the companion: /exit, then hermes -c")


def _send_test_alert(env: Environment) -> None:
    """Send it, unless this is a machine with no desktop, such as a host."""
    if env.program("omarchy-notification-send") or env.program("notify-send"):
        print("Sending a test alert. `hermes-harness test` repeats it.", flush=True)
        rehearsal.print_steps(Environment(env.variables))
