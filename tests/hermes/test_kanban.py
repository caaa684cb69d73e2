import contextlib
import json
import sqlite3

import pytest


@pytest.mark.parametrize("release", ["0.22.2"])
def test_a_stranded_task_and_a_review_that_nobody_takes(hermes, bare, release):
    def create(title, assignee):
        return json.loads(hermes.run("kanban", "create", title, "--assignee", assignee, "--json"))["id"]

    def items():
        return {item["taskId"]: item["cause"] for item in bare.harness()["attention"]}

    stranded = create("Paint", "nobody")
    reviewed = create("Ship it", "default")
    hermes.run("kanban", "request-review", reviewed)
    assert items() == {}
    with contextlib.closing(sqlite3.connect(bare.root / "kanban.db", isolation_level=None)) as db:
        db.execute("UPDATE task_events SET created_at = created_at - 86400")
    diagnosed = json.loads(hermes.judge("kanban", "diagnostics", "--json"))
    found = [(task["task_id"], each["kind"]) for task in diagnosed for each in task["diagnostics"]]
    assert found == [(stranded, "stranded_in_ready")]
    assert items() == {stranded: "stranded"}
    hermes.configure(kanban={"review_dispatch": False})
    assert items() == {stranded: "stranded", reviewed: "in-review"}
