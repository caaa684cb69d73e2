"""A month's spending is what every session that was ever seen added in it, by its latest figures."""

import shutil
import sqlite3
import tempfile
import time
from collections import Counter
from datetime import date, datetime
from pathlib import Path

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from hermes_harness.base.environment import Environment
from hermes_harness.base.survey import Survey
from hermes_harness.money import reading
from hermes_harness.money.amounts import summed
from hermes_harness.probes import profiles
from hermes_harness.status import Options, collect
from tests.support.machine import Machine
from tests.support.stateful import run_seeded

START = datetime(2026, 12, 30, 12).timestamp()
TABLES = {"sessions": "id", "session_model_usage": "session_id", "messages": "session_id"}
ANY = st.integers(0, 99)


class Plain:
    """One session, as the rule has it."""

    def __init__(self):
        self.tokens = Counter()  # by month
        self.usd = Counter()
        self.unpriced = Counter()
        self.latest_in = []  # the databases that have its latest figures
        self.stale_in = []
        self.backup = None


class Spending(RuleBasedStateMachine):
    """After each act a watcher polls, and saves what it has seen."""

    clock = None

    def __init__(self):
        super().__init__()
        self.clock["now"] = START
        self.scratch = tempfile.TemporaryDirectory()
        self.machine = Machine(Path(self.scratch.name) / "home")
        self.stores = [self.machine.database()]
        self.sessions = {}
        self.memory = {}
        self.names = iter(range(999))

    def teardown(self):
        self.machine.close()
        self.scratch.cleanup()

    def pick(self, number, condition):
        names = [name for name, plain in self.sessions.items() if condition(plain)]
        return names[number % len(names)], self.sessions[names[number % len(names)]]

    def has_live(self):
        return any(plain.latest_in for plain in self.sessions.values())

    def call(self, name, store, tokens, task=""):
        self.clock["now"] += 60
        cost = None if task == "unpriced" else tokens / 100
        store.call(name, tokens, cost=cost, status=cost and "estimated", task=task, reply=f"at {time.time()}")
        plain, month = self.sessions[name], time.strftime("%Y-%m", time.localtime(time.time()))
        plain.tokens[month] += tokens
        plain.usd[month] += cost or 0
        plain.unpriced[month] += cost is None
        plain.stale_in += [each for each in plain.latest_in if each is not store]
        plain.latest_in = [store]

    def rows_of(self, name, store):
        return {
            table: store.db.execute(f"SELECT * FROM {table} WHERE {key} = ?", [name]).fetchall()
            for table, key in TABLES.items()
        }

    def remove(self, name, store):
        plain = self.sessions[name]
        if store in plain.latest_in:
            plain.backup = self.rows_of(name, store)
        plain.latest_in = [each for each in plain.latest_in if each is not store]
        plain.stale_in = [each for each in plain.stale_in if each is not store]
        for table, key in TABLES.items():
            store.db.execute(f"DELETE FROM {table} WHERE {key} = ?", [name])

    def insert(self, name, rows, store):
        self.remove(name, store)
        for table, its_rows in rows.items():
            for row in its_rows:
                cells = [None, *row[1:]] if table == "messages" else row
                store.db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", cells)
        self.sessions[name].latest_in.append(store)

    @initialize()
    def begin_with_two_profiles(self):
        self.add_profile()
        self.begin(0, 5, "cli")

    @rule(where=ANY, tokens=st.integers(1, 9000), source=st.sampled_from(["cli", "cron", "api_server"]))
    def begin(self, where, tokens, source):
        name, store = f"{source}_job_2027_{next(self.names)}", self.stores[where % len(self.stores)]
        self.sessions[name] = Plain()
        store.session(name, None, source=source)
        self.call(name, store, tokens)

    @precondition(has_live)
    @rule(which=ANY, tokens=st.integers(1, 9000), task=st.sampled_from(["", "", "title", "unpriced"]))
    def use(self, which, tokens, task):
        name, plain = self.pick(which, lambda plain: plain.latest_in)
        self.call(name, plain.latest_in[-1], tokens, task)

    @precondition(has_live)
    @rule(which=ANY, factor=st.sampled_from([0.25, 2]))
    def correct(self, which, factor):
        name, plain = self.pick(which, lambda plain: plain.latest_in)
        for store in plain.latest_in:
            for table in ("sessions", "session_model_usage"):
                change = "SET estimated_cost_usd = estimated_cost_usd * ?"
                store.db.execute(f"UPDATE {table} {change} WHERE {TABLES[table]} = ?", [factor, name])
        plain.usd = Counter({month: usd * factor for month, usd in plain.usd.items()})

    @precondition(has_live)
    @rule(which=ANY)
    def retry(self, which):
        name, plain = self.pick(which, lambda plain: plain.latest_in)
        plain.latest_in[0].db.execute("DELETE FROM messages WHERE session_id = ?", [name])
        self.call(name, plain.latest_in[0], 7)

    @precondition(has_live)
    @rule(which=ANY)
    def delete(self, which):
        name, plain = self.pick(which, lambda plain: plain.latest_in)
        self.remove(name, plain.latest_in[0])

    @rule(which=ANY, where=ANY)
    def copy_or_restore(self, which, where):
        name, plain = self.pick(which, lambda _: True)
        rows = self.rows_of(name, plain.latest_in[0]) if plain.latest_in else plain.backup
        self.insert(name, rows, self.stores[where % len(self.stores)])

    def add_profile(self, name=None):
        self.stores.append(self.machine.database(self.machine.profile(name or f"p{next(self.names)}")))

    @rule()
    def rename_a_profile_and_give_its_name_to_a_new_one(self):
        store = self.stores[-1]
        if len(self.stores) in (2, 3):
            store.close()
            folder = store.path.parent
            store.path = folder.rename(folder.with_name(f"p{next(self.names)}")) / "state.db"
            store.db = sqlite3.connect(store.path, isolation_level=None)
            self.add_profile(folder.name)

    @precondition(lambda self: len(self.stores) > 2)
    @rule()
    def delete_a_profile(self):
        store = self.stores.pop(1)
        for name in self.sessions:
            self.remove(name, store)
        store.close()
        shutil.rmtree(store.path.parent)

    @rule(hours=st.sampled_from([13, 30, 400]))
    def wait(self, hours):
        self.clock["now"] += hours * 3600

    @rule()
    def lose_the_cache(self):
        shutil.rmtree(self.machine.home / ".cache", ignore_errors=True)

    @rule(days=st.sampled_from([-32, 32]))
    def poll_with_a_wrong_clock(self, days):
        self.poll(days * 86_400)

    def poll(self, ahead=0):
        env = Environment(self.machine.env, now=time.time() + ahead, memory=self.memory)
        harness = collect(Survey(env), Options(skip_nodes=True)).harness
        reading.save(env, harness.root)
        assert (harness.problems, harness.usage.incomplete) == ([], False)
        return env, harness.usage.month

    @invariant()
    def the_rule_holds(self):
        env, month = self.poll()
        this_month = month.days[0].date[:7]
        present = [plain for plain in self.sessions.values() if plain.latest_in or plain.stale_in]
        gone = [plain for plain in self.sessions.values() if plain not in present]
        assert month.tokens == sum(plain.tokens[this_month] for plain in present)
        expected = [sum(plain.usd[this_month] for plain in group) for group in (present, gone)]
        assert [month.cost_usd or 0, month.removed_usd or 0] == pytest.approx(expected, abs=1e-5)
        has_unpriced = any(plain.unpriced[this_month] for plain in present)
        assert (month.cost_partial or month.cost_usd is None) == has_unpriced

        if this_month != "2026-12":
            folders = profiles.gather(Survey(env), None).folders
            december = summed(reading.of_month(env, folders, date(2026, 12, 1), date(2027, 1, 1), {}).spends)
            everyone = self.sessions.values()
            assert december.tokens == sum(plain.tokens["2026-12"] for plain in everyone)
            assert december.usd == pytest.approx(sum(plain.usd["2026-12"] for plain in everyone), abs=1e-5)


def test_each_dollar_counts_once_and_in_its_month(monkeypatch):
    monkeypatch.setattr(Spending, "clock", {})
    monkeypatch.setattr("time.time", lambda: Spending.clock.get("now", START))
    run_seeded(Spending, examples=12, steps=25)
