"""outcomes.json: how the sound and each of the user's hooks last fared, for the doctor and the test."""

from contextlib import suppress
from typing import NamedTuple

from .. import safe_io
from ..base import formats, shapes
from ..base.environment import Environment
from ..base.survey import Source, Survey, how_many

FORMAT_VERSION = 1
LOCK_SECONDS = 2


class Outcome(NamedTuple):
    ran_at: float = 0
    failed_at: float | None = None
    failure: str = ""  # the last one, in our own words

    def has_failed(self) -> bool:
        return self.failed_at == self.ran_at


class OutcomesFile(NamedTuple):
    version: int
    outcomes: dict[str, Outcome]  # by "sound" or the hook's name


SOURCE = Source[dict[str, Outcome]]("outcomes", remedy="Delete the file.", describe=how_many)


def path(env: Environment) -> str:
    return f"{env.state}/outcomes.json"


def gather(survey: Survey) -> dict[str, Outcome]:
    return survey.read(SOURCE, read, path(survey.env)).value or {}


def read(_env: Environment, path: str) -> dict[str, Outcome] | None:
    file = formats.load(OutcomesFile, FORMAT_VERSION, safe_io.read_json(path, 64 * safe_io.KIB, dict), path)
    return file.outcomes if file else None


def note(env: Environment, name: str, failure: str) -> None:
    """Store the outcome of a run, if that can be done. `failure` is "" for a success."""
    with suppress(OSError), safe_io.locked(f"{env.state}/outcomes.lock", LOCK_SECONDS):
        survey = Survey(env)
        outcomes = gather(survey)
        last = outcomes.get(name, Outcome())
        outcomes[name] = Outcome(env.now, env.now, failure) if failure else last._replace(ran_at=env.now)
        if not survey.problems():
            safe_io.write_json(path(env), shapes.dump(OutcomesFile(FORMAT_VERSION, outcomes)))
