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
