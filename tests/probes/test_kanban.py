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
