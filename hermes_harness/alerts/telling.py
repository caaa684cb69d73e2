"""Who is told of an alert, and when. What a receiver is owed follows from the alert and its last delivery.

**Who.** `Wishes.wants` says which receivers a notifier wants told, by its mode and the cause's urgency. It
adds them to each alert that its program, the widget or `notify`, sees for the first time, or that has begun
since it started or last changed its wishes. So another mode replays nothing, and a notifier that is `off`
takes nothing from one beside it. A `normal` item or finished work has no toast if its terminal is in view.

**What.** Each receiver hears once that the alert is `raised`, and of a wait once more as a `reminder`. All
but the sound then hear that it has `ended`: its cause is over, or its news has been read or is a week old. A
hidden alert is told to nobody, and `unhide` replays nothing.

**The phone** hears only of what has been escalated (see `escalation.py`), and gets no reminder of a wait
that has been seen. **The hook** hears of an escalation as a `reminder`, if it was told that the user is here.

**When.** At once, except that:

- a wait's toast and sound are held back while its terminal is in view, for HOLD_SECONDS or half its time;
- Do Not Disturb holds them back too;
- waits within SOUND_GAP_SECONDS share one sound;
- of other toasts, and of other pushes, BURST go out in WINDOW_SECONDS, the last as a summary of the rest;
- after MANY_REQUESTS in a day, the phone gets no news and no clears, to leave room for the items;
- a letter that failed is tried again after FIRST_RETRY_SECONDS and then less often, while it is still true.

**A push** is also cleared when its alert is hidden. **A toast** is taken down then, when its notifier's mode
no longer wants it, and when its news is FRESH_SECONDS old. A wait's toast is put up afresh when the user
returns (see `life.py`), and without the user's words when privacy is turned on.

A letter is claimed in the ledger before it is sent, so that two notifiers never both send it.
"""

from typing import Literal, NamedTuple

from ..rules.status_object import Harness
from .alert import Alert, Delivery, Ledger
from .causes import ReceiverName
from .letters import LIMITS, Event, Letter, remind_at, round_of, utc_day
from .life import FRESH_SECONDS
from .listing import MAX_AGE_SECONDS
from .screen import Screen

Mode = Literal["off", "attention", "all"]

HOLD_SECONDS = 30  # a wait that is in view but unanswered for so long has no user in front of it
SOUND_GAP_SECONDS = 3
BURST = 4
WINDOW_SECONDS = 30
FIRST_RETRY_SECONDS = 5
END_SECONDS = 3600  # for which an end is worth telling to the hook or the phone
MANY_REQUESTS = 150  # ntfy.sh allows 250
LOOK_SECONDS = 2  # between two looks whether what holds a letter back has passed
SCREEN_SECONDS = 15  # between two looks whether the user has gone or is back
JOINER = "\u2060"  # invisible


class Wishes(NamedTuple):
    """One notifier, and what it has been asked to do."""

    name: str  # its program, and for "notify" a pid after that
    mode: Mode = "attention"
    sound: bool = False
    has_hook: bool = False
    has_phone: bool = False
    private: bool = False
    since: float = 0  # when it started, or last changed its mode or privacy
    awake_since: float = 0  # when it started or the machine woke. What failed earlier is tried at once
    busy_for: float | None = None  # for how long Hermes has worked, if silence is to be reported

    def program(self) -> str:
        return self.name.partition(" ")[0]

    def wants(self, receiver: ReceiverName, alert: Alert) -> bool:
        row = alert.row()
        is_low_but_wanted = row.urgency == "low" and self.mode == "all" and receiver != "phone"
        is_worth_it = row.urgency not in ("low", "none") or is_low_but_wanted or receiver in row.also
        is_set_up = {"toast": True, "sound": self.sound and alert.is_wait(), "hook": self.has_hook}
        return self.mode != "off" and is_worth_it and is_set_up.get(receiver, self.has_phone)


