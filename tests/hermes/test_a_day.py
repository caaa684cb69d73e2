"""A day's use shows every wait and every failure, and no problem, no false item and no prompt."""

import time

import pytest

from tests.hermes.driver import MODEL_PORT, turns
from tests.support import eventually
from tests.support.machine import SENDER, kinds

VIEWS = ["--format=json", "--format=text", "--format=line", "--format=waybar", "--doctor"]


class Onlooker:
    """Looks all the time, as the widget would, and keeps the cause of every item that it has seen."""

    def __init__(self, machine):
        self.machine = machine
        self.seen = {}
        machine.program("notify-send", SENDER)

    def until(self, condition):
        def look(harness):
            assert (harness["problems"], "SECRET" in str(harness)) == ([], False)
            self.seen |= {item["id"]: item["cause"] for item in harness["attention"]}
            return condition(harness)

        harness = self.machine.until(look)
        shown = [self.machine.output(view) for view in VIEWS] + self.machine.notify()
        assert "SECRET" not in str(shown)
        return harness

    def reaches(self, *states):
        return self.until(lambda harness: turns(harness) == sorted(states))

    def causes(self):
        return list(self.seen.values())


@pytest.fixture
def onlooker(hermes, bare):
    hermes.enable_companion()
    return Onlooker(bare)


def test_an_approval_after_a_fallback(hermes, onlooker):
    fallback = {"provider": "custom", "model": "mock-model", "base_url": f"http://127.0.0.1:{MODEL_PORT}/v1"}
    hermes.configure(fallback_providers=[fallback | {"api_key": "dummy"}])
    send = hermes.terminal("-m", "broke")
    send("SECRET SLOW DANGER")
    onlooker.reaches("approval")
    send("")
    onlooker.reaches("finished")
    assert onlooker.causes() == ["approval"]
    assert [entry["title"] for entry in onlooker.machine.harness()["happenings"]] == [
        "mock-model has taken over"
    ]


@pytest.mark.parametrize("release", ["0.22.2"])
def test_retries_an_interrupt_a_password_a_new_session_and_cut_off_replies(hermes, bare, onlooker, release):
    def errors():
        return (bare.root / "logs/agent.log").read_text().count("auto-recovery cycle 1")

    bare.program("sudo", "exit 1")
    send = hermes.terminal()
    send("SECRET BUSY")
    onlooker.until(lambda _: errors())  # the retries are spent, and Hermes waits to start over
    time.sleep(2)
    assert onlooker.reaches("working")["state"] == "working"
    send("\x03", enter=False)
    onlooker.reaches("interrupted")
    send("RECOVER")
    onlooker.reaches("finished")
    send("SECRET SUDO")
    assert onlooker.reaches("question")["state"] == "waiting"
    send("")
    (first,) = onlooker.reaches("finished")["sessions"]
    assert onlooker.causes() == ["password"]

    hermes.configure(approvals={"mode": "manual", "destructive_slash_confirm": False})
    send("/new")
    onlooker.until(lambda harness: harness["sessions"][0]["activity"] == "closed")
    send("CUT SECRET")
    harness = onlooker.until(lambda harness: len(turns(harness)) == 2 and harness["state"] != "working")
    assert (harness["sessions"][1]["id"], onlooker.causes()) == (first["id"], ["password", "failed"])


def test_a_gateway_with_a_job_that_works_and_one_that_fails_once(hermes, bare, onlooker):
    hermes.with_webhook(with_chat=True)
    hermes.run("cron", "create", "every 1h", "Digest the SECRET")
    hermes.run("cron", "create", time.strftime("%FT%T", time.localtime(time.time() + 5)), "SECRET FAIL")
    hermes.run("cron", "run", bare.harness()["cron"][1]["id"])
    time.sleep(5)
    hermes.gateway()
    eventually((bare.root / "cron/ticker_heartbeat").exists, 120)
    onlooker.until(kinds)
    hermes.say("SECRET DANGER")
    harness = onlooker.reaches("approval")
    assert (onlooker.causes(), "HTTP 400" in harness["attention"][1]["detail"]) == (
        ["failed", "approval"],
        True,
    )


@pytest.mark.parametrize("release", ["0.22.2"])
def test_without_the_companion_a_subagent_in_the_background_is_work(hermes, bare, release):
    hermes.terminal()("DELEGATE")
    replied = """SELECT 1 FROM messages JOIN sessions s ON s.id = session_id
        WHERE source = 'cli' AND content = 'Mock reply'"""
    bare.until(lambda harness: harness["sessions"])
    eventually(lambda: hermes.query(replied), 60)
    time.sleep(0.5)
    assert [row["activity"] for row in bare.harness()["sessions"]] == ["working"]


def test_a_task_that_is_blocked_twice_is_parked(hermes, bare):
    hermes.run("kanban", "create", "Ship it")
    (task,) = [word for word in hermes.run("kanban", "list").split() if word.startswith("t_")]
    for step in (["block", task, "why"], ["unblock", task], ["block", task, "why"]):
        hermes.run("kanban", *step)
    assert [item["cause"] for item in bare.harness()["attention"]] == ["parked"]
