"""Who is told of an alert, and when. What a receiver is owed follows from the alert and its last delivery.

**Who.** `Wishes.wants` says which receivers a notifier wants told, by its mode and the cause's urgency. It
adds them to each alert that its program, the widget or `notify`, sees for the first time, or that has begun
since it started or last changed its wishes. So another mode replays nothing, and a notifier that is `off`
takes nothing from one beside it. Nobody is told of a `normal` item whose terminal is in view.

**What.** Each receiver hears once that the alert is `raised`, and of a wait once more as a `reminder`. The
toast and the hook then hear that it has `ended`: its cause is over, or its news has been read or is a week
old. A hidden alert is told to nobody, and `unhide` replays nothing.

**When.** At once, except that:

- a wait is held back while its terminal is in view, for HOLD_SECONDS or half its time at most;
- Do Not Disturb holds back a wait's toast and sound;
- waits within SOUND_GAP_SECONDS share one sound;
- of other toasts, BURST go out in WINDOW_SECONDS, the last of them as a summary of the rest;
- a letter that failed is tried again after FIRST_RETRY_SECONDS and then less often, while it is still true.

**A toast** is also taken down when its alert is hidden, when its notifier's mode no longer wants it, and when
its news is FRESH_SECONDS old. A wait's toast is put up afresh when the user returns (see `life.py`), and
without the user's words when privacy is turned on.

A letter is claimed in the ledger before it is sent, so that two notifiers never both send it.
"""

from typing import Literal, NamedTuple

from ..rules.status_object import Harness
from .alert import Alert, Delivery, Ledger, ReceiverName, Toast
from .life import FRESH_SECONDS
from .listing import MAX_AGE_SECONDS
from .screen import Screen

Mode = Literal["off", "attention", "all"]
Event = Literal["raised", "reminder", "ended"]

HOLD_SECONDS = 30  # a wait that is in view but unanswered for so long has no user in front of it
REMINDER_SECONDS = 300  # for a wait with no deadline; else it comes when a third of the time is left
SOUND_GAP_SECONDS = 3
BURST = 4
WINDOW_SECONDS = 30
FIRST_RETRY_SECONDS = 5
END_SECONDS = 3600  # for which an end is worth telling to the hook
LOOK_SECONDS = 2  # between two looks whether what holds a letter back has passed
JOINER = "\u2060"  # invisible


class Limits(NamedTuple):
    seconds: float  # that one send may take
    at_once: int
    longest_retry: float


LIMITS: dict[ReceiverName, Limits] = {
    "toast": Limits(seconds=45, at_once=1, longest_retry=15),
    "sound": Limits(seconds=15, at_once=1, longest_retry=300),
    "hook": Limits(seconds=15, at_once=8, longest_retry=300),
}


class Wishes(NamedTuple):
    """One notifier, and what it has been asked to do."""

    name: str  # its program, and for "notify" a pid after that
    mode: Mode = "attention"
    sound: bool = False
    has_hook: bool = False
    private: bool = False
    since: float = 0  # when it started, or last changed its mode or privacy
    awake_since: float = 0  # when it started or the machine woke. What failed earlier is tried at once

    def program(self) -> str:
        return self.name.partition(" ")[0]

    def wants(self, receiver: ReceiverName, alert: Alert) -> bool:
        urgency = alert.row().urgency
        if self.mode == "off" or urgency == "none" or (urgency == "low" and self.mode != "all"):
            return False
        return {"toast": True, "sound": self.sound and alert.is_wait(), "hook": self.has_hook}[receiver]


class Letter(NamedTuple):
    """One send to one receiver."""

    receiver: ReceiverName
    event: Event
    alerts: list[Alert]  # several for a summary, or for a sound that they share
    headline: str
    private: bool
    at: float


class Receipt(NamedTuple):
    """What has become of a letter."""

    failure: str = ""
    toast: Toast | None = None


def round_of(alert: Alert, now: float) -> int:
    """Return 2 once a wait's reminder is due, and else 1."""
    return 2 if alert.is_wait() and now >= _remind_at(alert) else 1


def _remind_at(alert: Alert) -> float:
    if alert.deadline is None:
        return alert.began() + REMINDER_SECONDS
    return alert.deadline - (alert.deadline - alert.began()) / 3


