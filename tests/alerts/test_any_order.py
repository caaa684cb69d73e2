"""Any order of events loses no alert, doubles none and brings none back. A wait has one reminder.

Hermes's files, the poll, the stores and the notifier are real, and the screen is a dictionary. The examples
are the same at each run.
"""

import shutil
import tempfile
import time
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
)

from hermes_harness import presence
from hermes_harness.alerts import ledger
from hermes_harness.alerts.letters import REMINDER_SECONDS
from hermes_harness.alerts.notifier import Notifier
from hermes_harness.alerts.receivers import toast
from hermes_harness.base.environment import Environment
from hermes_harness.base.errors import ActError
from hermes_harness.base.survey import Survey
from hermes_harness.status import Options, collect
from tests.support.machine import Machine, settle
from tests.support.stateful import run_seeded

pytestmark = pytest.mark.quick

JOBS = ["job-a", "job-b"]


class AlertLife(RuleBasedStateMachine):
    """An approval is named by its `reason`, and a job by its name. Both are in the body of its toast."""

    def __init__(self):
        super().__init__()
        self.machine = Machine(Path(tempfile.mkdtemp()))
        self.now = time.time()
        self.waits = {}  # each open approval, and when it began
        self.failing = set()
        self.unreadable = set()
        self.sends_fail = False
        self.reminded = set()
        self.statuses = []  # that have been acted on in full
        # What should be, going by the polls so far.
        self.known = set()
        self.owed = set()
        self.told = set()
        self.hidden = set()
        # What is.
        self.screen = {}
        self.sent = []
        self.patch = mock.patch.multiple(
            toast, send=self.send, _take_down=self.withdraw, _server=lambda _: ""
        )
        self.patch.start()
        self.restart()

    def teardown(self):
        self.patch.stop()
        shutil.rmtree(self.machine.home)

    def send(self, _env, message):
        if self.sends_fail:
            raise ActError("no service")
        (name,) = [name for name in [*self.waits, *JOBS] if name in message.body.split(" · ")]
        self.sent.append(name)
        self.screen[len(self.sent)] = name
        return len(self.sent)

    def withdraw(self, _env, alert):
        if shown := alert.told["toast"].toast:
            del self.screen[shown.number]

    def env(self):
        self.now += 31  # so that no toast has to wait its turn
        return Environment(self.machine.env, now=self.now)

    def status(self):
        self.machine.jobs(
            *[{"name": job, "last_status": "error" if job in self.failing else "ok"} for job in JOBS]
        )
        usual = {"session": "s", "state": "approval"}
        turns = [usual | {"since": since, "reason": name} for name, since in self.waits.items()]
        path = self.machine.record_turns(turns)
        for source, file in (("jobs", ".hermes/cron/jobs.json"), ("companion", path)):
            if source in self.unreadable:
                self.machine.write(file, "{")
        return collect(Survey(self.env()), Options(skip_nodes=True, sums=False)).harness

    def is_judged(self, name):
        return ("jobs" if name in JOBS else "companion") not in self.unreadable

    def raised(self):
        return {name for name in [*self.waits, *self.failing] if self.is_judged(name)}

    @staticmethod
    def name_of(item):
        return item.reason or item.detail

    @rule()
    def ask(self):
        self.now += 1
        self.waits[f"wait-{self.now}"] = self.now
        self.poll()

    @precondition(lambda self: self.waits)
    @rule(data=st.data())
    def answer(self, data):
        del self.waits[data.draw(st.sampled_from(list(self.waits)))]
        self.poll()

    @rule(job=st.sampled_from(JOBS))
    def fail_or_recover(self, job):
        self.failing ^= {job}
        self.poll()

    @rule(source=st.sampled_from(["jobs", "companion"]))
    def break_or_mend_a_source(self, source):
        self.unreadable ^= {source}
        self.poll()

    @rule()
    def break_or_mend_the_service(self):
        self.sends_fail = not self.sends_fail
        self.poll()

    @precondition(lambda self: self.raised())
    @rule(data=st.data())
    def hide_one(self, data):
        status = self.status()
        item = data.draw(st.sampled_from(status.attention))
        ledger.hide(self.env(), item.id, status)
        self.hidden.add(self.name_of(item))
        self.poll()

    @rule()
    def restart(self):
        self.notifier = Notifier("one", presence.of, lambda: None)
        shutil.rmtree(self.machine.home / ".cache", ignore_errors=True)

    @precondition(lambda self: self.statuses)
    @rule(data=st.data())
    def late_status(self, data):
        before = (dict(self.screen), list(self.sent))
        env = Environment(self.machine.env, now=self.last_poll_at)  # when no reminder has come due
        settle(self.notifier, data.draw(st.sampled_from(self.statuses)), lambda: env)
        assert (self.screen, self.sent) == before

    def poll(self):
        status = self.status()
        before = len(self.sent)
        env = self.env()
        settle(self.notifier, status, lambda: env)
        self.last_poll_at = self.now
        late = {name for name, since in self.waits.items() if self.now >= int(since) + REMINDER_SECONDS}

        raised = self.raised()
        over = {name for name in self.known | self.hidden if self.is_judged(name) and name not in raised}
        self.told -= over
        self.hidden -= over
        shown = raised - self.hidden
        self.owed &= self.waits.keys() | self.known - over
        self.owed |= (shown - self.known) | (shown & late - self.reminded)
        self.known = (self.known | raised) - over
        self.reminded |= raised & late
        due = set() if self.sends_fail else self.owed & shown
        self.owed -= due
        self.told |= due | (raised & self.hidden)
        self.statuses += [status] if not self.owed & shown else []
        assert sorted(self.sent[before:]) == sorted(due)
        assert {self.name_of(item): item.hidden for item in status.attention} == {
            name: name in self.hidden for name in raised
        }

    @invariant()
    def each_open_alert_has_its_one_toast(self):
        assert sorted(self.screen.values()) == sorted(self.told - self.hidden)


def test_nothing_is_lost_doubled_or_brought_back():
    run_seeded(AlertLife, examples=20, steps=25)
