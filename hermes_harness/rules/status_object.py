"""The records of the status object. Each field is in status.schema.json under its camelCase name."""

from typing import Annotated, Any, NamedTuple

from ..base import shapes, values
from ..base.fields import PUBLIC, Label, Private, Time
from ..base.survey import Problem
from ..base.vocabulary import HostState, Kind, Origin, Presence, State, UnitState
from ..probes.companion import Bell
from ..probes.cron.jobs import Job
from ..probes.limits import Limit
from .coverage import Coverage, Setup
from .gateways import Gateway
from .sessions import Session
from .usage import Usage

SCHEMA_VERSION = 1


class Item(NamedTuple):
    """Something that holds Hermes up or is broken."""

    id: Label
    kind: Kind
    profile: Label
    title: Label  # our own wording
    detail: Annotated[str, Private("")]  # the user's words
    session_id: Label | None = None
    hidden: bool = False
    cause: Label | None = None
    since: Time | None = None
    deadline: Time | None = None
    reason: Label | None = None
    job_id: Label | None = None
    host: Label | None = None
    action: Label = ""
    sources: list[Label] = []
    retry_at: Time | None = None
    task_id: Label | None = None
    board: str | None = None
    count: int = 1  # type: ignore[assignment]  # of its failures. It hides the method of a tuple
    project: str | None = None
    branch: str | None = None


class News(NamedTuple):
    """Something that has happened, and holds nothing up."""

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
    project: str | None = None
    branch: str | None = None

    def time(self) -> float:
        return values.epoch(self.at) or 0


class Profile(NamedTuple):
    name: Label
    model: Label | None
    provider: Label | None
    gateway: Gateway
    paused: bool
    companion: Presence
    companion_outdated: bool = False
    session_count: int | None = None


class Omitted(NamedTuple):
    """How many each cap has left out. Hidden items are not counted."""

    attention: int = 0
    problems: int = 0
    cron: int = 0
    platforms: int = 0
    models: int = 0  # of the month


class Host(NamedTuple):
    """Another machine, as it last reported."""

    name: Label
    fresh: bool
    received_at: Time | None
    state: HostState
    version: Label
    private: bool
    profiles: list[Profile]
    sessions: list[Session]
    cron: list[Job]
    usage: Usage
    problems: list[Problem]
    omitted: Omitted
    setup: Setup | None
    coverage: Coverage | None = None
    has_hook: bool = False  # the user has a `go-host` hook
    limits: list[Limit] = []

    def profile_note(self, profile: str) -> str:
        return profile if len(self.profiles) > 1 else ""


class Harness(NamedTuple):
    """All of the status beyond the core fields.

    A field that is added here needs a default, so that an earlier release's output can still be read.
    """

    schema_version: int
    generated_at: Time | None
    problems: list[Problem]
    state: State
    nodes_source: Origin
    model_source: Origin
    session_source: Origin
    record_updated_at: Time | None
    profile: Label
    paused: bool
    update_available: bool | None
    bell: Bell | None
    profiles: list[Profile]
    sessions: list[Session]
    usage: Usage
    cron: list[Job]
    attention: list[Item]
    private: bool = False
    own_bell: Label | None = None
    omitted: Omitted = Omitted()
    setup: Setup | None = None
    here: bool = True  # this machine has a Hermes, or signs of one
    hosts: list[Host] = []
    more_attention: list[Item] = []  # the items that the cap on `attention` has left out
    observed_at: Annotated[float, PUBLIC] | None = None  # `generated_at`, exact enough to order statuses
    root: Label | None = None  # tells this Hermes root from others
    unjudged: list[Label] = []  # the keys of sources
    coverage: Coverage | None = None
    news: list[News] = []
    unread: int = 0
    happenings: list[News] = []  # what the notifier turns into news
    limits: list[Limit] = []
    phone: bool = False  # one is set up
    phone_offered: bool = False  # the panel offers to set one up

    def time(self) -> float:
        return values.epoch(self.observed_at) or values.epoch(self.generated_at) or 0

    def is_before(self, moment: float, now: float) -> bool:
        """Return whether the status was taken before that moment.

        A moment in the future dates from before the clock was set back, and so has passed.
        """
        return self.time() < moment <= now

    def all_items(self) -> list[Item]:
        return self.attention + self.more_attention

    def shown_items(self) -> list[Item]:
        return [item for item in self.attention if not item.hidden]

    def failing_receivers(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.source in ("phone", "hook")]

    def item_count(self) -> int:
        return len(self.shown_items()) + self.omitted.attention

    def profile_note(self, profile: str) -> str:
        """Return the profile's name if it is worth showing, as it is only where there are several."""
        return profile if len(self.profiles) > 1 else ""

    def host(self, name: str | None) -> Host | None:
        return next((host for host in self.hosts if host.name == name), None)

    def session(self, host: str | None, profile: str, session_id: str | None) -> Session | None:
        """Return a session of a host, or with None of this machine."""
        machine = self.host(host) if host else self
        listed = machine.sessions if machine and session_id else []
        return next((row for row in listed if (row.profile, row.id) == (profile, session_id)), None)

    def unread_news(self) -> list[News]:
        return [entry for entry in self.news if not entry.read]

    def item_profile_note(self, item: Item | News) -> str:
        return (self.host(item.host) or self).profile_note(item.profile)


def load_harness(sent: object) -> Harness:
    """Return the `harness` that another process has printed. Raises ShapeError."""
    fields = values.mapping(sent)
    if fields.get("schemaVersion") != SCHEMA_VERSION:
        raise shapes.ShapeError("its schemaVersion is not known here")
    if "unjudged" not in fields:
        raise shapes.ShapeError("it is from a release before 1.2; update Hermes Harness there")
    return shapes.load(Harness, fields)


class Status(NamedTuple):
    foreign: dict[str, Any]  # the record, whose fields lie beneath these
    installed: bool
    version: Label
    gateway_state: UnitState
    active_model: Label
    current_session_id: Label
    current_session_title: Annotated[str, Private("Hidden")]
    hermes_node_available: bool
    nodes: dict[str, dict[str, Any]]
    nodes_online: int
    nodes_total: int
    harness: Harness