class Teller:
    """Works out the letters of one step. `alerts` and `toasts_at` then hold their claims."""

    def __init__(
        self,
        ledger: Ledger,
        harness: Harness,
        wishes: Wishes,
        screen: Screen,
        now: float,
        raised: list[Alert],
    ) -> None:
        self.alerts = list(ledger.alerts)
        self.toasts_at = ledger.toasts_at
        self.due_at: list[float] = []  # when another step may have more to send
        self.held_back = 0  # toasts
        self._harness = harness
        self._wishes = wishes
        self._screen = screen
        self._now = now
        # The most pressing come first, and before them what has ended, since its id may be back.
        self._ranks = {alert.id: rank for rank, alert in enumerate(raised)}
        own = [index for index, alert in enumerate(self.alerts) if alert.belongs_to(harness.root)]
        self._order = sorted(own, key=lambda index: self._ranks.get(self.alerts[index].id, -1))

    def enrol(self, index: int) -> None:
        """Add to an alert the receivers that this notifier wants told."""
        alert, wishes = self.alerts[index], self._wishes
        is_new = wishes.program() not in alert.weighed_by
        if not (is_new or alert.since >= wishes.since) or not self._is_current(alert):
            return
        if is_new:
            alert = self.alerts[index] = alert._replace(weighed_by=[*alert.weighed_by, wishes.program()])
        wanted = [name for name in LIMITS if name not in alert.told and wishes.wants(name, alert)]
        if not wanted or self._over_at(alert, "toast") is not None:
            return
        if not alert.told and alert.row().urgency == "normal" and self._screen.shows(alert, self._harness):
            self.alerts[index] = alert._replace(read_at=self._now)
        else:
            self.alerts[index] = alert._replace(told=alert.told | dict.fromkeys(wanted, Delivery()))

    def letters(self, receiver: ReceiverName, room: int) -> list[Letter]:
        """Claim and return the letters that are due to a receiver, as many as there is room for."""
        due: list[tuple[int, Event]] = []
        earlier_ids = set()
        for index in self._order:
            if receiver not in self.alerts[index].told or self.alerts[index].id in earlier_ids:
                continue
            self._settle(index, receiver)
            alert = self.alerts[index]
            event = self._owed(alert, receiver)
            if event or alert.told[receiver].sending:
                earlier_ids.add(alert.id)  # the events of one id arrive in order
            if (
                event
                and self._may_try(alert.told[receiver], receiver)
                and not self._is_held(alert, receiver, event)
            ):
                due.append((index, event))
        if not due or room <= 0:
            return []
        if receiver == "toast":
            return self._next_toast(due)
        if receiver == "sound":
            return self._one_sound([index for index, _ in due])
        return [self._claim(receiver, event, [index]) for index, event in due[:room]]

    def _settle(self, index: int, receiver: ReceiverName) -> None:
        """Change what a delivery owes, where that needs no letter."""
        alert = self.alerts[index]
        delivery, over_at = alert.told[receiver], self._over_at(alert, receiver)
        if alert.hidden_at is not None:
            self._change(index, receiver, round=round_of(alert, self._now))
        elif delivery.is_open and self._shows_too_much(alert, delivery):
            self._change(index, receiver, round=0)
        if over_at is not None and not delivery.is_open:
            self._change(index, receiver, failures=0)
        elif over_at is not None and receiver != "toast" and self._now - over_at > END_SECONDS:
            self._change(index, receiver, is_open=False)

    def _owed(self, alert: Alert, receiver: ReceiverName) -> Event | None:
        """Return what the receiver has yet to hear of an alert from this notifier."""
        delivery = alert.told[receiver]
        is_wanted = self._wishes.wants(receiver, alert)
        is_over = self._over_at(alert, receiver) is not None
        if receiver == "toast" and delivery.is_open:
            is_given_up = not is_wanted and delivery.sent_by == self._wishes.name
            if is_over or alert.hidden_at is not None or is_given_up or self._shows_too_much(alert, delivery):
                return "ended"
        if is_over:
            return "ended" if delivery.is_open and is_wanted else None
        if not is_wanted or alert.hidden_at is not None or not self._is_current(alert):
            return None
        if delivery.round < round_of(alert, self._now):
            return "reminder" if delivery.round else "raised"
        if alert.is_wait() and delivery.round == 1:
            self.due_at.append(_remind_at(alert))
        return None

    def _is_current(self, alert: Alert) -> bool:
        """Return whether the status shows it. An item that is only out of sight is not told meanwhile."""
        return alert.belongs_to(self._harness.root) and (alert.id in self._ranks or alert.is_listed)

    def _over_at(self, alert: Alert, receiver: ReceiverName) -> float | None:
        if alert.done_at() or alert.kind != "news":
            return alert.done_at()
        is_brief = receiver == "toast" and alert.row().urgency == "low"
        old_at = alert.began() + (FRESH_SECONDS if is_brief else MAX_AGE_SECONDS)
        return old_at if self._now >= old_at else None

    def _shows_too_much(self, alert: Alert, delivery: Delivery) -> bool:
        """Return whether a wait's toast has the user's words, and privacy has been turned on since."""
        has_words = delivery.toast is not None and not delivery.toast.private
        is_from_before = delivery.tried_at < self._wishes.since or delivery.sent_by == self._wishes.name
        return alert.is_wait() and has_words and self._wishes.private and is_from_before

    def _may_try(self, delivery: Delivery, receiver: ReceiverName) -> bool:
        """Return whether no send is under way, and the pause after a failed one is over."""
        pause = 0.0
        if delivery.sending:
            pause = LIMITS[receiver].seconds
        elif delivery.failures and delivery.tried_at >= self._wishes.awake_since:
            pause = min(
                FIRST_RETRY_SECONDS * 2 ** min(delivery.failures - 1, 10), LIMITS[receiver].longest_retry
            )
        if pause and abs(self._now - delivery.tried_at) < pause:
            self.due_at.append(self._now + LOOK_SECONDS if delivery.sending else delivery.tried_at + pause)
            return False
        return True

    def _is_held(self, alert: Alert, receiver: ReceiverName, event: Event) -> bool:
        if event == "ended" or not alert.is_wait():
            return False
        allowed = alert.deadline - alert.began() if alert.deadline else 2 * HOLD_SECONDS
        is_early = self._now < alert.began() + min(HOLD_SECONDS, allowed / 2)
        is_untold = not any(delivery.round for delivery in alert.told.values())
        is_in_view = is_early and is_untold and self._screen.shows(alert, self._harness)
        if is_in_view and receiver == "toast":
            self.held_back += 1
        if is_in_view or (receiver != "hook" and self._screen.is_quiet()):
            self.due_at.append(self._now + LOOK_SECONDS)
            return True
        return False

    def _next_toast(self, due: list[tuple[int, Event]]) -> list[Letter]:
        """Claim one letter: a wait's toast, else a toast to take down, else the next ordinary one."""
        for index, event in sorted(due, key=lambda each: each[1] == "ended"):
            if event == "ended" or self.alerts[index].is_wait():
                return [self._claim("toast", event, [index])]
        recent = [moment for moment in self.toasts_at if abs(self._now - moment) < WINDOW_SECONDS]
        if len(recent) >= BURST:
            self.held_back += len(due)
            self.due_at.append(min(recent) + WINDOW_SECONDS)
            return []
        self.toasts_at = [*recent, self._now]
        is_last = len(recent) == BURST - 1
        return [self._claim("toast", "raised", [index for index, _ in (due if is_last else due[:1])])]

    def _one_sound(self, indexes: list[int]) -> list[Letter]:
        sounds = [alert.told["sound"] for alert in self.alerts if "sound" in alert.told]
        if any(abs(self._now - each.tried_at) < SOUND_GAP_SECONDS and not each.failures for each in sounds):
            for index in indexes:
                self._change(index, "sound", round=round_of(self.alerts[index], self._now))
            return []
        return [self._claim("sound", "raised", indexes)]

    def _claim(self, receiver: ReceiverName, event: Event, indexes: list[int]) -> Letter:
        alerts = [self.alerts[index] for index in indexes]
        headline = self._headline(alerts) if receiver == "toast" else event
        for index in indexes:
            self._change(index, receiver, sent_by=self._wishes.name, tried_at=self._now, sending=headline)
        return Letter(receiver, event, alerts, headline, self._wishes.private, self._now)

    def _headline(self, alerts: list[Alert]) -> str:
        """Return a toast's headline. Omarchy takes a toast down by its headline, so each wait's differs."""
        if len(alerts) > 1:
            return f"Hermes: {len(alerts)} more things to look at"
        host, title = alerts[0].subject.host, alerts[0].title
        rest = f" on {host}: {title}" if host else f": {title}"
        toasts = [alert.told["toast"] for alert in self.alerts if "toast" in alert.told]
        taken = {each.sending for each in toasts} | {each.toast.headline for each in toasts if each.toast}
        forms = (f"Hermes{JOINER * count}{rest}" for count in range(len(taken) + 1))
        return next(form for form in forms if form not in taken or not alerts[0].is_wait())

    def _change(self, index: int, receiver: ReceiverName, **changes: object) -> None:
        alert = self.alerts[index]
        delivery = alert.told[receiver]._replace(**changes)  # type: ignore[arg-type]
        self.alerts[index] = alert.with_delivery(receiver, delivery)


