"""A piece of news: something that has happened, and holds nothing up."""

from typing import Annotated, NamedTuple

from ...alerts import causes
from ...alerts.causes import Destination
from ...alerts.findings.items import MAX_OWN_ID, id_on
from ...base import values
from ...base.fields import Label, Private, Time

MAX_NEWS = 100
MAX_AGE_SECONDS = 7 * 24 * 3600


class News(NamedTuple):
    id: Label
    cause: Label
    title: Label  # our own wording
    detail: Annotated[str, Private("")]  # the user's words
    at: Time | None
    profile: Label
    host: Label | None = None
    session_id: Label | None = None
    job_id: Label | None = None
    action: Label = ""
    read: bool = False
    destination: Label = ""

    def time(self) -> float:
        return values.epoch(self.at) or 0

    def is_read_by(self, event: causes.ReadBy) -> bool:
        return event in causes.find_news(self.cause).read_by

    def repeats(self, earlier: "News") -> bool:
        """Return whether it says nothing new. Work that Hermes carries on keeps its id, and ends again."""
        has_finished_again = self.cause == "finished" and self.time() > earlier.time()
        return self.id == earlier.id and not has_finished_again


def of_cause(
    cause: str,
    key: str,
    *,
    at: float | None,
    profile: str,
    detail: str,
    in_title: str = "",
    destination: Destination | None = None,
) -> News:
    """Return news with the title and the action of its cause. `key` tells it from others of that cause."""
    row = causes.NEWS_ROWS[cause]
    return News(
        id=f"{cause}:{key}",
        cause=cause,
        title=values.text(row.title.format(in_title)),
        detail=values.text(detail),
        at=values.iso(at),
        profile=profile,
        action=causes.ACTIONS[destination or row.destination],
        destination=destination or row.destination,
    )


def on_host(entry: News, host: str, *, has_hook: bool) -> News:
    """Return another machine's news as this machine lists it."""
    action = causes.action_on_host(has_session=bool(entry.session_id), has_hook=has_hook)
    return entry._replace(id=id_on(host, entry.id[:MAX_OWN_ID]), host=host, action=action)


def current(entries: list[News], now: float) -> list[News]:
    """Return what is kept, the newest first. If there is too much, what has been read goes first."""
    recent = [entry for entry in entries if now - entry.time() < MAX_AGE_SECONDS]
    kept = sorted(recent, key=lambda entry: (entry.read, -entry.time()))[:MAX_NEWS]
    return sorted(kept, key=News.time, reverse=True)
