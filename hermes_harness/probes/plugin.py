"""Compares the companion's files in a profile with those that this release ships."""

import json
import os
from functools import cache

from .. import safe_io
from ..base.environment import Environment
from ..base.survey import Source, Survey
from ..base.vocabulary import DEFAULT, PLUGIN, Presence
from . import companion

PRESENCE_WORDS: dict[Presence, str] = {
    "absent": "not installed, so approvals are not seen; run `hermes-companion install --enable`",
    "installed": "installed but not enabled; run `hermes-companion install --enable`",
    "enabled": "enabled",
}
SOURCE = Source[dict[str, bytes]](
    "plugin",
    remedy="Run `hermes-companion remove`, then `hermes-companion install`.",
    describe=lambda files: "outdated; run `hermes-companion install`" if files else "up to date",
)

_SHIPPED_FOLDER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "companion")


def folder(home: str) -> str:
    return f"{home}/plugins/{PLUGIN}"


def presence(home: str, enabled: bool) -> Presence:
    if not os.path.exists(f"{folder(home)}/__init__.py"):
        return "absent"
    return "enabled" if enabled else "installed"


def gather_outdated(survey: Survey, root: str, profile: str, home: str) -> bool:
    differing = survey.read(SOURCE, read_differing, folder(home), root, profile).value
    return bool(differing) or not os.path.isdir(companion.state_folder(root))


def read_differing(_env: Environment, plugin_folder: str, root: str, profile: str) -> dict[str, bytes]:
    """Return the files that the profile lacks or has in another version, with their correct content."""
    wanted = dict(_shipped_files())
    if profile != DEFAULT and _is_linked_elsewhere(root, profile):
        # Hermes may reach a profile that is a symlink by its real path, which says nothing of the root.
        note = {"version": 1, "profile": profile, "folder": companion.state_folder(root)}
        wanted["profile.json"] = json.dumps(note).encode()
    return {
        name: data
        for name, data in wanted.items()
        if safe_io.read_bytes(f"{plugin_folder}/{name}", safe_io.MIB) != data
    }


def _is_linked_elsewhere(root: str, profile: str) -> bool:
    return os.path.realpath(f"{root}/profiles/{profile}") != f"{os.path.realpath(root)}/profiles/{profile}"


@cache
def _shipped_files() -> dict[str, bytes]:
    names = [name for name in safe_io.list_folder(_SHIPPED_FOLDER) if name.endswith((".py", ".yaml"))]
    return {name: safe_io.read_bytes(f"{_SHIPPED_FOLDER}/{name}", safe_io.MIB) or b"" for name in names}
