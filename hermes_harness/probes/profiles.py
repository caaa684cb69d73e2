"""Finds the profiles in the Hermes root, and the one that Hermes has selected."""

import os
import re
from typing import NamedTuple

from .. import safe_io
from ..base import values
from ..base.environment import Environment
from ..base.errors import SourceError, UsageError
from ..base.survey import Source, Survey, how_many
from ..base.vocabulary import DEFAULT

MAX_PROFILES = 200

_NAME = r"[a-z0-9][a-z0-9_-]{0,63}"
_MARKERS = ("config.yaml", ".env", "SOUL.md", "profile.yaml", "auth.json", "state.db")


class Profiles(NamedTuple):
    folders: dict[str, str]  # each profile's home by its name, the default profile first
    selected: str
    stalled: set[str]  # the profiles whose folder could not be read, or not in time
    is_complete: bool  # the list of profiles was read in full


_REMEDY = "Check the profiles with `hermes profile list`."
NAMES = Source[list[str]]("profiles", remedy=_REMEDY, describe=how_many)
STICKY = Source[str]("profiles", remedy=_REMEDY, describe=str)
# A profile's folder has a time limit: on a stalled mount, even a check that a file exists never returns.
FOLDER = Source[bool](
    "profiles", remedy=_REMEDY, describe=lambda used: "a profile" if used else "not in use", seconds=2
)


def root(env: Environment) -> str:
    home = env.folder("HERMES_HOME", ".hermes")
    return os.path.dirname(os.path.dirname(home)) if _named_by_variable(env) else home


def root_digest(env: Environment) -> str:
    """Return the name under which what belongs to this Hermes root is stored."""
    return values.digest(os.path.realpath(root(env)))


def is_barred(path: str) -> bool:
    """Return whether it is a folder that may not be entered, and so would pass for empty."""
    return os.path.isdir(path) and not os.access(path, os.X_OK)


def folder(env: Environment, name: str) -> str:
    return root(env) if name == DEFAULT else f"{root(env)}/profiles/{name}"


def gather(survey: Survey, wanted: str | None, limit: int | None = MAX_PROFILES) -> Profiles:
    """Return the profiles. `wanted` selects one; raises UsageError if it does not exist."""
    top = root(survey.env)
    listing = survey.read(NAMES, _read_names, f"{top}/profiles", limit)
    listed = listing.value or []
    readings = {name: survey.of(name).start(FOLDER, _is_in_use, f"{top}/profiles/{name}") for name in listed}
    stalled = {name for name, reading in readings.items() if reading.problem}
    names = [name for name, reading in readings.items() if reading.value or name in stalled]
    if wanted is not None and not _exists(top, wanted, names):
        raise UsageError(f"no profile is named {wanted!r}; there are: {', '.join([DEFAULT, *names])}")
    selected = (
        wanted
        or _named_by_variable(survey.env)
        or survey.read(STICKY, _read_sticky, f"{top}/active_profile", names).value
        or DEFAULT
    )
    others = {name: f"{top}/profiles/{name}" for name in sorted({*names, selected} - {DEFAULT})}
    return Profiles(
        folders={DEFAULT: top} | others, selected=selected, stalled=stalled, is_complete=not listing.problem
    )


def is_paused(*homes: str) -> bool:
    return any(os.path.lexists(f"{home}/ESTOP") for home in homes)


def _named_by_variable(env: Environment) -> str | None:
    """Return the name of the profile that HERMES_HOME points at, or None if it points at a root."""
    parent, name = os.path.split(env.folder("HERMES_HOME", ".hermes"))
    return name if os.path.basename(parent) == "profiles" and re.fullmatch(_NAME, name) else None


def _exists(top: str, name: str, known: list[str]) -> bool:
    if name == DEFAULT or name in known:
        return True
    return _is_valid(f"{top}/profiles", name) and os.path.isdir(f"{top}/profiles/{name}")


def _is_valid(folder: str, name: str) -> bool:
    return re.fullmatch(_NAME, name) is not None and not os.path.lexists(f"{folder}/.deleted/{name}")


def _is_in_use(_env: Environment, home: str) -> bool:
    if any(os.path.lexists(f"{home}/{marker}") for marker in _MARKERS):
        return True
    if is_barred(home):
        raise SourceError(f"{home} cannot be entered", hint="Check its permissions.")
    return False


def _read_names(_env: Environment, folder: str, limit: int | None) -> list[str] | None:
    names = [name for name in safe_io.list_folder(folder) if name != DEFAULT and _is_valid(folder, name)]
    if limit and len(names) > limit:
        message = f"{folder} holds more than the limit of {limit} profiles"
        raise SourceError(message, hint="Reach the others with --profile.", salvaged=names[:limit])
    return names or None


def _read_sticky(_env: Environment, path: str, known: list[str]) -> str | None:
    """Return the name in `active_profile`, which `hermes profile use` writes."""
    name = (safe_io.read_text(path, safe_io.KIB) or "").strip().lower()
    if name and not _exists(os.path.dirname(path), name, known):
        hint = "Choose one with `hermes -p default profile use NAME`."
        raise SourceError(f"{path} names a profile that does not exist", hint=hint)
    return name or None