def recorded(ledger: Ledger, letter: Letter, receipt: Receipt, now: float) -> Ledger:
    """Return the ledger with what has become of a letter."""
    ids = {alert.id for alert in letter.alerts}
    alerts = []
    for alert in ledger.alerts:
        delivery = alert.told.get(letter.receiver)
        if delivery and alert.id in ids and delivery.sending and delivery.tried_at == letter.at:
            alert = alert.with_delivery(letter.receiver, _after(delivery, alert, letter, receipt, now))
        alerts.append(alert)
    has_taken_no_turn = receipt.failure and letter.receiver == "toast"
    toasts_at = [moment for moment in ledger.toasts_at if not (has_taken_no_turn and moment == letter.at)]
    name = "notice" if letter.receiver == "hook" else letter.receiver
    return ledger._replace(alerts=alerts, toasts_at=toasts_at).with_outcome(name, receipt.failure, now)


def _after(delivery: Delivery, alert: Alert, letter: Letter, receipt: Receipt, now: float) -> Delivery:
    if receipt.failure:
        return delivery._replace(sending=None, failures=delivery.failures + 1, tried_at=now)
    done = delivery._replace(sending=None, failures=0)
    if letter.event == "ended":
        return done._replace(is_open=False, toast=None)
    has_end = letter.receiver == "hook" or receipt.toast is not None
    return done._replace(round=round_of(alert, letter.at), is_open=has_end, toast=receipt.toast)
