import contextlib
import sqlite3
import time

import pytest

from tests.support.database import board


def test_blocked_tasks_of_every_board_need_attention(machine):
    machine.profile("work")
    board(machine.root / "kanban.db", ("t1", "Ship it", "work", "blocked"), ("t2", "Later", None, "todo"))
    board(machine.root / "kanban/boards/home/kanban.db", ("t1", "Paint", None, "blocked"))
    items = machine.harness()["attention"]
    assert [(item["kind"], item["profile"], item["detail"]) for item in items] == [
        ("kanban", "work", "Ship it"),
        ("kanban", "default", "Paint"),
    ]


def test_a_task_that_hermes_has_parked_for_a_person_needs_attention(machine):
    board(
        machine.root / "kanban.db", ("t1", "Stuck", None, "triage", 2), ("t2", "An idea", None, "triage", 0)
    )
    assert [(item["cause"], item["detail"]) for item in machine.harness()["attention"]] == [
        ("parked", "Stuck")
    ]


@pytest.mark.parametrize(
    ("assignee", "claim", "events", "causes"),
    [
        ("nobody", None, [], ["stranded"]),
        ("nobody", None, [("promoted", 1900), ("commented", 5)], ["stranded"]),
        ("nobody", None, [("promoted", 1700)], []),
        ("nobody", "a worker", [], []),
        ("Work", None, [], []),
        ("", None, [], []),
        (None, None, [], []),
    ],
)
def test_a_ready_task_that_no_profile_will_take(machine, assignee, claim, events, causes):
    machine.profile("work")
    path = board(machine.root / "kanban.db", ("t1", "Ship it", assignee, "ready"))
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("ALTER TABLE tasks ADD claim_lock")
        db.execute("ALTER TABLE tasks ADD created_at")
        db.execute("UPDATE tasks SET claim_lock = ?, created_at = ?", (claim, time.time() - 86_400))
        db.execute("CREATE TABLE task_events (task_id, kind, created_at)")
        rows = [(kind, time.time() - age) for kind, age in events]
        db.executemany("INSERT INTO task_events VALUES ('t1', ?, ?)", rows)
    assert [item["cause"] for item in machine.harness()["attention"]] == causes


@pytest.mark.parametrize(("setting", "causes"), [("{}", []), ("{review_dispatch: false}", ["in-review"])])
def test_a_review_that_hermes_leaves_to_a_person(machine, setting, causes):
    machine.write(".hermes/config.yaml", f"kanban: {setting}")
    board(machine.root / "kanban.db", ("t1", "Ship it", "default", "review"))
    assert [item["cause"] for item in machine.harness()["attention"]] == causes
