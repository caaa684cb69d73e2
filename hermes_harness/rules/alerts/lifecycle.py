"""A stored alert, and when it is over.

An alert is stored when its notice is raised, or when the user hides its item. While it is stored, the notice
is not raised again, and a hidden item stays hidden. Once it is over it is forgotten, so the same
cause is a new alert if it comes back.
"""

from collections.abc import Callable, Container
from typing import Literal, NamedTuple

from ...base.vocabulary import Kind
from ..status_object import Harness
from .news import News


class Screen(NamedTuple):
    """Questions about the user's screen. Each costs a command, so it is asked only when the answer counts."""

    is_in_view: Callable[[int], bool | None]  # the terminal of a pid; never while the user is away
    is_away: Callable[[], bool | None]
    is_quiet: Callable[[], bool]  # Do Not Disturb is on


class Provenance(NamedTuple):
    """Where an alert came from. Only a status that has judged these sources can end it."""

    root: str | None  # as `harness.root`
    sources: list[str]


class Toast(NamedTuple):
    """A toast that may still be on the screen."""

    headline: str
    number: int | None  # given by the notification service
    server: str  # that service's name on the bus
    stays: bool
    private: bool


class About(NamedTuple):
    """What a notice is about, in none of the user's words. It is kept, to say later what has ended."""

    kind: Literal[Kind, "news"]
    cause: str | None
    title: str
    profile: str = ""
    host: str | None = None
    session_id: str | None = None
    job_id: str | None = None


class Telling(NamedTuple):
    """How far the telling of an alert has got."""

    about: About | None = None  # None if an earlier release has stored the alert
    is_raised: bool = False  # it was wanted, so the hook has been told
    owes_toast: bool = False
    owes_sound: bool = False
    owes_news: bool = False
    is_reminded: bool = False
    is_away: bool | None = False  # the user has been away since it came; None until that has been asked


class Alert(NamedTuple):
    since: float  # the time of the status that raised it, or of its hiding
    provenance: Provenance | None = None  # None if it is not known
    toast: Toast | None = None
    telling: Telling = Telling()

    def told(self, **changes: bool) -> "Alert":
        """Return the alert with these changes to its telling."""
        return self._replace(telling=self.telling._replace(**changes))  # type: ignore[arg-type]


Alerts = dict[str, Alert]  # by id


class Memory(NamedTuple):
    """All that is stored between two decisions."""

    alerts: Alerts  # of the notices that have been raised
    hidden: Alerts  # of the items that the user has hidden
    sent_at: list[float]  # when the latest ordinary toasts went out
    unseen: list[str]  # the turns that finished out of view
    changed_at: float  # the time of the latest status that raised or ended an alert
    sounded_at: float = 0
    news: list[News] = []  # noqa: RUF012 - a record is never changed
    news_since: float | None = None  # nothing earlier becomes news; None before the first status

    @classmethod
    def empty(cls) -> "Memory":
        return cls(alerts={}, hidden={}, sent_at=[], unseen=[], changed_at=0)


def surviving(
    alerts: Alerts, present: dict[str, Provenance], lasting: Container[str], harness: Harness, now: float
) -> Alerts:
    """Return the alerts that this status does not end.

    `present` are the ids that the status raises, and `lasting` those that stay although it does not.
    """
    kept = {}
    for alert_id, alert in alerts.items():
        if alert_id in present:
            kept[alert_id] = alert._replace(provenance=present[alert_id])
        elif alert_id in lasting or not _absence_is_evidence(alert, harness, now):
            kept[alert_id] = alert
    return kept


def is_before(harness: Harness, moment: float, now: float) -> bool:
    """Return whether the status was taken before that moment.

    A moment in the future dates from before the clock was set back, and so has passed.
    """
    return harness.time() < moment <= now


def _absence_is_evidence(alert: Alert, harness: Harness, now: float) -> bool:
    """Return whether the status would have raised the alert, had its cause still been there."""
    if alert.provenance is None or alert.provenance.root != harness.root:
        return False
    if is_before(harness, alert.since, now):
        return False
    return set(alert.provenance.sources).isdisjoint(harness.unjudged or ())
