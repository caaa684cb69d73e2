"""Reads the Hermes root. Gives the live profiles, and the one that Hermes itself would choose."""

import os
import re

from .. import safe_io
from ..base.environment import Environment
from ..base.errors import SourceError, UsageError
from ..base.survey import Source, Survey, how_many
from ..base.vocabulary import DEFAULT

_REMEDY = "Check the profiles with `hermes profile list`."
NAMES = Source[list[str]]("profiles", remedy=_REMEDY, describe=how_many)
STICKY = Source[str]("profiles", remedy=_REMEDY, describe=str)
MAX_PROFILES = 32

_NAME = r"[a-z0-9][a-z0-9_-]{0,63}"
_MARKERS = ("config.yaml", ".env", "SOUL.md", "profile.yaml", "auth.json", "state.db")


def root(env: Environment) -> str:
    home = env.folder("HERMES_HOME", ".hermes")
    return os.path.dirname(os.path.dirname(home)) if _named_by_variable(env) else home


def gather(survey: Survey, wanted: str | None) -> tuple[dict[str, str], str]:
    """Each profile's home by name, the default one first, and the selected name."""
    top = root(survey.env)
    names = survey.read(NAMES, _read_names, f"{top}/profiles").value or []
    if wanted is not None and not _exists(top, wanted):
        raise UsageError(f"no profile is named {wanted!r}; there are: {', '.join([DEFAULT, *names])}")
    selected = (
        wanted
        or _named_by_variable(survey.env)
        or survey.read(STICKY, _read_sticky, f"{top}/active_profile").value
        or DEFAULT
    )
    homes = {name: f"{top}/profiles/{name}" for name in sorted({*names, selected} - {DEFAULT})}
    return {DEFAULT: top} | homes, selected


def is_paused(*homes: str) -> bool:
    return any(os.path.lexists(f"{home}/ESTOP") for home in homes)


def _named_by_variable(env: Environment) -> str | None:
    parent, name = os.path.split(env.folder("HERMES_HOME", ".hermes"))
    return name if os.path.basename(parent) == "profiles" and re.fullmatch(_NAME, name) else None


def _exists(top: str, name: str) -> bool:
    return name == DEFAULT or (
        re.fullmatch(_NAME, name) is not None
        and os.path.isdir(f"{top}/profiles/{name}")
        and not os.path.lexists(f"{top}/profiles/.deleted/{name}")
    )


def _read_names(_env: Environment, folder: str) -> list[str] | None:
    names = [
        name
        for name in safe_io.list_folder(folder)
        if name != DEFAULT
        and _exists(os.path.dirname(folder), name)
        and any(os.path.lexists(f"{folder}/{name}/{marker}") for marker in _MARKERS)
    ]
    if len(names) > MAX_PROFILES:
        message = f"{folder} holds more than the limit of {MAX_PROFILES} profiles"
        raise SourceError(message, hint="Reach the others with --profile.", salvaged=names[:MAX_PROFILES])
    return names or None


def _read_sticky(_env: Environment, path: str) -> str | None:
    name = (safe_io.read_text(path, safe_io.KIB) or "").strip().lower()
    if name and not _exists(os.path.dirname(path), name):
        hint = "Choose one with `hermes -p default profile use NAME`."
        raise SourceError(f"{path} names a profile that does not exist", hint=hint)
    return name or None
