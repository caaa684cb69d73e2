"""Converts the files of releases 1.0 to 1.2 into the JSON of today's. The records here never change."""

import os
from typing import Any, NamedTuple, TypeVar

from .. import safe_io
from ..base import shapes, values
from ..base.environment import Environment
from ..base.survey import Source, Survey
from ..base.vocabulary import NO_COMPANION_ID, NOT_ENABLED_ID
from ..rules import sources
from ..rules.budget import Seen
from ..rules.status_object import News

T = TypeVar("T")
Json = dict[str, Any]

_SOURCE = Source[Any]("store", remedy="Delete the file.", describe=lambda _: "of an earlier release")
# The sources that an alert of 1.0 or 1.1 may have come from, by the kind that its id begins with.
_TOPICS = {
    "approval": [],
    "question": [],
    "turn": ["sessions"],
    "gateway": ["gateway"],
    "platform": ["platforms"],
    "cron": ["jobs"],
    "kanban": [],
}


class Converted(NamedTuple):
    document: Json  # the fields of today's file
    converted: tuple[str, ...]  # the paths that it was made from
    damaged: tuple[str, ...]


class _Widget(NamedTuple):
    hidden: list[str] = []
    notified: list[str] = []
    companion_mentioned: bool = False  # that widget offered the companion once, and then no more


class _Provenance(NamedTuple):
    root: str | None
    sources: list[str]


class _Hidden(NamedTuple):
    hidden: dict[str, float] = {}
    taken_over: list[str] = []  # from widget.json
    provenance: dict[str, _Provenance] = {}


class _Toast(NamedTuple):
    headline: str
    number: int | None
    server: str
    stays: bool
    private: bool


class _About(NamedTuple):
    kind: str
    cause: str | None
    title: str
    profile: str = ""
    host: str | None = None
    session_id: str | None = None
    job_id: str | None = None


class _Telling(NamedTuple):
    about: _About | None = None
    is_raised: bool = False
    owes_toast: bool = False
    owes_sound: bool = False
    owes_news: bool = False
    is_reminded: bool = False
    is_away: bool | None = False


class _Notices(NamedTuple):
    sent: dict[str, float] = {}
    shown: dict[str, _Toast] = {}
    toasts: list[float] = []
    unseen: list[str] = []
    provenance: dict[str, _Provenance] = {}
    tellings: dict[str, _Telling] = {}


class _News(NamedTuple):
    since: float | None = None
    news: list[News] = []


class _Visits(NamedTuple):
    skip_until: dict[str, float] = {}


class _Outcome(NamedTuple):
    ran_at: float = 0
    failed_at: float | None = None
    failure: str = ""


class _Outcomes(NamedTuple):
    outcomes: dict[str, _Outcome] = {}


class _Spending(NamedTuple):
    month: str = ""
    at: float = 0
    roots: dict[str, dict[str, Seen]] = {}


