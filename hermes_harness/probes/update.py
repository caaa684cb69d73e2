"""Reads the results of the update checks that Hermes has cached. It never checks for updates itself."""

from typing import NamedTuple

from .. import safe_io
from ..base import values
from ..base.environment import Environment
from ..base.survey import Source, Survey

LIMIT = 64 * safe_io.KIB


class UpdateCheck(NamedTuple):
    checked_at: float
    behind: bool | None
    version: str  # the version that was checked; "" if not recorded
    commit: str  # the commit that was checked; "" if not recorded


SOURCE = Source[UpdateCheck](
    "update",
    remedy="Delete the file; Hermes writes it again at its next check.",
    describe=lambda check: {True: "behind", False: "up to date", None: "Hermes could not tell"}[check.behind],
)


def gather(survey: Survey, home: str) -> list[UpdateCheck]:
    readings = [
        survey.read(SOURCE, read, f"{home}/.update_check"),
        survey.read(SOURCE, read_newest, f"{home}/source-checks"),
    ]
    return [reading.value for reading in readings if reading.value]


def read(_env: Environment, path: str) -> UpdateCheck | None:
    fields = safe_io.read_json(path, LIMIT, dict)
    if fields is None:
        return None
    behind = values.mapping(fields.get("status", fields)).get("behind")  # -1: behind, but not counted
    return UpdateCheck(
        checked_at=values.epoch(fields.get("ts")) or 0,
        behind=behind != 0 if type(behind) is int else None,
        version=values.text(fields.get("ver")),
        commit=values.text(values.mapping(fields.get("identity")).get("head")),
    )


def read_newest(env: Environment, folder: str) -> UpdateCheck | None:
    """Read the newest check in the folder. From 0.22, Hermes keeps one for each source of its code."""
    paths = [f"{folder}/{name}" for name in safe_io.list_folder(folder) if name.endswith(".json")]
    return read(env, max(paths, key=lambda path: safe_io.modified_at(path) or 0)) if paths else None
