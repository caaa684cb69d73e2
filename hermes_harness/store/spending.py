"""spending.json: what the notifier has last seen of this month's cost, so that a deletion cannot undo it."""

import time
from typing import NamedTuple

from .. import safe_io
from ..base import formats, shapes
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.survey import Source, Survey
from ..rules.budget import Seen

FORMAT_VERSION = 1


class SpendingFile(NamedTuple):
    version: int
    month: str  # such as 2026-12
    at: float  # the time of the status that it is from
    roots: dict[str, dict[str, Seen]]  # by `harness.root`, and then by profile


SOURCE = Source[SpendingFile](
    "spending",
    remedy="Delete the file. What was deleted from Hermes then no longer counts against the budget.",
    describe=lambda file: file.month,
)


def path(env: Environment) -> str:
    return f"{env.state}/spending.json"


def gather(survey: Survey, moment: float) -> SpendingFile:
    """Return what is stored for the month of that moment."""
    month = time.strftime("%Y-%m", time.localtime(moment))
    file = survey.read(SOURCE, read, path(survey.env)).value
    return (
        file
        if file and file.month == month
        else SpendingFile(FORMAT_VERSION, month, file.at if file else 0, {})
    )


def read(_env: Environment, path: str) -> SpendingFile | None:
    file = formats.load(SpendingFile, FORMAT_VERSION, safe_io.read_json(path, safe_io.MIB, dict), path)
    months = [seen for profiles in file.roots.values() for seen in profiles.values()] if file else []
    if any(min(seen.tokens, seen.cost_usd, seen.removed_usd) < 0 for seen in months):
        raise SourceError(f"{path} has the wrong type or value in a field")
    return file


def write(env: Environment, file: SpendingFile) -> None:
    """Raises OSError."""
    safe_io.write_json(path(env), shapes.dump(file))
