import json

import pytest

from tests.support.database import board
from tests.support.machine import RECORD

VIEWS = ["--format=json", "--format=text", "--format=line", "--format=waybar", "--doctor"]


@pytest.fixture(autouse=True)
def secrets(machine, database):
    node = {"online": True, "host": "SECRET"}
    machine.write(RECORD, {"balance": "SECRET", "currentSessionTitle": "SECRET", "nodes": {"pi": node}})
    store = database()
    store.session("one", 1, title="SECRET", input_tokens=5, estimated_cost_usd=77.77, cost_status="estimated")
    store.session("two", 2, title=None, cwd="/srv/SECRET")
    pid = machine.gateway(platforms={"discord": {"state": "fatal", "error_message": "SECRET"}}).pid
    machine.record_turn("one", "approval", pid)
    machine.write(
        machine.profile("work") / "gateway_state.json",
        {"gateway_state": "startup_failed", "exit_reason": "SECRET"},
    )
    machine.jobs({"name": "SECRET", "last_status": "error", "last_error": "SECRET"})
    board(machine.root / "kanban.db", ("t", "SECRET", None, "blocked"))
    machine.write(".hermes/kanban/boards/SECRET/kanban.db", "not a database, and long enough to say so")


@pytest.mark.parametrize("view", VIEWS)
def test_no_view_shows_words_or_money(machine, view):
    assert "SECRET" in machine.output(view) or view == "--format=line"
    private = machine.output(view, "--private", "--budget=77.77")
    assert [word for word in ("SECRET", "77.77", "cost unknown") if word in private] == []


def test_everything_else_stays(machine):
    def outline(status):
        harness = status["harness"]
        rows = [
            (row["id"], row.get("tokens"))
            for name in ("attention", "sessions", "cron")
            for row in harness[name]
        ]
        return json.dumps([rows, harness["state"], harness["bell"], status["version"], status["nodesOnline"]])

    assert outline(machine.status("--private")) == outline(machine.status())
    assert (machine.harness("--private")["private"], machine.harness()["private"]) == (True, False)
