"""Runs the step on the stored ledger, and sends each letter on a thread, so that none holds up another."""

import math
import os
import threading
import time
from collections import Counter, deque
from collections.abc import Callable

from .. import cache, hooks
from ..base.environment import Environment
from ..base.errors import ActError, SourceError
from ..base.survey import Survey
from ..probes import process
from ..rules.status_object import Harness
from . import ledger, letters, listing, trouble
from .alert import Ledger, Observer
from .letters import LIMITS, Letter, Receipt
from .phone import settings, silence
from .receivers import RECEIVERS
from .screen import Screen
from .step import Step, step
from .telling import Mode, Wishes

MAX_BACKLOG = 100
LIVING_SECONDS = 3  # after which a notifier is taken for one that stays


class Notifier:
    """`act` is called from one thread at a time. `on_receipt` is called when a send is over."""

    def __init__(
        self, name: str, screen_of: Callable[[Environment], Screen], on_receipt: Callable[[], None]
    ) -> None:
        self.held_back = 0  # these three are as the last step left them
        self.failure = ""  # why a toast that is due cannot be sent
        self.due_at = math.inf
        self._screen_of = screen_of
        self._on_receipt = on_receipt
        self._wishes = Wishes(name, since=math.inf)
        self._awake_since = math.inf
        self._asleep = 0.0
        self._started_at = time.monotonic()
        self._busy_since: float | None = None
        self._statuses: deque[Harness] = deque(maxlen=MAX_BACKLOG)
        self._newest: Harness | None = None
        self._under_way: list[tuple[Letter, threading.Thread]] = []
        self._receipts: deque[tuple[Letter, Receipt]] = deque()

    def offer(self, harness: Harness) -> None:
        """Hand in a status for the next step."""
        self._statuses.append(harness)

    def wish(self, now: float, mode: Mode, *, sound: bool, private: bool) -> None:
        wishes = self._wishes
        since = wishes.since if (mode, private) == (wishes.mode, wishes.private) else now
        self._wishes = wishes._replace(mode=mode, sound=sound, private=private, since=min(since, now))

    def is_due(self, now: float) -> bool:
        return bool(self._statuses or self._receipts) or now >= self.due_at

    def is_sending(self) -> bool:
        return bool(self._under_way)

    def act(self, env: Environment) -> Harness | None:
        """Record the receipts, step, and start the sends. Return the status that it went by."""
        began = time.monotonic()
        statuses = [self._statuses.popleft() for _ in range(len(self._statuses))]
        statuses = statuses or ([self._newest] if self._newest else [])
        if not statuses:
            return None
        self._newest = newest = statuses[-1]
        receipts = self._take_receipts()
        under_way = Counter(letter.receiver for letter, _ in self._under_way)
        wishes, screen = self._present_wishes(env, newest), self._screen_of(env)
        tries: list[tuple[Ledger, Step]] = []

        def stepped(before: Ledger) -> Ledger:
            # What another notifier has stored meanwhile must not seem to lie in the future.
            now = env.now + time.monotonic() - began
            current, its_screen = _with_observer(_recorded(before, receipts, env), screen, newest.root)
            done = step(current, statuses, wishes, its_screen, now, under_way)
            tries.append((before, done))
            return done.ledger

        ledger.STORE.edit(env, stepped)
        before, done = tries[-1]
        for letter in done.letters:
            self._start(env, letter, screen)
        self.held_back = done.held_back
        self.failure = _toast_failure(done.ledger, newest)
        self.due_at = math.inf if done.due_at is None else done.due_at
        if before != done.ledger and _shown(before, newest, env) != _shown(done.ledger, newest, env):
            cache.ring(env)
        return newest

    def wait_for_sends(self, seconds: float) -> None:
        """Wait for each send that is under way, for so long at most."""
        for _, thread in self._under_way:
            thread.join(seconds / len(self._under_way))

    def record_receipts(self, env: Environment) -> None:
        """Store what has become of the sends so far, and start no other."""
        if receipts := self._take_receipts():
            ledger.STORE.edit(env, lambda before: _recorded(before, receipts, env))

    def leave(self, env: Environment) -> None:
        """Cancel the message that would report this machine as silent, or leave that to the next notifier."""
        root = self._newest.root if self._newest else None
        waiting = silence.delivery(ledger.STORE.read(Survey(env)).alerts, root)
        if waiting is None or waiting.sent_by != self._wishes.name:
            return
        ledger.STORE.edit(
            env, lambda before: before._replace(alerts=silence.ended(before.alerts, root, env.now))
        )
        self._started_at = math.inf  # so that it posts no other
        time.sleep(LIMITS["phone"].gap)
        self.act(Environment(env.variables))
        self.wait_for_sends(LIMITS["phone"].seconds)
        self.record_receipts(Environment(env.variables))

    def look_again(self) -> None:
        """Step at once, if anything waits for a look at the screen."""
        self.due_at = 0 if self.due_at < math.inf else math.inf

    def _take_receipts(self) -> list[tuple[Letter, Receipt]]:
        receipts = [self._receipts.popleft() for _ in range(len(self._receipts))]
        over = {id(letter) for letter, _ in receipts}
        self._under_way = [each for each in self._under_way if id(each[0]) not in over]
        return receipts

    def _present_wishes(self, env: Environment, harness: Harness) -> Wishes:
        """Return the wishes. Their times never lie in the future, whatever is done to the clock."""
        has_woken = env.asleep > self._asleep + 1
        self._asleep = env.asleep
        self._awake_since = env.now if has_woken else min(self._awake_since, env.now)
        phone, began = settings.of(env), silence.busy_since(harness)
        self._busy_since = began and min(began, self._busy_since or began)
        busy_for = None
        if self._busy_since and phone and phone.can_cancel:
            lives = time.monotonic() - self._started_at >= LIVING_SECONDS
            busy_for = env.now - self._busy_since if lives else 0
        return self._wishes._replace(
            has_hook=hooks.exists(env, "notice"),
            has_phone=phone is not None,
            awake_since=self._awake_since,
            busy_for=busy_for,
        )

    def _start(self, env: Environment, letter: Letter, screen: Screen) -> None:
        def send() -> None:
            receipt = Receipt("failed unexpectedly")
            try:
                receipt = RECEIVERS[letter.receiver](env, letter, screen)
            except (ActError, SourceError) as error:
                receipt = Receipt(str(error))
            finally:
                self._receipts.append((letter, receipt))
                self._on_receipt()

        thread = threading.Thread(target=send, daemon=True)
        thread.start()
        self._under_way.append((letter, thread))