class _Folder:
    """Reads the earlier files that are in the state folder, and notes which those are."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._sound: list[str] = []
        self._damaged: list[str] = []

    def read(self, name: str, record: type[T]) -> T:
        path = f"{self._survey.env.state}/{name}.json"
        if not os.path.lexists(path):
            return record()
        found: T | None = self._survey.read(_SOURCE, _load, path, record).value
        (self._sound if found else self._damaged).append(path)
        return found or record()

    def converted(self, document: Json) -> Converted:
        return Converted(document if self._sound else {}, tuple(self._sound), tuple(self._damaged))


def alerts(survey: Survey) -> Converted:
    folder = _Folder(survey)
    widget = folder.read("widget", _Widget)
    hidden = folder.read("hidden", _Hidden)
    notices = folder.read("notices", _Notices)
    news = folder.read("news", _News)
    visits = folder.read("visits", _Visits)
    outcomes = folder.read("outcomes", _Outcomes)

    hidden_by_widget = widget.hidden + [NO_COMPANION_ID] * widget.companion_mentioned
    hidden_at = {each: 0.0 for each in hidden_by_widget if each not in hidden.taken_over} | hidden.hidden
    sent = dict.fromkeys(widget.notified, 0.0) if notices == _Notices() else notices.sent
    provenance = hidden.provenance | notices.provenance
    by_id = {each: _alert(each, since, provenance.get(each)) for each, since in (hidden_at | sent).items()}
    for alert_id in sent:
        by_id[alert_id] |= _telling(alert_id, notices)
    for alert_id, moment in hidden_at.items():
        by_id[alert_id]["hiddenAt"] = moment
    for entry in reversed(news.news):
        by_id[entry.id] = by_id.get(entry.id, _alert(entry.id, entry.time(), None)) | _news(entry)
    document = {
        "alerts": list(by_id.values()),
        "newsSince": news.since,
        "toastsAt": notices.toasts,
        "skipUntil": visits.skip_until,
        "outcomes": shapes.dump(outcomes.outcomes),
    }
    return folder.converted(document)


def spending(survey: Survey) -> Converted:
    folder = _Folder(survey)
    file = folder.read("spending", _Spending)
    return folder.converted({"at": file.at, "months": {file.month: shapes.dump(file.roots)}})


def _load(_env: Environment, path: str, record: type[T]) -> T:
    fields = safe_io.read_json(path, 4 * safe_io.MIB, dict) or {}
    return shapes.load_file(record, 1, fields, path)


def _alert(alert_id: str, since: float, provenance: _Provenance | None) -> Json:
    """Return an alert with what its id tells. The next status that raises it fills in the rest."""
    host, own_id = None, alert_id
    if alert_id.startswith("host:"):
        host, _, own_id = alert_id.removeprefix("host:").partition(":")
    first, _, rest = own_id.partition(":")
    profile = rest.partition(":")[0]
    if first == "budget":
        host = rest.rpartition(":")[2] or None
    if first in _TOPICS:
        kind, cause = first, None
    elif first == "companion":
        kind, cause = "setup", "offer" if own_id in (NO_COMPANION_ID, NOT_ENABLED_ID) else "note"
    else:
        kind, cause = "news", first
    root, keys = (
        provenance if provenance and provenance.root else (None, _likely_sources(kind, profile, host))
    )
    fields = {
        "id": alert_id,
        "kind": kind,
        "cause": cause,
        "title": "",
        "since": since,
        "subject": {"host": host},
    }
    return fields | {"root": None if host else root, "sources": keys}


def _likely_sources(kind: str, profile: str, host: str | None) -> list[str]:
    keys = sources.in_profile(profile, *_TOPICS[kind]) if kind in _TOPICS else []
    if kind in ("approval", "question", "turn"):
        keys += [sources.COMPANION_FOLDER, sources.COMPANION_FILES]
    if kind == "kanban":
        keys += [sources.BOARD_LIST, sources.key("board", "default")]
    return sources.on_host(host, [*keys, sources.SETUP] if kind == "setup" else keys)


def _telling(alert_id: str, notices: _Notices) -> Json:
    """Return who has been told of an alert. Release 1.1 knew neither a reminder nor a hook."""
    telling = notices.tellings.get(alert_id, _Telling(is_reminded=True))
    done = 2 if telling.is_reminded else 1
    told: dict[str, Json] = {}
    if telling.is_raised:
        told["toast"] = {"round": 0 if telling.owes_toast else done}
        told["sound"] = {"round": 0 if telling.owes_sound else done}
        told["hook"] = {"round": done, "isOpen": True}
    if toast := notices.shown.get(alert_id):
        told["toast"] = told.get("toast", {"round": done}) | {"isOpen": True, "toast": shapes.dump(toast)}
    fields: Json = {
        "told": told,
        "isAway": telling.is_away,
        "isListed": telling.owes_news,
        "isUnseen": alert_id.removeprefix("finished:") in notices.unseen,
    }
    if about := telling.about:
        fields |= {"cause": about.cause, "title": about.title, "subject": shapes.dump(about)}
    return fields


def _news(entry: News) -> Json:
    fields: Json = shapes.dump(entry)
    read_at = entry.time() if entry.read else None
    return fields | {
        "kind": "news",
        "subject": fields,
        "at": values.epoch(entry.at),
        "readAt": read_at,
        "isListed": True,
    }
