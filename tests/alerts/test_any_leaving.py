"""However the user comes and goes, each escalated alert reaches the phone and the hook, and none twice.

Two notifiers step one ledger, while receivers fail, the machine is suspended and a notifier is killed. The
examples are the same at each run.
"""

from collections import Counter

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from hermes_harness.alerts import letters, telling
from hermes_harness.alerts.alert import Ledger, Toast
from hermes_harness.alerts.screen import Screen
from hermes_harness.alerts.step import step
from tests.support.records import DAY, NOW, ago, harness, item
from tests.support.stateful import run_seeded

pytestmark = pytest.mark.quick


class Leaving(RuleBasedStateMachine):
    @initialize(mode=st.sampled_from(["off", "attention"]))
    def begin(self, mode):
        usual = {"has_hook": True, "has_phone": True, "since": NOW}
        self.notifiers = [telling.Wishes("widget", mode, **usual), telling.Wishes("notify 1", **usual)]
        self.ledger = Ledger(news_since=NOW - DAY)
        self.now = self.input_at = NOW
        self.is_typing, self.is_locked = True, False
        self.items, self.failing = {}, set()
        self.must, self.must_not = set(), set()  # be pushed, if it stays open
        self.pushes, self.hooked, self.on_phone = Counter(), {}, {}
        self.may_repeat = set()
        self.kills_next = False

    @rule(is_wait=st.booleans())
    def raise_one(self, is_wait):
        self.now += 1
        kind = {"kind": "approval", "cause": "approval"} if is_wait else {"cause": "failed"}
        name = f"item {self.now}"
        self.items[name] = item(id=name, since=ago(NOW - self.now), **kind)
        self.run(4)
        if self.is_locked:
            self.must.add(name)
        elif self.is_typing and not is_wait:
            self.must_not.add(name)

    @rule(data=st.data())
    def end_one(self, data):
        if self.items:
            del self.items[data.draw(st.sampled_from(list(self.items)))]
            self.run(2)

    @rule(locks=st.booleans())
    def leave(self, locks):
        self.is_typing, self.is_locked = False, locks
        self.run(2)

    @rule()
    def come_back(self):
        self.is_typing, self.is_locked = True, False
        self.run(2)

    @rule()
    def stay_as_it_is(self):
        self.run(70, pace=10)
        self.must |= {name for name in self.items if self.input_at < float(name.split()[1])}

    @rule(receiver=st.sampled_from(["phone", "hook"]))
    def break_or_mend(self, receiver):
        self.failing ^= {receiver}

    @rule()
    def suspend(self):
        self.now += 900
        self.is_typing, self.is_locked = False, True
        self.notifiers = [each._replace(awake_since=self.now) for each in self.notifiers]
        self.run(2)
        self.must |= {name for name, each in self.items.items() if each.kind == "approval"}

    @rule()
    def kill_between_a_send_and_its_record(self):
        self.kills_next = True

    def run(self, seconds, pace=1):
        for _ in range(0, seconds, pace):
            self.now += pace
            self.input_at = self.now if self.is_typing else self.input_at
            for wishes in self.notifiers * 2:
                self.poll(wishes)
            self.notifiers.reverse()

    def poll(self, wishes):
        status = harness(attention=list(self.items.values()), observed_at=self.now)
        observes = wishes.name == "widget"
        is_away = self.is_locked or (observes and self.now - self.input_at >= 150)
        input_at = self.input_at if observes else None
        screen = Screen(lambda _: None, lambda: is_away, lambda: False, input_at, defers=not observes)
        done = step(self.ledger, [status], wishes, screen, self.now, {})
        self.ledger = done.ledger
        for letter in done.letters:
            is_failure = letter.receiver in self.failing
            receipt = letters.Receipt("it failed") if is_failure else self.receive(letter, is_away)
            if self.kills_next and not is_failure and letter.receiver != "toast":
                self.kills_next = False
                self.may_repeat |= {alert.id for alert in letter.alerts}
            else:
                self.ledger = letters.recorded(self.ledger, letter, receipt, self.now)

    def receive(self, letter, is_away):
        names = [alert.id for alert in letter.alerts]
        if letter.receiver == "toast":
            return letters.Receipt(toast=Toast(letter.headline, 1, "", private=False))
        if letter.receiver == "hook":
            self.hooked.setdefault(names[0], []).append((letter.event, letter.is_away or is_away))
            return letters.Receipt(away=letter.is_away or is_away)
        if letter.event == "ended":
            self.on_phone.pop(letter.alerts[0].told["phone"].pushes[0], None)
            return letters.Receipt()
        self.pushes.update((name, letter.event) for name in names)
        self.on_phone[names[0]] = names
        return letters.Receipt(pushes=[names[0]])

    def teardown(self):
        if not hasattr(self, "ledger"):
            return
        self.failing, self.kills_next = set(), False
        self.run(600, pace=15)
        pushed = {name for name, _ in self.pushes}
        assert self.must & self.items.keys() <= pushed
        assert not self.must_not & pushed
        assert {name for (name, _), count in self.pushes.items() if count > 1} <= self.may_repeat
        for name in self.must & self.items.keys():
            assert any(away for _, away in self.hooked[name])
        for name, told in self.hooked.items():
            events = [event for event, _ in told]
            if name not in self.may_repeat:
                assert (events[0], events.count("raised")) == ("raised", 1)
                assert [index for index, each in enumerate(events) if each == "ended"] == (
                    [] if name in self.items else [len(events) - 1]
                )
        for names in self.on_phone.values():
            assert set(names) & (self.items.keys() | self.may_repeat)


def test_each_escalated_alert_arrives_and_none_twice():
    run_seeded(Leaving, examples=40, steps=20)
