"""The one pure step: from the ledger and a status to the next ledger and the letters to send."""

from collections.abc import Mapping
from typing import NamedTuple

from ..rules.status_object import Harness
from . import escalation, life, raising
from .alert import Alert, Ledger
from .causes import ReceiverName
from .letters import LIMITS, Letter
from .phone import silence
from .screen import Screen, terminal_pid
from .telling import SCREEN_SECONDS, Teller, Wishes

WIDGET = "widget"  # the name of its notifier
PRIVACY_SECONDS = 900


class Step(NamedTuple):
    ledger: Ledger  # with the letters claimed. Store it before any is sent
    letters: list[Letter]
    due_at: float | None  # when the same status may call for more
    held_back: int  # how many toasts wait for their turn, or for the user to look away


def step(
    ledger: Ledger,
    statuses: list[Harness],
    wishes: Wishes,
    screen: Screen,
    now: float,
    under_way: Mapping[ReceiverName, int],
) -> Step:
    """Return what the statuses call for. `under_way` counts this notifier's unfinished sends.

    The statuses before the newest only end alerts, since what they raise may have been answered.
    """
    *backlog, harness = statuses
    for earlier in backlog:
        ledger = life.ended(ledger, raising.of_status(earlier), earlier, screen, now)
    raised = raising.of_status(harness)
    ledger = life.updated(ledger, raised, harness, screen, now)
    if not screen.defers:
        ledger = ledger._replace(
            alerts=silence.updated(ledger.alerts, harness.root, wishes.busy_for, screen, now)
        )
    ledger = _with_privacy(ledger, wishes, now)
    wishes = wishes._replace(private=wishes.private or now < ledger.private_until)

    teller = Teller(ledger, harness, wishes, screen, now, raised)
    for index in range(len(ledger.alerts)):
        teller.enrol(index)
    letters = []
    for receiver, limits in LIMITS.items():
        letters += teller.letters(receiver, limits.at_once - under_way.get(receiver, 0))

    alerts = life.with_reading(teller.alerts, harness, screen)  # the new too, now that it is told
    own = [alert for alert in alerts if alert.belongs_to(harness.root)]
    looks = [escalation.next_look(alert, now) for alert in own]
    looks += [_next_look(alert, harness, screen, now) for alert in own if not screen.defers]
    looks += [] if wishes.busy_for is None else [SCREEN_SECONDS]
    due_at = min([*teller.due_at, *(now + seconds for seconds in looks if seconds is not None)], default=None)
    ledger = ledger._replace(alerts=alerts, turns_at=teller.turns_at)
    return Step(ledger, letters, due_at, teller.held_back)


def _with_privacy(ledger: Ledger, wishes: Wishes, now: float) -> Ledger:
    """Return the ledger with the widget's privacy, which lapses unless the widget renews it."""
    is_renewed = PRIVACY_SECONDS / 2 < ledger.private_until - now <= PRIVACY_SECONDS
    if wishes.name != WIDGET or (wishes.private and is_renewed):
        return ledger
    return ledger._replace(private_until=now + PRIVACY_SECONDS if wishes.private else 0)


def _next_look(alert: Alert, harness: Harness, screen: Screen, now: float) -> float | None:
    """Return the seconds until the next look whether the user is back, or sees a finished turn."""
    if alert.ended_at is None and alert.is_away is not False:
        return SCREEN_SECONDS if alert.is_away else 1
    may_be_seen = alert.is_unread() and "seeing" in alert.row().read_by and terminal_pid(alert, harness)
    if not may_be_seen:
        return None
    if screen.input_at is None:
        is_likely = now - alert.since < life.FRESH_SECONDS
    else:  # it takes input to switch to a terminal, and the first after a pause causes a step
        is_likely = now - screen.input_at < SCREEN_SECONDS
    return escalation.LOOK_SECONDS if is_likely else SCREEN_SECONDS
