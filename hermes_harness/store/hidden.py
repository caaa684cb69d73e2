"""Reads which attention items the user has hidden. Gives their ids, each with the time of its hiding.

`hermes-harness` writes hidden.json. Release 1.0's widget kept its own list in widget.json, and goes on
writing there after an update until the shell restarts. So that file is only ever read, and an id in it counts
unless hidden.json has taken it over.
"""

from .. import cache, safe_io
from ..base import formats
from ..base.environment import Environment
from ..base.survey import Source, Survey
from ..base.tuples import NamedTuple
from ..base.vocabulary import NO_COMPANION_ID

FORMAT_VERSION = 1
LIMIT = 256 * safe_io.KIB

Hidden = dict[str, float]


class Choices(NamedTuple):
    """hidden.json"""

    version: int
    hidden: Hidden
    taken_over: list[str]


class WidgetMemory(NamedTuple):
    """widget.json"""

    hidden: list[str]
    notified: list[str]


class Lapsed(NamedTuple):
    hidden: Hidden


_REMEDY = "Delete the file. What was hidden then shows again."
CHOICES = Source[Choices]("hidden", remedy=_REMEDY, describe=lambda file: f"{len(file.hidden)} hidden")
WIDGET = Source[WidgetMemory]("hidden", remedy=_REMEDY, describe=lambda file: f"{len(file.hidden)} hidden")


def path(env: Environment) -> str:
    return f"{env.state}/hidden.json"


def gather(survey: Survey, hermes_root: str, widget: WidgetMemory) -> Hidden:
    hidden = gather_choices(survey, widget).hidden
    lapsed = _lapsed(survey.env, hermes_root) if hidden else {}
    return {item: since for item, since in hidden.items() if lapsed.get(item) != since}


def gather_choices(survey: Survey, widget: WidgetMemory) -> Choices:
    """Both files as one, in the form in which hidden.json is written."""
    own = survey.read(CHOICES, read_choices, path(survey.env)).value or Choices(FORMAT_VERSION, {}, [])
    fresh = {item: 0.0 for item in widget.hidden if item not in own.taken_over}
    return own._replace(hidden=fresh | own.hidden, taken_over=widget.hidden)


def gather_widget_memory(survey: Survey) -> WidgetMemory:
    reading = survey.read(WIDGET, read_widget_memory, f"{survey.env.state}/widget.json")
    return reading.value or WidgetMemory([], [])


def note_lapsed(env: Environment, hermes_root: str, lapsed: Hidden) -> None:
    """hermes-status writes only its cache. This note serves until a `notify` takes them off the list."""
    if lapsed:
        latest = list((_lapsed(env, hermes_root) | lapsed).items())[-500:]
        cache.Entry(env, Lapsed, hermes_root).put(Lapsed(dict(latest)))


def read_choices(_env: Environment, path: str) -> Choices | None:
    return formats.load(Choices, FORMAT_VERSION, safe_io.read_json(path, LIMIT, dict), path)


def read_widget_memory(_env: Environment, path: str) -> WidgetMemory | None:
    fields = safe_io.read_json(path, LIMIT, dict)
    if fields is None:
        return None
    # That widget suggested the companion once, and then no more.
    dismissed = [NO_COMPANION_ID] if fields.get("companionMentioned") is True else []
    return WidgetMemory(hidden=_ids(fields.get("hidden")) + dismissed, notified=_ids(fields.get("notified")))


def _ids(stored: object) -> list[str]:
    return [item for item in stored if isinstance(item, str)] if isinstance(stored, list) else []


def _lapsed(env: Environment, hermes_root: str) -> Hidden:
    noted = cache.Entry(env, Lapsed, hermes_root).get()
    return noted.hidden if noted else {}
