"""Opens a terminal on a command, a job's output or a log. Every word of a command stays one argument."""

import os
from contextlib import suppress
from itertools import dropwhile

from .. import safe_io
from ..alerts import ledger, raising
from ..alerts.alert import Alert
from ..base.environment import Environment
from ..base.errors import ActError, SourceError
from ..base.survey import Survey
from ..base.vocabulary import DEFAULT
from ..probes import process, profiles, units
from ..probes.cron import outputs
from ..rules.status_object import Item, News
from ..status import for_an_act
from . import windows
from .locations import Location

HERMES = "org.omarchy.hermes"
OTHER = windows.TERMINAL

_LOGS = ("gateway.log", "errors.log")


def open_on(env: Environment, command: list[str], *, app_id: str = OTHER, folder: str | None = None) -> None:
    """Open a terminal on the command. For any but Hermes itself, go to one that already shows the same."""
    if app_id != HERMES:
        for pager in _running(env, command):
            if not _is_outdated(env, pager) and Location(env, pager.pid).reach():
                return
    windows.open_terminal(env, env.carrying(command, folder), app_id)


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


def _running(env: Environment, command: list[str]) -> list[process.Process]:
    """Return the processes that run the command in a terminal, for our Hermes home, the latest first."""
    arguments = list(dropwhile(lambda word: word == "env" or "=" in word, command))
    found = [
        each
        for each in process.everyone()
        if each.tty and each.arguments() == arguments
        if each.variables("HERMES_HOME").get("HERMES_HOME", "") == env.variables.get("HERMES_HOME", "")
    ]
    return sorted(found, key=lambda each: each.start_ticks, reverse=True)


def _is_outdated(env: Environment, pager: process.Process) -> bool:
    """Return whether something has happened that the pager may not show, since it reads only once.

    A log grows all the time, so growth alone does not count. There must also be a later alert.
    """
    opened_at = pager.started_at(env)
    if pager.name == "less" and (safe_io.modified_at(pager.arguments()[-1]) or env.now) < opened_at:
        return False
    # The notifier knows when it first saw each alert. Without one, Hermes's own times have to do.
    stored = ledger.STORE.read(Survey(env)).alerts
    present = raising.of_status(for_an_act(env).harness)
    moments = [alert.since for alert in stored if _may_be_paged(alert)]
    moments += [alert.at for alert in present if _may_be_paged(alert) and alert.at]
    return any(moment > opened_at for moment in moments)


def _may_be_paged(alert: Alert) -> bool:
    """Return whether it may add to what a pager here shows. A job's result has a file of its own."""
    is_elsewhere = alert.subject.host is not None or alert.row().destination == "session"
    return not is_elsewhere and alert.kind != "setup" and alert.cause not in ("job-result", "over")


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
