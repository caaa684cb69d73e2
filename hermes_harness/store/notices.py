"""Reads notices.json, in which `hermes-harness notify` keeps what it has sent.

It holds no word of the user's.
"""

from .. import safe_io
from ..base import formats
from ..base.environment import Environment
from ..base.survey import Source, Survey
from ..base.tuples import NamedTuple

FORMAT_VERSION = 1


class Shown(NamedTuple):
    """A toast that may still be on the screen."""

    headline: str
    number: int | None
    server: str
    stays: bool
    private: bool


class Journal(NamedTuple):
    version: int
    sent: dict[str, float]  # each notice's id, and the time of the status that it came from
    shown: dict[str, Shown]
    toasts: list[float]  # when the latest ones went out
    unseen: list[str]  # the turns that ended out of the user's view
    ended_at: float  # the time of the last status that ended a notice


SOURCE = Source[Journal](
    "notices",
    remedy="It is written again at the next notice.",
    describe=lambda journal: f"{len(journal.sent)} sent",
)


def path(env: Environment) -> str:
    return f"{env.state}/notices.json"


def gather(survey: Survey) -> Journal | None:
    return survey.read(SOURCE, read, path(survey.env)).value


def read(_env: Environment, path: str) -> Journal | None:
    return formats.load(Journal, FORMAT_VERSION, safe_io.read_json(path, safe_io.MIB, dict), path)
