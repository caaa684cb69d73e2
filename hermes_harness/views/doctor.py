"""Renders `--doctor`: each source, where it was looked for, and what was found there.

Each source supplies its own wording.
"""

import platform
import sqlite3
from typing import Any, get_args

from .. import __version__, hooks
from ..alerts import ledger
from ..alerts.alert import Outcome
from ..alerts.receivers import sound
from ..base import values
from ..base.environment import Environment
from ..base.survey import Problem, Reading, Survey
from ..probes.plugin import PRESENCE_WORDS
from ..rules.status_object import Harness, Profile, Status
from . import words

_INDENT = " " * 19


def render(status: Status, survey: Survey) -> str:
    last_runs = ledger.STORE.read(Survey(survey.env)).outcomes
    lines = [
        f"Hermes Harness {__version__}, Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}",
        f"State: {status.harness.state}. Selected profile: {status.harness.profile}.",
        "",
    ]
    for reading in sorted(survey.finished(), key=lambda reading: reading.source.name):
        lines += _reading_lines(reading, survey.env, private=status.harness.private)
    lines.append("")
    for profile in status.harness.profiles:
        lines.append(f"Companion in {profile.name}: {_companion_state(status.harness, profile)}")
    if (coverage := status.harness.coverage) and coverage.open:
        remedy = "" if coverage.is_complete() else ". Restart the others once the companion is enabled."
        lines.append(f"Watched: {coverage.watched} of {coverage.open} running Hermes processes{remedy}")
    lines += _callback_lines(survey.env, last_runs)
    for host in status.harness.hosts:
        remedy = "" if host.fresh else ". If it is on, see whether its pipe runs and has --repeat."
        lines.append(words.host(host) + remedy)
        for problem in host.problems:
            lines += _problem_lines(
                f"{problem.source:10} on {host.name}", problem, private=status.harness.private
            )
    return "\n".join(lines)


def _callback_lines(env: Environment, last_runs: dict[str, Outcome]) -> list[str]:
    """Return a line for the sound and for each hook, with its last failure."""
    names = ", ".join(sound.players(env))
    states = {"sound": ("Sound", f"played with {names}" if names else f"none can play, as {sound.NO_PLAYER}")}
    for name in get_args(hooks.Name):
        state = "set up" if hooks.is_executable(env, name) else "not executable; run `chmod +x` on it"
        states[name] = (f"Hook {name}", state if hooks.exists(env, name) else "none")
    lines = []
    for name, (label, state) in states.items():
        last = last_runs.get(name)
        if last and last.failed_at:
            since = "" if last.has_failed() else " It has worked since."
            failed_at = words.when(values.iso(values.epoch(last.failed_at)))
            state += f". Last failure, {failed_at}: {values.text(last.failure)}.{since}"
        lines.append(f"{label}: {state}")
    return lines


def _companion_state(harness: Harness, profile: Profile) -> str:
    unread = {problem.profile for problem in harness.problems if problem.source == "config"}
    if profile.companion == "installed" and unread & {None, profile.name}:
        return "installed; without its config, it cannot be told whether it is enabled"
    return PRESENCE_WORDS[profile.companion]


def _reading_lines(reading: Reading[Any], env: Environment, *, private: bool) -> list[str]:
    """Return the lines for one source. With `private`, they leave out its folder."""
    place = reading.place.rpartition("/")[2] if private else env.shorten(reading.place)
    where = f"{reading.source.name:10} {values.text(place)}"
    if reading.problem:
        return _problem_lines(where, reading.problem, private=private)
    mark = "absent" if reading.value is None else "ok"
    found = reading.describe()
    return [f"{mark:8}{where}: {found}" if found else f"{mark:8}{where}"]


def _problem_lines(where: str, problem: Problem, *, private: bool) -> list[str]:
    notes = [problem.hint] if private else [problem.message, problem.hint]  # the message names the folder
    return [f"PROBLEM {where}", *(_INDENT + note for note in notes)]
