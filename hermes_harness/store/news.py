"""news.json: what has happened in the last seven days, and whether it has been read."""

from collections.abc import Callable
from typing import NamedTuple

from .. import safe_io
from ..base import formats, shapes, values
from ..base.environment import Environment
from ..base.errors import ActError, SourceError
from ..base.survey import Source, Survey
from ..rules.alerts.news import News

FORMAT_VERSION = 1
LOCK_SECONDS = 5


class NewsFile(NamedTuple):
    version: int
    since: float | None  # the time of the first status; nothing earlier becomes news
    news: list[News]


SOURCE = Source[NewsFile](
    "news",
    remedy="Delete the file. The news in it is then lost.",
    describe=lambda file: f"{len(file.news)} kept",
)


def path(env: Environment) -> str:
    return f"{env.state}/news.json"


def gather(survey: Survey) -> NewsFile:
    return survey.read(SOURCE, read, path(survey.env)).value or NewsFile(FORMAT_VERSION, None, [])


def read(_env: Environment, path: str) -> NewsFile | None:
    file = formats.load(NewsFile, FORMAT_VERSION, safe_io.read_json(path, safe_io.MIB, dict), path)
    if file and not all(map(_is_sound, file.news)):
        raise SourceError(f"{path} has the wrong type or value in a field")
    return file and file._replace(news=[entry._replace(at=values.iso(entry.time())) for entry in file.news])


def edit(env: Environment, change: Callable[[NewsFile], NewsFile]) -> None:
    """Change the file under its lock. Raises ActError for a bad file, which is left as it is, or OSError."""
    with safe_io.locked(f"{env.state}/news.lock", LOCK_SECONDS):
        survey = Survey(env)
        before = gather(survey)
        for problem in survey.problems():
            raise ActError(f"{problem.message}. {problem.hint}")
        after = change(before)
        if after != before:
            safe_io.write_json(path(env), shapes.dump(after))


def _is_sound(entry: News) -> bool:
    """Return whether it is fit to show: it has a time, and its texts are short and printable."""
    return bool(entry.time()) and all(
        values.text(field) == field for field in entry if isinstance(field, str)
    )
