"""What shows why a job or a gateway failed: the run's output, the log, or the unit's journal."""

import os

from ... import safe_io
from ...base.environment import Environment
from ...base.errors import ActError
from ...base.vocabulary import DEFAULT
from ...probes import profiles, units
from ...rules.alerts.items import Item

_LOGS = ("gateway.log", "errors.log")


def command(env: Environment, item: Item) -> list[str] | None:
    """None for an item that has no evidence to show."""
    if item.kind not in ("gateway", "platform", "cron") or item.cause in ("no-gateway", "never"):
        return None
    home = profiles.folder(env, item.profile)
    # A gateway that cannot even load has written no log of its own.
    if item.cause in ("crash-loop", "unit-failed") and (unit := _unit(env, item.profile)):
        return ["env", "SYSTEMD_LESS=RSMK", "journalctl", "--user", f"--unit={unit}", "--pager-end"]
    # A profile that is served by multiplexing has its log in the root.
    logs = [f"{folder}/logs/{name}" for name in _LOGS for folder in (home, profiles.root(env))]
    # The reason for an undelivered result is in the log, not in the result.
    outputs = _outputs(home, item.job_id) if item.job_id and item.cause == "failed" else []
    path = next((path for path in [*outputs, *logs] if os.path.isfile(path)), None)
    if path is None:
        raise ActError(f"Hermes has kept no log of this; see `hermes -p {item.profile} doctor`")
    if not env.program("less"):
        raise ActError(f"there is no `less` to show it with; read {env.shorten(path)}")
    return ["less", "-+F", "+G", "--", path]  # with -F, a short file would close the terminal


def _outputs(home: str, job_id: str) -> list[str]:
    """The newest first. Their names are times."""
    folder = f"{home}/cron/output/{job_id}"
    names = [] if "/" in job_id or job_id == ".." else safe_io.list_folder(folder)
    return [f"{folder}/{name}" for name in reversed(names) if name.endswith(".md")]


def _unit(env: Environment, profile: str) -> str | None:
    homes = {name: profiles.folder(env, name) for name in (DEFAULT, profile)}
    unit = units.unit_name(env, profile, homes)
    is_there = os.path.exists(f"{units.folder(env)}/{unit}")
    return unit if is_there and env.program("journalctl") else None
