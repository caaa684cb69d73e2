"""Makes an item, with an id that lasts as long as its cause."""

from datetime import UTC, datetime
from typing import NamedTuple

from ...base import values
from ...base.values import digest
from ...base.vocabulary import Kind
from ...rules.sources import Unjudged
from ...rules.status_object import Item, News
from .. import causes

MAX_PROFILE_IN_ID = 64
MAX_OWN_ID = 100  # of a host's id, so that it still fits with the host's name before it

Finding = Item | Unjudged | News


class Subject(NamedTuple):
    """What an item is about, such as a session, a job or a platform."""

    kind: Kind
    profile: str
    name: str

    def id(self, episode: str = "") -> str:
        """Return an id that stays the same for as long as `episode` does. Users have such ids stored."""
        own = f"{self.kind}:{self.profile[:MAX_PROFILE_IN_ID]}:{digest(self.name)}"
        return f"{own}:{digest(episode)}" if episode else own

    def item(
        self,
        cause: str,
        *,
        sources: list[str],
        detail: str = "",
        episode: str = "",
        since: str | None = None,
        in_title: str = "",
    ) -> Item:
        """Return an item with the title and the action of its cause.

        `episode` tells one occurrence of the cause from the next: another episode is another alert.
        """
        row = causes.ROWS[self.kind, cause]
        return Item(
            id=self.id(f"{cause} {episode}"),
            kind=self.kind,
            profile=self.profile,
            title=values.text(row.title.format(in_title)),
            detail=values.text(detail),
            cause=cause,
            since=since,
            action=causes.ACTIONS[row.destination],
            sources=sources,
        )


def moment(time: str | None) -> str:
    """Return a time for use in an episode. It is in UTC, so that no id changes with the time zone."""
    return datetime.fromisoformat(time).astimezone(UTC).isoformat() if time else ""


def id_on(host: str | None, own_id: str) -> str:
    """Return the id here of something that has `own_id` on its own machine. None is this machine."""
    return f"host:{host}:{own_id}" if host else own_id
