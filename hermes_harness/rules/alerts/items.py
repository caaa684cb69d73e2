"""An attention item. Its title is our own wording; the user's words go in the detail, which is private."""

import zlib

from ...base import values
from ...base.tuples import NamedTuple
from ...base.vocabulary import Kind


class Item(NamedTuple):
    id: str
    kind: Kind
    profile: str
    title: str
    detail: str
    session_id: str | None = None
    hidden: bool = False
    cause: str | None = None
    since: str | None = None
    deadline: str | None = None
    reason: str | None = None
    job_id: str | None = None
    host: str | None = None


class Subject(NamedTuple):
    """What an item is about: a session, a job, a platform. An id starts with it."""

    kind: Kind
    profile: str
    name: str

    def id(self, episode: str = "") -> str:
        """The same for as long as the episode lasts."""
        own = f"{self.kind}:{self.profile}:{_digest(self.name)}"
        return f"{own}:{_digest(episode)}" if episode else own

    def item(
        self, cause: str, *, title: str, detail: str, episode: str = "", since: str | None = None
    ) -> Item:
        return Item(
            id=self.id(f"{cause} {episode}"),
            kind=self.kind,
            profile=self.profile,
            title=values.text(title),
            detail=values.text(detail),
            cause=cause,
            since=since,
        )


def on_host(name: str, item: Item) -> Item:
    """Another machine's item, with an id that none here has. After the host, the id has the usual form."""
    own = Subject(item.kind, item.profile[:64], item.id).id()
    return item._replace(id=id_on(name, own), host=name)


def id_on(host: str | None, own_id: str) -> str:
    return f"host:{host}:{own_id}" if host else own_id


def _digest(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"
