"""The cache never changes a fact, whatever Hermes does to its database.

The examples are the same at each run.
"""

import json
import time
from collections import Counter
from datetime import datetime

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from hermes_harness.money import catching_up
from hermes_harness.probes.state_db import high_water, history
from tests.support.database import Database

DAY = 86_400
START = datetime(2027, 1, 3, 22).timestamp()
ACTS = """
    begin begin job worker subagent resume resume side_call compress retry archive prune midnight nothing
    legacy switch_model
""".split()
ACT_LISTS = st.lists(st.tuples(st.sampled_from(ACTS), st.integers(0, 40)), min_size=1, max_size=3)
BY_MODEL = """
    SELECT model, sum(input_tokens) FROM (
        SELECT model, input_tokens FROM session_model_usage
        UNION ALL SELECT model, max(0, input_tokens - (
            SELECT total(input_tokens) FROM session_model_usage WHERE session_id = s.id)) FROM sessions s)
    GROUP BY model HAVING sum(input_tokens) > 0"""
OWN = """
    SELECT id FROM sessions WHERE source = 'cli' AND end_reason IS NOT 'compression' AND title != 'worker'"""
LATEST = f"""{OWN} AND NOT archived
    ORDER BY (SELECT max(timestamp) FROM messages WHERE session_id = sessions.id) DESC LIMIT 4"""


class Hermes:
    """Writes as Hermes does. All of its sessions begin in the month, so plain SQL can add them up."""

    def __init__(self, store, clock):
        self.store = store
        self.db = store.db
        self.clock = clock
        self.begun = 0

    def pick(self, number, query=OWN):
        ids = [session for (session,) in self.db.execute(query)]
        return ids[number % len(ids)] if ids else self.begin(number)

    def begin(self, number, prefix="s", **columns):
        self.begun += 1
        name = f"{prefix}{self.begun}"
        self.store.session(name, None, **columns)
        self.store.call(name, 100 + number, model=f"model{number % 3}", cost=number % 4 / 7 or None)
        return name

    def legacy(self, number):
        """A session from before the usage table."""
        self.begun += 1
        self.store.session(f"s{self.begun}", 0, input_tokens=500 + number)

    def switch_model(self, number):
        session = self.pick(number, f"{OWN} AND id NOT IN (SELECT session_id FROM session_model_usage)")
        self.db.execute("UPDATE sessions SET model = ? WHERE id = ?", [f"model{number % 3}", session])

    def job(self, number):
        self.begin(number, source="cron", prefix=f"cron_job{number % 2}_20270103_")

    def worker(self, number):
        self.store.message(self.begin(number, title="worker"), 1, "user", f"work kanban task t_{number:08x}")

    def subagent(self, number):
        self.begin(number, source="subagent", parent_session_id=self.pick(number))

    def resume(self, number):
        self.store.call(self.pick(number), 1000 + number, model=f"model{number % 2}", cost=0.1)

    def side_call(self, number):
        self.store.call(self.pick(number), 10, model="small", task="review")

    def compress(self, number):
        session = self.pick(number)
        self.store.call(session, 50, model="small", task="compression")
        self.db.execute("UPDATE sessions SET end_reason = 'compression' WHERE id = ?", [session])
        self.begin(number, parent_session_id=session)

    def retry(self, number):
        session = self.pick(number)
        self.db.execute("DELETE FROM messages WHERE session_id = ?", [session])
        self.store.call(session, 7)

    def archive(self, number):
        self.db.execute("UPDATE sessions SET archived = NOT archived WHERE id = ?", [self.pick(number)])

    def prune(self, number):
        session = self.pick(
            number, "SELECT id FROM sessions WHERE parent_session_id ISNULL AND end_reason ISNULL"
        )
        self.db.execute("UPDATE sessions SET parent_session_id = NULL WHERE parent_session_id = ?", [session])
        for table, column in (
            ("messages", "session_id"),
            ("session_model_usage", "session_id"),
            ("sessions", "id"),
        ):
            self.db.execute(f"DELETE FROM {table} WHERE {column} = ?", [session])
        if number % 2:
            self.db.execute("VACUUM")

    def costs_by_owner(self):
        """The cost of each job, and of each conversation under its newest id."""
        rows = self.db.execute("SELECT id, parent_session_id, source FROM sessions").fetchall()
        heirs = {parent: name for name, parent, source in rows if parent and source == "cli"}
        heirs |= {name: parent for name, parent, source in rows if parent and source == "subagent"}
        query = "SELECT total(estimated_cost_usd) FROM session_model_usage WHERE session_id = ?"
        costs = Counter()
        for name, _, source in rows:
            owner = name.split("_")[1] if source == "cron" else name
            while owner in heirs:
                owner = heirs[owner]
            costs[owner] += self.db.execute(query, [name]).fetchone()[0]
        return costs

    def midnight(self, _number):
        self.clock["now"] += DAY / 2

    def nothing(self, _number):
        pass