class Teller:
    """Works out the letters of one step. `alerts` and `turns_at` then hold their claims."""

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
        self.turns_at = dict(ledger.turns_at)
        self.due_at: list[float] = []  # when another step may have more to send
        self.held_back = 0  # toasts
        self._is_sparing = ledger.requests.get(utc_day(now), 0) >= MANY_REQUESTS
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
        names: list[ReceiverName] = list(LIMITS) if is_new or alert.since >= wishes.since else []
        if alert.is_wait() and alert.told:  # it still needs the user, whenever the phone was set up
            names.append("phone")
        if not names or not self._is_current(alert):
            return
        if is_new:
            alert = self.alerts[index] = alert._replace(weighed_by=[*alert.weighed_by, wishes.program()])
        if alert.done_at():
            return
        wanted = {name: Delivery() for name in names if name not in alert.told and wishes.wants(name, alert)}
        if self._over_at(alert, "toast") is not None:
            wanted.pop("toast", None)
        is_quiet_in_view = alert.row().urgency == "normal" or "seeing" in alert.row().read_by
        if "toast" in wanted and is_quiet_in_view and self._screen.shows(alert, self._harness):
            wanted["toast"] = Delivery(round=1)
        if (
            "phone" in wanted
            and not alert.is_wait()
            and self._now - (alert.escalated_at or self._now) > WINDOW_SECONDS
        ):
            wanted["phone"] = Delivery(round=1)  # it was escalated before there was a phone
        if wanted:
            self.alerts[index] = alert._replace(told=alert.told | wanted)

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
        if receiver in ("toast", "phone"):
            return self._next_in_turn(receiver, due)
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
        if receiver == "phone":
            over_at = over_at or alert.hidden_at
        if over_at is not None and not delivery.is_open:
            self._change(index, receiver, failures=0)
        elif over_at is not None and receiver != "toast" and self._now - over_at > END_SECONDS:
            self._change(index, receiver, is_open=False, failures=0)
        if receiver == "phone" and not alert.waits_on_server():
            self._settle_push(index)

    def _settle_push(self, index: int) -> None:
        """Leave out what there is no room for today, and keep a summary up for the last of its alerts."""
        alert = self.alerts[index]
        delivery = alert.told["phone"]
        if self._is_sparing and alert.escalated_at and alert.row().urgency == "low" and not delivery.round:
            self._change(index, "phone", round=1, failures=0)
        if delivery.is_open and (self._over_at(alert, "phone") or alert.hidden_at is not None):
            others = [
                each.told["phone"] for each in self.alerts if each is not alert and "phone" in each.told
            ]
            if self._is_sparing or any(each.is_open and each.pushes == delivery.pushes for each in others):
                self._change(index, "phone", is_open=False, failures=0)

    def _owed(self, alert: Alert, receiver: ReceiverName) -> Event | None:
        """Return what the receiver has yet to hear of an alert from this notifier."""
        delivery = alert.told[receiver]
        is_wanted = self._wishes.wants(receiver, alert)
        is_over = self._over_at(alert, receiver) is not None
        if delivery.is_open and (receiver == "toast" or (alert.waits_on_server() and self._wishes.has_phone)):
            is_given_up = not is_wanted and delivery.sent_by == self._wishes.name
            if is_over or alert.hidden_at is not None or is_given_up or self._shows_too_much(alert, delivery):
                return "ended"
        if is_over or (receiver == "phone" and alert.hidden_at is not None):
            return "ended" if delivery.is_open and is_wanted else None
        if not is_wanted or alert.hidden_at is not None or not self._is_current(alert):
            return None
        if receiver == "phone" and (not alert.escalated_at or (delivery.round and alert.seen_at)):
            return None
        if delivery.round < round_of(alert, self._now):
            return "reminder" if delivery.round else "raised"
        if alert.is_wait() and delivery.round == 1:
            self.due_at.append(remind_at(alert))
        if alert.escalated_at and delivery.knows_away is False:
            if self._screen.is_observed() or self._screen.is_away():
                return "reminder"
            # Where input is not observed, the hook's `away` is Omarchy's word alone.
            self.due_at.append(self._now + (LOOK_SECONDS if alert.is_wait() else SCREEN_SECONDS))
        return None

    def _is_current(self, alert: Alert) -> bool:
        """Return whether the status shows it. An item that is only out of sight is not told meanwhile."""
        is_shown = alert.id in self._ranks or alert.is_listed or alert.waits_on_server()
        return alert.belongs_to(self._harness.root) and is_shown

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
        pause = LIMITS[receiver].gap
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
        if event == "ended" or not alert.is_wait() or receiver not in ("toast", "sound"):
            return False
        allowed = alert.deadline - alert.began() if alert.deadline else 2 * HOLD_SECONDS
        is_early = self._now < alert.began() + min(HOLD_SECONDS, allowed / 2)
        is_untold = not any(alert.told[name].round for name in alert.told.keys() & {"toast", "sound"})
        is_in_view = is_early and is_untold and self._screen.shows(alert, self._harness)
        if is_in_view and receiver == "toast":
            self.held_back += 1
        if is_in_view or self._screen.is_quiet():
            self.due_at.append(self._now + LOOK_SECONDS)
            return True
        return False

    def _next_in_turn(self, receiver: ReceiverName, due: list[tuple[int, Event]]) -> list[Letter]:
        """Claim one letter: a wait's, else an end, else the next ordinary one or their summary."""
        for index, event in sorted(due, key=lambda each: each[1] == "ended"):
            if event == "ended" or self.alerts[index].is_wait() or self.alerts[index].waits_on_server():
                return [self._claim(receiver, event, [index])]
        recent = [at for at in self.turns_at.get(receiver, []) if abs(self._now - at) < WINDOW_SECONDS]
        if len(recent) >= BURST:
            self.held_back += len(due)
            self.due_at.append(min(recent) + WINDOW_SECONDS)
            return []
        self.turns_at[receiver] = [*recent, self._now]
        is_last = len(recent) == BURST - 1
        return [self._claim(receiver, "raised", [index for index, _ in (due if is_last else due[:1])])]

    def _one_sound(self, indexes: list[int]) -> list[Letter]:
        sounds = [alert.told["sound"] for alert in self.alerts if "sound" in alert.told]
        if any(abs(self._now - each.tried_at) < SOUND_GAP_SECONDS and not each.failures for each in sounds):
            for index in indexes:
                self._change(index, "sound", round=round_of(self.alerts[index], self._now))
            return []
        return [self._claim("sound", "raised", indexes)]

    def _claim(self, receiver: ReceiverName, event: Event, indexes: list[int]) -> Letter:
        alerts = [self.alerts[index] for index in indexes]
        alert = alerts[0]
        headline = self._headline(alerts, receiver)
        is_gone = alert.seen_at is None or alert.told[receiver].knows_away is False
        is_away = bool(alert.escalated_at) and event != "ended" and is_gone and self._screen.is_observed()
        for index in indexes:
            self._change(index, receiver, sent_by=self._wishes.name, tried_at=self._now, sending=headline)
        return Letter(receiver, event, alerts, headline, self._wishes.private, self._now, is_away)

    def _headline(self, alerts: list[Alert], receiver: ReceiverName) -> str:
        """Return a letter's headline. Omarchy takes a toast down by that, so each wait's differs."""
        if len(alerts) > 1:
            return f"Hermes: {len(alerts)} more things to look at"
        host, title = alerts[0].subject.host, alerts[0].title
        rest = f" on {host}: {title}" if host else f": {title}"
        if receiver != "toast":
            return f"Hermes{rest}"
        toasts = [alert.told["toast"] for alert in self.alerts if "toast" in alert.told]
        taken = {each.sending for each in toasts} | {each.toast.headline for each in toasts if each.toast}
        forms = (f"Hermes{JOINER * count}{rest}" for count in range(len(taken) + 1))
        return next(form for form in forms if form not in taken or not alerts[0].is_wait())

    def _change(self, index: int, receiver: ReceiverName, **changes: object) -> None:
        alert = self.alerts[index]
        delivery = alert.told[receiver]._replace(**changes)  # type: ignore[arg-type]
        self.alerts[index] = alert.with_delivery(receiver, delivery)
