"""A letter to a receiver, the limits of its send, and how its receipt is recorded."""

from typing import Literal, NamedTuple

from .alert import Alert, Delivery, Ledger, Toast
from .causes import ReceiverName

Event = Literal["raised", "reminder", "ended"]

REMINDER_SECONDS = 300  # for a wait with no deadline; else it comes when a third of the time is left


class Limits(NamedTuple):
    seconds: float  # that one send may take
    at_once: int
    longest_retry: float
    gap: float = 0  # between two letters of one alert


LIMITS: dict[ReceiverName, Limits] = {
    "toast": Limits(seconds=45, at_once=1, longest_retry=15),
    "sound": Limits(seconds=15, at_once=1, longest_retry=300),
    "hook": Limits(seconds=15, at_once=8, longest_retry=300),
    # A server that batches its writes ignores a request that follows another for the same id too soon.
    "phone": Limits(seconds=25, at_once=1, longest_retry=300, gap=1.5),
}


class Letter(NamedTuple):
    """One send to one receiver."""

    receiver: ReceiverName
    event: Event
    alerts: list[Alert]  # several for a summary, or for a sound that they share
    headline: str
    private: bool
    at: float
    is_away: bool = False  # the user counts as away, whatever the screen says

    def projects(self) -> list[str]:
        """Return the projects that it may name, each once."""
        named = [alert.project for alert in self.alerts if alert.project and not self.private]
        return list(dict.fromkeys(named))


class Receipt(NamedTuple):
    """What has become of a letter."""

    failure: str = ""
    toast: Toast | None = None
    pushes: list[str] = []
    requests: int = 0  # that the phone's server has counted
    away: bool | None = None  # as the hook was told


def round_of(alert: Alert, now: float) -> int:
    """Return 2 once a wait's reminder is due, and else 1. A push that is put off has many rounds."""
    if alert.waits_on_server():
        return 1 + int(abs(now - alert.since) // alert.row().put_off_seconds)
    return 2 if alert.is_wait() and now >= remind_at(alert) else 1


def remind_at(alert: Alert) -> float:
    if alert.deadline is None:
        return alert.began() + REMINDER_SECONDS
    return alert.deadline - (alert.deadline - alert.began()) / 3


def recorded(ledger: Ledger, letter: Letter, receipt: Receipt, now: float) -> Ledger:
    """Return the ledger with what has become of a letter."""
    ids = {alert.id for alert in letter.alerts}
    alerts = []
    for alert in ledger.alerts:
        delivery = alert.told.get(letter.receiver)
        if delivery and alert.id in ids and delivery.sending and delivery.tried_at == letter.at:
            alert = alert.with_delivery(letter.receiver, _after(delivery, alert, letter, receipt, now))
        alerts.append(alert)
    if receipt.failure and letter.receiver == "toast":  # a push that fails has still cost the server a turn
        turns = [moment for moment in ledger.turns_at.get("toast", []) if moment != letter.at]
        ledger = ledger._replace(turns_at=ledger.turns_at | {"toast": turns})
    if receipt.requests:
        ledger = ledger._replace(
            requests={utc_day(now): ledger.requests.get(utc_day(now), 0) + receipt.requests}
        )
    name = "notice" if letter.receiver == "hook" else letter.receiver
    return ledger._replace(alerts=alerts).with_outcome(name, receipt.failure, now)


def _after(delivery: Delivery, alert: Alert, letter: Letter, receipt: Receipt, now: float) -> Delivery:
    if receipt.failure:
        failed = delivery._replace(sending=None, failures=delivery.failures + 1, tried_at=now)
        return failed._replace(is_open=True, pushes=receipt.pushes) if receipt.pushes else failed
    done = delivery._replace(
        sending=None, failures=0, tried_at=now if LIMITS[letter.receiver].gap else letter.at
    )
    if letter.event == "ended":
        return done._replace(is_open=False, toast=None, pushes=[])
    return done._replace(
        round=round_of(alert, letter.at),
        is_open=letter.receiver == "hook" or bool(receipt.toast or receipt.pushes),
        toast=receipt.toast,
        pushes=receipt.pushes,
        knows_away=delivery.knows_away or receipt.away,
    )


def utc_day(moment: float) -> str:
    return str(int(moment // 86_400))