@pytest.fixture
def clock(monkeypatch):
    """With limits so small that a few sessions pass them all."""
    moment = {"now": START}
    monkeypatch.setattr("time.time", lambda: moment["now"])
    for module, name, value in (
        (catching_up, "RECENT", 2),
        (catching_up, "BATCH", 3),
        (high_water, "STEP", 4),
        (history, "MAX_LISTED", 4),
    ):
        monkeypatch.setattr(module, name, value)
    return moment


def fresh(machine, tmp_path):
    for path in tmp_path.glob("fresh/*/*.*"):
        path.unlink()
    machine.env["XDG_CACHE_HOME"] = str(tmp_path / "fresh")
    harness = facts(machine)
    del machine.env["XDG_CACHE_HOME"]
    return harness


def facts(machine):
    harness = json.loads(machine.output())["harness"]
    assert (harness["problems"], harness["usage"]["incomplete"]) == ([], False)
    return {name: harness[name] for name in ("sessions", "usage", "profiles", "cron")}


@settings(
    phases=[Phase.generate],
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
@given(rounds=st.lists(ACT_LISTS, min_size=5, max_size=10))
def test_a_cached_refresh_equals_a_fresh_one_and_plain_sql(machine, clock, tmp_path, rounds):
    clock["now"] = START
    for path in [*machine.root.glob("state.db*"), *machine.home.glob(".cache/hermes-harness/*.*")]:
        path.unlink()
    hermes = Hermes(Database(machine.root), clock)
    machine.jobs({}, {})
    opening = [(act, number) for act in ("legacy", "begin", "side_call") for number in range(7)]
    for acts in [opening, *rounds]:
        for act, number in acts:
            clock["now"] += 60
            getattr(hermes, act)(number)
        cached = facts(machine)
        assert cached == fresh(machine, tmp_path)
        month = cached["usage"]["month"]
        assert {row["model"]: row["tokens"] for row in month["models"]} == dict(hermes.db.execute(BY_MODEL))
        (cost,) = hermes.db.execute("SELECT total(estimated_cost_usd) FROM session_model_usage").fetchone()
        assert (month["costUsd"] or 0) == pytest.approx(cost, abs=1e-5)
        parts = hermes.costs_by_owner()
        assert sum(parts.values()) == pytest.approx(cost)
        listed = {row["id"]: row["costUsd"] or 0 for row in cached["sessions"]}
        listed |= {job["id"]: job["monthCostUsd"] or 0 for job in cached["cron"]}
        assert listed == pytest.approx({owner: parts[owner] for owner in listed}, abs=1e-5)
        costliest = sorted(parts.values(), reverse=True)[:5]
        assert [row["costUsd"] or 0 for row in month["top"]] == pytest.approx(costliest, abs=1e-5)
        assert [(row["id"],) for row in cached["sessions"]] == hermes.db.execute(LATEST).fetchall()
        assert cached["profiles"][0]["sessionCount"] == len(hermes.db.execute(OWN).fetchall())
    hermes.store.close()


def test_the_sums_are_made_anew_in_a_new_month(machine, database, clock, tmp_path):
    clock["now"] = START
    hermes = Hermes(database(), clock)
    totals = Counter()
    for number in range(36):
        hermes.begin(number)
        totals[time.localtime(clock["now"]).tm_mon] += 100 + number
        cached = facts(machine)
        assert cached == fresh(machine, tmp_path)
        assert cached["usage"]["month"]["tokens"] == list(totals.values())[-1]
        clock["now"] += DAY * 0.9


def test_a_large_history_lists_at_once_and_is_summed_bit_by_bit(machine, database, clock, monkeypatch):
    monkeypatch.setattr(catching_up, "ROWS_A_REFRESH", 12)
    monkeypatch.setattr(history, "CHILDREN_A_REFRESH", 2)
    clock["now"] = START
    hermes = Hermes(database(), clock)
    hermes.begin(0)
    for _ in range(3):
        clock["now"] += 60
        hermes.compress(0)
    for _ in range(30):
        hermes.job(0)
    clock["now"] += 600
    looks = [machine.harness() for _ in range(3)]
    assert [look["sessions"][0]["id"] for look in looks] == ["s4"] * 3
    assert [look["usage"]["incomplete"] for look in looks] == [True, True, False]
    assert [look["profiles"][0]["sessionCount"] for look in looks] == [None, 1, 1]
    assert looks[-1]["usage"]["month"]["tokens"] == 34 * 100 + 3 * 50


def test_sums_that_pass_the_deadline_cost_nothing_else(machine, database, monkeypatch):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    monkeypatch.setattr(catching_up.Reader, "sessions", lambda reader, *_: reader._db.execute(endless))
    database().session("one", input_tokens=5)
    harness = machine.harness()
    assert (harness["sessions"][0]["id"], harness["problems"]) == ("one", [])
    assert (harness["usage"]["incomplete"], harness["usage"]["month"]["tokens"]) == (True, None)
