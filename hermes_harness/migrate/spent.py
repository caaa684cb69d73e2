"""Reads what release 1.2 stored as removed. It kept no sessions, so its file stays as it is."""

from typing import NamedTuple

from .. import safe_io
from ..base import shapes, values
from ..base.environment import Environment
from ..base.survey import Source, Survey, how_many
from ..money.amounts import NANOS, Amounts, Spend

LIMIT = safe_io.MIB


class _Seen(NamedTuple):
    removed_usd: float = 0


class _File(NamedTuple):
    """spending.json has one month. spent.json, which came after it, has several."""

    month: str = ""
    roots: dict[str, dict[str, _Seen]] = {}  # by root, and then by profile
    months: dict[str, dict[str, dict[str, _Seen]]] = {}


_SOURCE = Source[list[Spend]]("spent", remedy="Delete the file.", describe=how_many)


def removed(survey: Survey, root: str | None) -> list[Spend]:
    """Return a spend for each month and profile. Its day is only the month, such as 2026-12."""
    readings = [
        survey.read(_SOURCE, _read, f"{survey.env.state}/{name}.json", root) for name in ("spent", "spending")
    ]
    return next((reading.value for reading in readings if reading.value), [])


def _read(_env: Environment, path: str, root: str | None) -> list[Spend] | None:
    fields = safe_io.read_json(path, LIMIT, dict)
    if fields is None:
        return None
    file = shapes.load_file(_File, 1, fields, path)
    return [
        Spend(
            month,
            values.text(profile),
            "",
            "",
            "",
            "",
            "yes",
            True,
            Amounts(nanos=round(seen.removed_usd * NANOS)),
        )
        for month, roots in (file.months | {file.month: file.roots}).items()
        for profile, seen in roots.get(root or "", {}).items()
        if seen.removed_usd > 0
    ]
