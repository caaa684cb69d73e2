"""Opens a terminal on a command, a job's output or a log. Every word of a command stays one argument."""

import os
from contextlib import suppress

from .. import safe_io
from ..base.environment import Environment
from ..base.errors import ActError, SourceError
from ..base.vocabulary import DEFAULT
from ..probes import profiles, units
from ..probes.cron import outputs
from ..rules.status_object import Item, News

HERMES = "org.omarchy.hermes"
OTHER = "org.omarchy.terminal"

_LOGS = ("gateway.log", "errors.log")


def open_on(env: Environment, command: list[str], *, app_id: str = OTHER, folder: str | None = None) -> None:
    if launcher := env.program("omarchy-launch-tui"):
        start = [launcher, f"--app-id={app_id}"]
    elif launcher := env.program("xdg-terminal-exec"):
        start = [launcher]
    else:
        raise ActError("there is nothing to open a terminal with; install xdg-terminal-exec")
    safe_io.launch(env, [*start, *env.carrying(command, folder)])


def log_command(env: Environment, item: Item | News, destination: str) -> list[str]:
    """Return the command that shows the destination, or else the gateway's log. Raises ActError."""
    home = profiles.folder(env, item.profile)
    if destination == "unit-journal" and (unit := _unit(env, item.profile)):
        return ["env", "SYSTEMD_LESS=RSMK", "journalctl", "--user", f"--unit={unit}", "--pager-end"]
    written = outputs.paths(home, item.job_id) if destination == "job-output" and item.job_id else []
    if isinstance(item, News) and item.cause == "job-result":  # later runs may have failed, or been silent
        written.sort(key=lambda path: abs((safe_io.modified_at(path) or 0) - item.time()))
    if written:
        return _at_the_response(env, written[0])
    # A profile that is served by multiplexing has its log in the root.
    logs = [f"{folder}/logs/{name}" for name in _LOGS for folder in (home, profiles.root(env))]
    path = next((path for path in logs if os.path.isfile(path)), None)
    if path is None:
        raise ActError(f"Hermes has kept no log of this; see `hermes -p {item.profile} doctor`")
    return _less(env, path, "+G")


def last_output(env: Environment, profile: str, job_id: str) -> list[str]:
    written = outputs.paths(profiles.folder(env, profile), job_id)
    if not written:
        raise ActError(f"this job has no output yet; `hermes -p {profile} cron list` shows when it runs")
    return _at_the_response(env, written[0])


def paged(env: Environment, command: list[str]) -> list[str]:
    """Return a command that shows what another prints, and keeps the terminal open."""
    if not env.program("less"):
        raise ActError(f"there is no `less` to show it with; run `{' '.join(command)}`")
    return ["sh", "-c", '"$@" 2>&1 | less -+F -R', "sh", *command]


def _at_the_response(env: Environment, path: str) -> list[str]:
    line = None
    with suppress(SourceError):
        line = outputs.response_line(path)
    return _less(env, path, f"+{line}g" if line else "+G")


def _less(env: Environment, path: str, position: str) -> list[str]:
    if not env.program("less"):
        raise ActError(f"there is no `less` to show it with; read {env.shorten(path)}")
    return ["less", "-+F", position, "--", path]  # with -F, a short file would close the terminal


def _unit(env: Environment, profile: str) -> str | None:
    homes = {name: profiles.folder(env, name) for name in (DEFAULT, profile)}
    unit = units.unit_name(env, profile, homes)
    is_there = os.path.exists(f"{units.folder(env)}/{unit}")
    return unit if is_there and env.program("journalctl") else None
