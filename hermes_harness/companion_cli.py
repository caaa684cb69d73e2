"""hermes-companion: puts the companion into Hermes's profiles, or takes it out. Never edits config.yaml."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Sequence

from . import safe_io
from .base.arguments import Parser
from .base.environment import Environment
from .base.errors import SourceError, UsageError
from .base.survey import Survey
from .base.vocabulary import DEFAULT, PLUGIN
from .probes import companion, config, profiles

_ORIGINAL = os.path.join(os.path.dirname(__file__), "companion")


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(
        prog="hermes-companion", description="The Hermes plugin that reports approvals and questions."
    )
    parser.add_version()
    parser.add_argument("action", choices=["install", "remove", "status"])
    parser.add_argument("-p", "--profile", metavar="NAME", help="act on this profile alone (default: all)")
    args = parser.parse_args(argv)
    survey = Survey(Environment())
    try:
        homes = _homes(survey, args.profile)
        chosen = {args.profile: homes[args.profile]} if args.profile else homes
        if args.action == "install":
            _install(homes[DEFAULT], chosen)
        for name, home in chosen.items():
            outcome = _remove(home, homes) if args.action == "remove" else _describe(survey, name, home)
            print(f"{name}: {outcome}")
    except UsageError as error:
        parser.error(str(error))
    except (OSError, SourceError) as error:
        print(f"hermes-companion: {error}", file=sys.stderr)
        return 1
    return 0


def _homes(survey: Survey, wanted: str | None) -> dict[str, str]:
    found = profiles.gather(survey, wanted, limit=None)
    for name in found.stalled:
        print(f"hermes-companion: the folder of {name} does not answer, and is left out", file=sys.stderr)
    if wanted in found.stalled:
        raise SourceError("check the disk or mount that it lies on")
    return {name: home for name, home in found.folders.items() if name not in found.stalled}


def _install(root: str, homes: dict[str, str]) -> None:
    if not os.path.isdir(root):
        raise SourceError(f"{root} does not exist; run Hermes once, or set HERMES_HOME")
    folder = companion.state_folder(root)
    if os.path.islink(folder):
        raise SourceError(f"{folder} is a symlink; run `hermes-companion remove` first")
    os.makedirs(folder, 0o700, exist_ok=True)
    os.chmod(folder, 0o700)
    for name in (companion.BELL, companion.STAMP):
        if not os.path.isfile(f"{folder}/{name}"):
            safe_io.write_bytes(f"{folder}/{name}", b"")
    for profile, home in homes.items():
        for name, content in _outdated_files(root, profile, home).items():
            safe_io.write_bytes(f"{companion.plugin_folder(home)}/{name}", content)


def _remove(home: str, homes: dict[str, str]) -> str:
    was_there = os.path.lexists(companion.plugin_folder(home))
    _delete(companion.plugin_folder(home))
    if not any(os.path.lexists(companion.plugin_folder(other)) for other in homes.values()):
        _delete(companion.state_folder(homes[DEFAULT]))
    return "removed" if was_there else "not installed"


def _delete(folder: str) -> None:
    if os.path.islink(folder):
        os.unlink(folder)
    elif os.path.exists(folder):
        shutil.rmtree(folder)


def _outdated_files(root: str, profile: str, home: str) -> dict[str, bytes]:
    """The files that the profile lacks or has in another version, with the content they should have."""
    names = [name for name in safe_io.list_folder(_ORIGINAL) if name.endswith((".py", ".yaml"))]
    wanted = {name: safe_io.read_bytes(f"{_ORIGINAL}/{name}", safe_io.MIB) or b"" for name in names}
    if profile != DEFAULT and os.path.realpath(home) != f"{os.path.realpath(root)}/profiles/{profile}":
        # Hermes may reach a profile that is a symlink by its real path, which says nothing of the root.
        note = {"version": 1, "profile": profile, "folder": companion.state_folder(root)}
        wanted["profile.json"] = json.dumps(note).encode()
    folder = companion.plugin_folder(home)
    return {
        name: data
        for name, data in wanted.items()
        if safe_io.read_bytes(f"{folder}/{name}", safe_io.MIB) != data
    }


def _describe(survey: Survey, name: str, home: str) -> str:
    reading = config.gather(survey, home)
    enabled = bool(reading.value and reading.value.companion_enabled)
    install = f"Run: {shlex.quote(sys.argv[0])} install"
    if companion.presence(home, enabled) == "absent":
        return f"not installed. {install}"
    root = profiles.root(survey.env)
    if _outdated_files(root, name, home) or not os.path.isdir(companion.state_folder(root)):
        return f"installed, but outdated or incomplete. {install}"
    if enabled:
        return "installed and enabled. A Hermes that was started before must be restarted to load it."
    state = f"perhaps not enabled ({reading.problem.message})" if reading.problem else "not enabled"
    command = f"hermes -p {name} plugins enable {PLUGIN}"
    return f"installed, {state}. Run this, answer no if asked about tools, and restart Hermes:\n  {command}"
