"""`hermes-harness read`: marks news as read."""

from collections.abc import Callable

from .. import cache
from ..base.environment import Environment
from ..base.errors import ActError
from ..base.survey import Survey
from ..rules.alerts.news import News
from ..store import news


def by_id(env: Environment, news_id: str | None) -> None:
    """Mark one piece of news, or with None all."""
    mark(env, lambda entry: news_id in (None, entry.id))
    if news_id is not None and all(entry.id != news_id for entry in news.gather(Survey(env)).news):
        raise ActError(f"no news has the id {news_id!r}; `hermes-status --format text` shows the ids")


def mark(env: Environment, is_read: Callable[[News], bool]) -> None:
    def marked(file: news.NewsFile) -> news.NewsFile:
        return file._replace(news=[entry._replace(read=entry.read or is_read(entry)) for entry in file.news])

    news.edit(env, marked)
    cache.ring(env)
