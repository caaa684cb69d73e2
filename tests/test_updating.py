"""An update in the middle of things: an earlier release's own code runs first, and then today's."""

import json
import time

import pytest

from tests.support import RELEASES, eventually, release
from tests.support.database import board
from tests.support.machine import kill, kinds
from tests.support.plugin import Plugin

APPROVAL = "Hermes: Approval needed"
COLOURED = "\x1b[31mDisk\x1b[0m full"


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    return {version: release(version, tmp_path_factory.mktemp("release") / version) for version in RELEASES}


@pytest.fixture(params=["1.1", "1.2"])
def old(machine, releases, request):
    """Runs a command of an earlier release, and gives what it printed."""

    def run(script, *args, stdin=""):
        done = machine.run(script, *args, stdin=stdin, code=releases[request.param])
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run


@pytest.fixture(autouse=True)
def sessions(machine, database):
    """Two sessions that have been compressed. The companion knows each by the id that it had before."""
    machine.program("omarchy-notification-dismiss", 'echo "$1" >>"$HOME/dismissed"')
    store = database()
    for name in ("s", "t"):
        store.session(name, 900, end_reason="compression")
        store.session(f"{name}2", parent_session_id=name, title=None)


def turn(session, state, **more):
    return {"session": session, "platform": "cli", "state": state, "since": time.time() - 5} | more


def furnish(machine):
    """One item of each kind whose id is no longer made as 1.1 made it, and a task, whose id still is."""
    waited = {"approval": {"since": time.time() - 70, "until": time.time() - 10, "timedOut": True}}
    machine.record_turns(
        [turn("s", "approval"), turn("t", "failed", startedAt=time.time() - 80, waited=waited)]
    )
    machine.gateway(platforms={"discord": {"state": "fatal", "error_message": COLOURED}})
    machine.jobs({"last_status": "error", "last_error": COLOURED})
    failed = {"gateway_state": "startup_failed", "exit_reason": COLOURED}
    machine.write(machine.profile("work") / "gateway_state.json", failed)
    board(machine.root / "kanban.db", ("t1", "Ship it", None, "blocked"))
    return ["approval", "turn", "turn", "gateway", "platform", "cron", "kanban"]


def hidden(machine):
    return [item["hidden"] for item in machine.harness()["attention"]]


def test_what_it_hid_stays_hidden_until_its_cause_is_over(machine, old):
    expected = furnish(machine)
    for item in json.loads(old("hermes-status"))["harness"]["attention"]:
        old("hermes-harness", "hide", item["id"])
    assert kinds(machine.harness()) == expected
    for _ in range(2):
        assert (hidden(machine), machine.notify()) == ([True] * 7, [])
    machine.jobs({})
    machine.notify()
    machine.jobs({"last_status": "error", "last_error": COLOURED})
    assert machine.notify() == ["Hermes: Scheduled job failed|default · Task 0: Disk full"]


def test_what_it_notified_is_not_sent_again(machine, old):
    expected = furnish(machine)
    old("hermes-harness", "notify", stdin=old("hermes-status"))
    assert (kinds(machine.harness()), len(machine.lines("toasts"))) == (expected, 5)
    machine.clocks.update(now=time.time() + 60, awake=time.monotonic() + 60)  # so that none waits its turn
    assert (machine.notify_here(), machine.notify_here(), machine.lines("dismissed")) == ([], [], [])


@pytest.mark.parametrize("polls", [0, 1], ids=["during the update", "after it"])
@pytest.mark.parametrize("jobs", ['{"jobs": []}', "{"], ids=["all is sound", "beside a problem"])
def test_its_toast_comes_down_when_its_approval_is_answered(machine, old, polls, jobs):
    machine.write(".hermes/cron/jobs.json", jobs)
    machine.record_turns([turn("s", "approval")])
    old("hermes-harness", "notify", stdin=old("hermes-status"))
    for _ in range(polls):
        assert (machine.notify(), machine.lines("dismissed")) == ([], [])
    machine.record_turns([turn("s", "working")])
    assert (machine.notify(), machine.lines("dismissed")) == ([], [APPROVAL])


