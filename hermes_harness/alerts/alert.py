"""The one record of an alert, and the ledger that holds them all."""

from typing import NamedTuple

from . import causes


class Subject(NamedTuple):
    """What an alert is about."""

    host: str | None = None  # None is this machine
    profile: str = ""
    session_id: str | None = None
    job_id: str | None = None


class Toast(NamedTuple):
    """A toast that may still be on the screen."""

    headline: str
    number: int | None  # given by the notification service
    server: str  # that service's name on the bus
    private: bool


class Delivery(NamedTuple):
    """How far one receiver has been told of one alert."""

    sent_by: str = ""  # the name of the notifier that last tried to tell it
    round: int = 0  # 0 while it is to be told, or told afresh; then 1, and 2 after the reminder
    is_open: bool = False  # it has been told, and not yet of the end
    tried_at: float = 0  # when the latest send began
    sending: str | None = None  # the headline of that send, until its outcome is known
    failures: int = 0  # in a row
    toast: Toast | None = None
    pushes: list[str] = []  # the ids of those that the phone may still show
    knows_away: bool | None = None  # False while the hook has only been told that the user is here


class Alert(NamedTuple):
    id: str  # as the status lists it. If the cause comes back, a new alert has it too
    kind: causes.AlertKind
    cause: str | None
    title: str  # our own wording
    since: float  # the time of the status that raised it
    subject: Subject = Subject()
    root: str | None = None  # as `harness.root`; None for a host's, which every root's status shows
    sources: list[str] = []  # only a status that has judged these can end it
    at: float | None = None  # when it began or happened, if Hermes tells
    deadline: float | None = None
    retry_at: float | None = None
    detail: str = ""  # the user's words
    name: str = ""  # likewise: its session's title, or its job's name
    project: str | None = None  # likewise, these two
    branch: str | None = None
    note: str = ""  # its profile, where there are several
    reason: str | None = None  # Hermes's label
    destination: str = ""  # these two as in the status's news
    action: str = ""
    is_listed: bool = False  # it is among the news
    is_unseen: bool = False  # a turn that has finished out of view
    is_away: bool | None = False  # the user has been away ever since it came; None until that is asked
    hidden_at: float | None = None  # it is told to nobody. News that is hidden is still listed
    read_at: float | None = None
    seen_at: float | None = None  # these two are set by escalation.py
    escalated_at: float | None = None
    ended_at: float | None = None  # the time of the status that no longer raised it
    weighed_by: list[str] = []  # the programs that have decided whether they want it told
    told: dict[str, Delivery] = {}  # by receiver. One that no notifier has wanted told is absent

    def row(self) -> causes.Cause:
        return causes.find(self.kind, self.cause)

    def began(self) -> float:
        return self.at or self.since

    def belongs_to(self, root: str | None) -> bool:
        return self.root in (None, root)

    def is_wait(self) -> bool:
        return self.row().urgency == "critical"

    def waits_on_server(self) -> bool:
        return self.row().put_off_seconds > 0

    def is_mark(self) -> bool:
        """Return whether it is a session's last turn, and finished out of view. It is marked until read."""
        return self.is_unseen and self.ended_at is None

    def is_unread(self) -> bool:
        return (self.is_listed or self.is_mark()) and not self.done_at()

    def done_at(self) -> float | None:
        """Return when it stopped being worth telling. Most news outlasts its end, until it is read."""
        ends_it = self.kind != "news" or "its end" in self.row().read_by
        return self.read_at or (self.ended_at if ends_it else None)

    def with_delivery(self, receiver: str, delivery: Delivery) -> "Alert":
        return self._replace(told=self.told | {receiver: delivery})


class Outcome(NamedTuple):
    """How a receiver or the `go-host` hook has lately fared."""

    ran_at: float = 0
    failed_at: float | None = None
    failure: str = ""  # the last one, in our own words

    def has_failed(self) -> bool:
        return self.failed_at == self.ran_at


class Observer(NamedTuple):
    """The process of the notifier that observes input."""

    pid: int
    start_ticks: int
    root: str | None  # of the Hermes whose alerts it judges


class Ledger(NamedTuple):
    """The content of alerts.json."""

    version: int = 1
    alerts: list[Alert] = []  # the oldest first
    news_since: float | None = None  # the time of the first status; nothing earlier becomes news
    private_until: float = 0  # while the widget's privacy is on, it binds every notifier
    observer: Observer | None = None
    turns_at: dict[str, list[float]] = {}  # when the latest ordinary toasts and pushes went out
    requests: dict[str, int] = {}  # to the phone's server, by the UTC day; only the latest is kept
    skip_until: dict[str, float] = {}  # by id, what `go` has lately led to
    outcomes: dict[str, Outcome] = {}  # by "toast", "sound", "phone" or a hook's name

    def with_outcome(self, name: str, failure: str, now: float) -> "Ledger":
        """Return the ledger with the outcome of a run. `failure` is "" for a success."""
        last = self.outcomes.get(name, Outcome())
        outcome = Outcome(now, now, failure) if failure else last._replace(ran_at=now)
        return self._replace(outcomes=self.outcomes | {name: outcome})
