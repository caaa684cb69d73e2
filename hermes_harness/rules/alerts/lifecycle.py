"""A stored alert, and when it is over.

An alert is stored when its notice is dealt with, or when the user hides its item. While it is stored, no
second toast is sent for it, and a hidden item stays hidden. Once it is over it is forgotten, so the same
cause is a new alert if it comes back.
"""

from collections.abc import Container

from ...base.tuples import NamedTuple
from ..status_object import Harness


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


class Alert(NamedTuple):
    since: float  # the time of the status that raised it, or of its hiding
    provenance: Provenance | None = None  # None if it is not known
    toast: Toast | None = None


Alerts = dict[str, Alert]  # by id


class Memory(NamedTuple):
    """All that is stored between two decisions."""

    alerts: Alerts  # of the notices that have been dealt with
    hidden: Alerts  # of the items that the user has hidden
    sent_at: list[float]  # when the latest ordinary toasts went out
    unseen: list[str]  # the turns that finished out of view
    changed_at: float  # the time of the latest status that raised or ended an alert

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
