"""Each source, where it was looked for and what was found: counts and states, never the user's words."""

import platform
import sqlite3
from typing import Any

from .. import __version__, values
from ..probes.config import Config
from ..probes.cron import Ticker
from ..probes.gateway import PidFile, StateFile
from ..probes.ledger import Ledger
from ..probes.nodes import Nodes
from ..probes.update import Check
from ..record import Record
from ..status import Status
from ..survey import Reading, Survey

_COMPANION = {
    "absent": "not installed, so approvals and questions are not seen; run `hermes-companion install`",
    "installed": "installed but not enabled; run `hermes -p {name} plugins enable hermes-harness`",
    "enabled": "enabled; `hermes-companion status` says whether it is up to date",
}


def render(status: Status, survey: Survey) -> str:
    lines = [
        f"Hermes Harness {__version__}, Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}",
        f"State: {status.harness.state}. Selected profile: {status.harness.profile}.",
        "",
    ]
    for reading in sorted(survey.readings, key=lambda reading: reading.source.name):
        place = values.text(survey.env.shorten(reading.place)) or "PATH"
        problem = reading.problem
        mark = "PROBLEM" if problem else "absent" if reading.value is None else "ok"
        found = "" if problem else _found(reading, status)
        lines.append(f"{mark:8}{reading.source.name:10} {place}{f': {found}' if found else ''}")
        lines += [f"{'':19}{problem.message}", f"{'':19}{problem.hint}"] if problem else []
    lines.append("")
    for profile in status.harness.profiles:
        lines.append(
            f"Companion in {profile.name}: {_COMPANION[profile.companion].format(name=profile.name)}"
        )
    return "\n".join(lines)


def _found(reading: Reading[Any], status: Status) -> str:
    if not reading.place:
        return _not_run(reading.source.name, status)
    if reading.source.name == "systemctl":
        return ", ".join(f"{profile} {unit.state}" for profile, unit in (reading.value or {}).items())
    return _summary(reading.value)


def _not_run(source: str, status: Status) -> str:
    if source == "nodes":
        return "skipped" if status.hermes_node_available else "no hermes-node, which is optional"
    if status.installed:
        return "no systemctl, so the unit's state is unknown"
    return (
        "no hermes; install Hermes Agent, or put it on PATH"
        if source == "version"
        else "not asked without Hermes"
    )


def _summary(value: object) -> str:
    match value:
        case Record():
            return f"{len(value.fields)} fields"
        case Config():
            return "a model is set" if value.model else "no model is set; run `hermes model`"
        case PidFile() | StateFile():
            return f"pid {value.pid} {'is' if value.alive else 'is not'} a running gateway"
        case Ledger():
            return f"{len(value.conversations)} listed, {len(value.leases)} turn leases"
        case Nodes():
            return f"{value.online} of {value.total} online"
        case Ticker():
            return f"last tick {value.silent_seconds:.0f} s ago"
        case Check():
            return {True: "behind", False: "up to date", None: "Hermes could not tell"}[value.behind]
        case list() | dict():
            return f"{len(value)} found"
    return value if isinstance(value, str) else ""
