"""Each source, where it was looked for and what was found, in the source's own words."""

import platform
import sqlite3
from typing import Any

from .. import __version__
from ..base import values
from ..base.survey import Reading, Survey
from ..probes.companion import PRESENCE_WORDS
from ..rules.report import Status

_INDENT = " " * 19


def render(status: Status, survey: Survey) -> str:
    lines = [
        f"Hermes Harness {__version__}, Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}",
        f"State: {status.harness.state}. Selected profile: {status.harness.profile}.",
        "",
    ]
    for reading in sorted(survey.readings, key=lambda reading: reading.source.name):
        lines += _lines(reading, values.text(survey.env.shorten(reading.place)))
    lines.append("")
    for profile in status.harness.profiles:
        lines.append(
            f"Companion in {profile.name}: {PRESENCE_WORDS[profile.companion].format(name=profile.name)}"
        )
    return "\n".join(lines)


def _lines(reading: Reading[Any], place: str) -> list[str]:
    where = f"{reading.source.name:10} {place}"
    if problem := reading.problem:
        return [f"PROBLEM {where}", _INDENT + problem.message, _INDENT + problem.hint]
    mark = "absent" if reading.value is None else "ok"
    found = reading.describe()
    return [f"{mark:8}{where}: {found}" if found else f"{mark:8}{where}"]
