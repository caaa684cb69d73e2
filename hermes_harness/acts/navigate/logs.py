"""Builds the command that shows why a job or a gateway failed: its output, its log or its journal."""

import os

from ... import safe_io
from ...base.environment import Environment
from ...base.errors import ActError
from ...base.vocabulary import DEFAULT
from ...probes import profiles, units
from ...rules.alerts.causes import Destination
from ...rules.alerts.items import Item

_LOGS = ("gateway.log", "errors.log")


def command(env: Environment, item: Item, destination: Destination) -> list[str]:
    """Return the command that shows the destination, or else the gateway's log. Raises ActError."""
    home = profiles.folder(env, item.profile)
    if destination == "unit-journal" and (unit := _unit(env, item.profile)):
        return ["env", "SYSTEMD_LESS=RSMK", "journalctl", "--user", f"--unit={unit}", "--pager-end"]
    # A profile that is served by multiplexing has its log in the root.
    logs = [f"{folder}/logs/{name}" for name in _LOGS for folder in (home, profiles.root(env))]
    outputs = _outputs(home, item.job_id) if destination == "job-output" and item.job_id else []
    path = next((path for path in [*outputs, *logs] if os.path.isfile(path)), None)
    if path is None:
        raise ActError(f"Hermes has kept no log of this; see `hermes -p {item.profile} doctor`")
    if not env.program("less"):
        raise ActError(f"there is no `less` to show it with; read {env.shorten(path)}")
    return ["less", "-+F", "+G", "--", path]  # with -F, a short file would close the terminal


def _outputs(home: str, job_id: str) -> list[str]:
    """Return the paths of a job's outputs, the newest first. Their names are times."""
    folder = f"{home}/cron/output/{job_id}"
    names = [] if "/" in job_id or job_id == ".." else safe_io.list_folder(folder)
    return [f"{folder}/{name}" for name in reversed(names) if name.endswith(".md")]


def _unit(env: Environment, profile: str) -> str | None:
    homes = {name: profiles.folder(env, name) for name in (DEFAULT, profile)}
    unit = units.unit_name(env, profile, homes)
    is_there = os.path.exists(f"{units.folder(env)}/{unit}")
    return unit if is_there and env.program("journalctl") else None