@pytest.mark.parametrize("old", ["1.1"], indirect=True)
def test_a_second_approval_that_1_1_did_not_show_is_sent(machine, old):
    first, second = turn("s", "approval", reason="first"), turn("s", "approval", reason="second")
    second["since"] = first["since"] + 0.002
    machine.record_turns([first, second])
    old("hermes-harness", "notify", stdin=old("hermes-status"))
    assert ["second" in toast for toast in machine.notify()] == [True]
    machine.record_turns([second])
    assert (machine.notify(), machine.lines("dismissed")) == ([], [APPROVAL])


@pytest.mark.parametrize("version", ["1.1", "1.2"])
def test_a_released_companion_still_works_and_is_called_outdated(machine, releases, version):
    machine.write(".hermes/config.yaml", "plugins: {enabled: [hermes-harness]}")
    assert machine.run("hermes-companion", "install", code=releases[version]).returncode == 0
    plugin = Plugin(machine.root)
    plugin.turn("pre_llm_call")
    plugin.approval()
    harness = machine.until(kinds)
    assert (kinds(harness), harness["problems"]) == (["approval"], [])
    assert (harness["setup"]["title"], len(machine.notify())) == ("Update the companion", 1)
    plugin.approval("post_approval_response")
    machine.until(lambda harness: not kinds(harness))
    assert (machine.notify(), machine.lines("dismissed")) == ([], [APPROVAL])
    plugin.turn("on_session_end", completed=False)
    assert kinds(machine.until(kinds)) == ["turn"]


@pytest.mark.parametrize("old", ["1.2"], indirect=True)
def test_an_update_from_1_2_loses_and_repeats_nothing(machine, old, database):
    def notify_then():
        old("hermes-harness", "notify", "--mode=all", stdin=old("hermes-status", "--budget=5"))

    def shown(output):
        harness = json.loads(output)["harness"]
        items = [(item["cause"], item["hidden"]) for item in harness["attention"]]
        news = sorted((entry["id"], entry["detail"], entry["read"]) for entry in harness["news"])
        return items, news, harness["usage"]["month"]["removedUsd"], harness["problems"]

    machine.env["TZ"] = "CET-1"  # so that the dead gateway's id is another today
    machine.write(".config/hermes-harness/hooks/notice", '#!/bin/sh\n/bin/cat >>"$HOME/hooked"').chmod(0o755)
    store = database(machine.profile("work"))
    store.session("dear", 0, input_tokens=9, estimated_cost_usd=6, cost_status="estimated")
    notify_then()
    time.sleep(1)
    store.db.executescript("DELETE FROM messages; DELETE FROM sessions")
    kill(machine.gateway())
    machine.record_turns([turn("s", "approval")])
    for name in ("1", "2"):
        machine.write(f".hermes/pending/memory/{name}.json", {})
    notify_then()
    harness = json.loads(old("hermes-status"))["harness"]
    old("hermes-harness", "hide", harness["attention"][1]["id"])
    old("hermes-harness", "read", harness["news"][0]["id"])
    notify_then()
    before, toasts = shown(old("hermes-status")), machine.lines("toasts")
    assert (before[0], sorted(read for *_, read in before[1]), before[2]) == (
        [("approval", False), ("died", True)],
        [False, True],
        6,
    )
    eventually(lambda: sum('"raised"' in line for line in machine.lines("hooked")) == 5)

    for zone in ("CET-1", "CET-1", "EST5"):
        machine.env["TZ"] = zone
        line = machine.run("hermes-status", "--budget=5").stdout
        assert (shown(line), machine.notify(line, mode="all")) == (before, [])
    machine.record_turns([])
    machine.notify(machine.run("hermes-status").stdout)
    events = [json.loads(line) for line in machine.lines("hooked")]
    assert [each["event"] for each in events if each["id"] == harness["attention"][0]["id"]] == [
        "raised",
        "ended",
    ]
    assert (machine.lines("toasts"), machine.lines("dismissed")) == (toasts, [APPROVAL])
    assert sum(each["event"] == "raised" for each in events) == 5
