"""Hermes 0.19 stores a kanban worker with the source `cli`. It is left out as one of source `kanban` is."""

import json
import sqlite3

import pytest

from hermes_harness.base.environment import Environment
from hermes_harness.probes.state_db.history import History
from hermes_harness.probes.state_db.lineage import Lineage
from hermes_harness.probes.state_db.schema import Schema

PROMPT = "work kanban task t_0123abcd"


def listed_and_counted(machine):
    harness = machine.harness()
    assert harness["problems"] == []
    return [row["id"] for row in harness["sessions"]], harness["profiles"][0]["sessionCount"]


def found(machine, *words):
    return [row["id"] for row in json.loads(machine.run("hermes-harness", "find", *words).stdout)]


@pytest.mark.parametrize(("release", "source"), [(13, "cli"), (19, "cli"), (22, "cli"), (22, "kanban")])
def test_a_worker_and_its_offspring_are_left_out_but_paid_for(machine, database, release, source):
    store = database(release=release, searchable=True)
    columns = {"source": source, "input_tokens": 100}
    store.session("mine", 50, title="A reply")
    store.worker("worker", 40, end_reason="compression", **columns)
    store.session("helper", 30, parent_session_id="worker", **columns)
    store.session("continued", 20, parent_session_id="worker", **columns)
    store.session("subagent", 10, parent_session_id="continued", **columns | {"source": "subagent"})
    for _cold_then_cached in range(2):
        assert listed_and_counted(machine) == (["mine"], 1)
    status = machine.status()
    assert (status["currentSessionId"], status["harness"]["usage"]["models"][0]["tokens"]) == ("mine", 400)
    assert [found(machine, word) for word in ("reply", "kanban", "worker", "continued")] == [
        ["mine"],
        [],
        [],
        [],
    ]


@pytest.mark.parametrize("source", ["cli", "kanban"])
@pytest.mark.parametrize("session", ["worker", "continued"])
@pytest.mark.parametrize(("state", "has_row"), [("working", False), ("failed", False), ("approval", True)])
def test_a_workers_turn_gets_a_row_only_if_it_waits(machine, database, source, session, state, has_row):
    store = database(release=19)
    store.worker("worker", source=source, end_reason="compression")
    store.session("continued", 30, source=source, parent_session_id="worker")
    machine.record_turn(session, state, machine.process().pid)
    assert listed_and_counted(machine) == ([session] * has_row, 0)


@pytest.mark.parametrize(
    ("prompt", "source", "is_worker"),
    [
        (PROMPT, "cli", True),
        (f"{PROMPT}\n\n[Image attached at: /srv/a.png]\n[screenshot]", "cli", True),
        (f"[The user attached an image. Here's what it contains:\na cat]\n\n{PROMPT}", "cli", True),
        (f"{PROMPT} with me", "cli", False),
        (f"{PROMPT}\n\nand then rest", "cli", False),
        (f"please {PROMPT}", "cli", False),
        (PROMPT.capitalize(), "cli", False),
        ("work kanban task t_whatever", "cli", False),
        ("work kanban task", "cli", False),
        (None, "cli", False),
        (PROMPT, "telegram", False),
    ],
)
def test_only_the_dispatchers_own_prompt_marks_a_worker(machine, database, prompt, source, is_worker):
    database(release=19).worker("one", prompt=prompt, source=source)
    assert listed_and_counted(machine) == (([], 0) if is_worker else (["one"], 1))


def test_a_later_prompt_or_a_branch_of_a_worker_is_the_users(machine, database):
    store = database(release=19)
    store.worker("chat", 90, prompt="hello")
    store.message("chat", 80, "user", PROMPT)
    store.worker("worker", 70)
    store.worker("branch", 60, parent_session_id="worker", model_config='{"_branched_from": "worker"}')
    assert listed_and_counted(machine) == (["branch", "chat"], 2)


def test_a_refresh_before_the_first_prompt_leaves_no_wrong_count(machine, database):
    store = database(release=19)
    store.session("worker", None)
    store.session("chat", None)
    assert listed_and_counted(machine) == ([], 2)
    store.message("worker", 0, "user", PROMPT)
    assert listed_and_counted(machine) == ([], 1)
    store.message("chat", 0, "user", "hello")
    for _decided_then_cached in range(2):
        assert listed_and_counted(machine) == (["chat"], 1)


def test_workers_do_not_use_up_the_limit_of_a_search(machine, database):
    store = database(release=19, searchable=True)
    store.worker("mine", 90, prompt="tidy the kanban board")
    for number in range(5):
        store.worker(f"worker{number}")
    assert found(machine, "--limit=1", "kanban") == ["mine"]


@pytest.fixture
def crowded(database):
    """Twenty chats, and thousands of workers that are all more recent."""
    store = database(release=19)
    store.db.execute("BEGIN")
    for number in range(20):
        store.worker(f"s{number}", 9000 + number, prompt="hello")
    for number in range(3000):
        store.worker(f"worker{number}")
    store.db.execute("COMMIT")
    return store


def test_thousands_of_workers_add_no_work_to_a_cached_refresh(machine, crowded):
    db, steps = crowded.db, []
    schema = Schema(db)

    def refresh():
        history = History(Environment(machine.env), db, str(crowded.path), schema)
        lineage = Lineage(db, schema)
        answer = [chain[0].id for chain in history.latest(lineage)], history.count(lineage)
        history.store()
        return answer

    expected = ([f"s{number}" for number in range(15)], 20)
    assert refresh() == expected
    db.set_progress_handler(lambda: steps.append(100), 100)
    assert refresh() == expected
    assert sum(steps) < 10_000


def test_a_count_that_passes_the_deadline_continues_where_it_stopped(machine, crowded):
    db, counts = crowded.db, []
    schema = Schema(db)
    while not counts or (counts[-1] is None and len(counts) < 20):
        db.set_progress_handler(None, 0)
        history = History(Environment(machine.env), db, str(crowded.path), schema)
        db.set_progress_handler(lambda: True, 50_000)
        try:
            counts.append(history.count(Lineage(db, schema)))
        except sqlite3.OperationalError:
            counts.append(None)
        history.store()
    assert (counts[0], counts[-1]) == (None, 20)
