"""hidden.json: the alerts that the user has hidden."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from .. import safe_io
from ..base import formats, shapes
from ..base.environment import Environment
from ..base.errors import ActError
from ..base.survey import Source, Survey
from ..rules.alerts.lifecycle import Alert, Alerts, Provenance

FORMAT_VERSION = 1
LIMIT = 256 * safe_io.KIB
MAX_IDS = 200


class HiddenFile(NamedTuple):
    version: int
    hidden: dict[str, float]  # each id, and when it was hidden
    taken_over: list[str]  # see compat/widget_file.py
    provenance: dict[str, Provenance] = {}  # noqa: RUF012 - release 1.1 writes none

    def alerts(self) -> Alerts:
        return {each: Alert(since, self.provenance.get(each)) for each, since in self.hidden.items()}


REMEDY = "Delete the file. What was hidden then shows again."
SOURCE = Source[HiddenFile]("hidden", remedy=REMEDY, describe=lambda file: f"{len(file.hidden)} hidden")


def path(env: Environment) -> str:
    return f"{env.state}/hidden.json"


def gather(survey: Survey) -> HiddenFile:
    file = survey.read(SOURCE, read, path(survey.env)).value or HiddenFile(FORMAT_VERSION, {}, [])
    if os.path.lexists(f"{survey.env.state}/widget.json"):
        from ..compat import widget_file

        return widget_file.merged_into(survey, file)
    return file


def read(_env: Environment, path: str) -> HiddenFile | None:
    return formats.load(HiddenFile, FORMAT_VERSION, safe_io.read_json(path, LIMIT, dict), path)


@contextmanager
def editing(env: Environment) -> Iterator[Alerts]:
    """Give the hidden alerts, to change in place, and store them. Raises ActError for a bad file."""
    with safe_io.locked(f"{env.state}/hidden.lock"):
        survey = Survey(env)
        file = gather(survey)
        for problem in survey.problems():
            raise ActError(f"{problem.message}. {problem.hint}")
        alerts = file.alerts()
        yield alerts
        if alerts != file.alerts():
            _write(env, alerts, file.taken_over)


def _write(env: Environment, alerts: Alerts, taken_over: list[str]) -> None:
    newest = list(alerts.items())[-MAX_IDS:]
    file = HiddenFile(
        version=FORMAT_VERSION,
        hidden={each: alert.since for each, alert in newest},
        taken_over=taken_over,
        provenance={each: alert.provenance for each, alert in newest if alert.provenance},
    )
    safe_io.write_json(path(env), shapes.dump(file))