def _recorded(stored: Ledger, receipts: list[tuple[Letter, Receipt]], env: Environment) -> Ledger:
    for letter, receipt in receipts:
        stored = letters.recorded(stored, letter, receipt, env.now)
    return stored


def _with_observer(stored: Ledger, screen: Screen, root: str | None) -> tuple[Ledger, Screen]:
    """Return the ledger with the process that observes input, and the screen with whether that is another."""
    other = None if stored.observer and stored.observer.pid == os.getpid() else stored.observer
    if other and is_observing(other):
        return stored, screen._replace(defers=screen.input_at is None and other.root == root)
    own = process.find(os.getpid()) if screen.input_at is not None else None
    return stored._replace(observer=Observer(own.pid, own.start_ticks, root) if own else None), screen


def is_observing(observer: Observer) -> bool:
    found = process.find(observer.pid)
    return found is not None and found.start_ticks == observer.start_ticks


def _shown(stored: Ledger, harness: Harness, env: Environment) -> object:
    """Return what a status shows of the ledger, and the alerts that the observer has yet to hear of."""
    unweighed = [alert.id for alert in stored.alerts if stored.observer and alert.weighed_by == ["notify"]]
    has_news_for_observer = stored.observer and stored.observer.pid != os.getpid() and unweighed
    shown = listing.of(stored.alerts, harness.root, env.now)
    return shown, trouble.problems(stored, env.now), has_news_for_observer


def _toast_failure(stored: Ledger, harness: Harness) -> str:
    deliveries = [
        alert.told["toast"]
        for alert in stored.alerts
        if "toast" in alert.told and alert.belongs_to(harness.root)
        if not alert.done_at() and alert.hidden_at is None
    ]
    outcome = stored.outcomes.get("toast")
    is_failing = outcome and outcome.has_failed() and any(delivery.failures for delivery in deliveries)
    return outcome.failure if outcome and is_failing else ""
