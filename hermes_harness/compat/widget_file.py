"""Reads widget.json, in which release 1.0's widget kept what it had hidden and notified.

That widget goes on writing the file after an update, until the shell restarts. So the file is only ever read,
and an id in it is hidden unless hidden.json lists it as taken over.
"""

from typing import NamedTuple

from .. import safe_io
from ..base.environment import Environment
from ..base.survey import Source, Survey
from ..base.vocabulary import NO_COMPANION_ID
from ..store import hidden


class WidgetFile(NamedTuple):
    hidden: list[str]
    notified: list[str]


SOURCE = Source[WidgetFile](
    "hidden", remedy=hidden.REMEDY, describe=lambda file: f"{len(file.hidden)} hidden"
)


def merged_into(survey: Survey, own: hidden.HiddenFile) -> hidden.HiddenFile:
    """Return hidden.json as it is once it has taken over what the widget hid."""
    widget = _gather(survey)
    if widget is None:
        return own
    fresh = {each: 0.0 for each in widget.hidden if each not in own.taken_over}
    return own._replace(hidden=fresh | own.hidden, taken_over=widget.hidden)


def notified(env: Environment) -> dict[str, float]:
    """Return what the widget has notified, in the form of `sent` in notices.json."""
    widget = _gather(Survey(env))
    return dict.fromkeys(widget.notified if widget else [], 0.0)


def _gather(survey: Survey) -> WidgetFile | None:
    return survey.read(SOURCE, _read, f"{survey.env.state}/widget.json").value


def _read(_env: Environment, path: str) -> WidgetFile | None:
    fields = safe_io.read_json(path, hidden.LIMIT, dict)
    if fields is None:
        return None
    # That widget offered the companion once, and then no more.
    dismissed = [NO_COMPANION_ID] if fields.get("companionMentioned") is True else []
    return WidgetFile(hidden=_ids(fields.get("hidden")) + dismissed, notified=_ids(fields.get("notified")))


def _ids(stored: object) -> list[str]:
    return [each for each in stored if isinstance(each, str)] if isinstance(stored, list) else []
