"""What a host's last status means here, while it is fresh and when it is not."""

import json
import time
from datetime import datetime

import pytest

from tests.support import MARKUP
from tests.support.machine import kinds

VIEWS = ["--format=json", "--format=text", "--format=line", "--format=waybar", "--doctor"]


def seconds_from_now(moment):
    return datetime.fromisoformat(moment).timestamp() - time.time()


def test_a_fresh_host_joins_the_state_and_the_items_with_no_hermes_here(here, waiting):
    here.receive(waiting.output())
    status = here.status()
    harness = status["harness"]
    (host,) = harness["hosts"]
    assert (status["installed"], harness["here"], harness["state"]) == (False, False, "waiting")
    assert [(item["kind"], item["host"]) for item in harness["attention"]] == [
        ("approval", "box"),
        ("cron", "box"),
    ]
    assert (host["name"], host["fresh"], host["state"]) == ("box", True, "waiting")
    assert (host["usage"], host["cron"]) == (waiting.harness()["usage"], waiting.harness()["cron"])
    assert (harness["sessions"], harness["cron"], harness["problems"]) == ([], [], [])


def test_the_text_and_waybar_name_the_host_and_show_its_facts(here, waiting):
    here.receive(waiting.output())
    module = json.loads(here.output("--format=waybar"))
    for view in (here.output("--format=text"), module["tooltip"]):
        wanted = [
            "Approval needed in site on box: Plan",
            "On box: Waiting for you",
            "Running",
            "1,500 tokens",
            "failed",
        ]
        assert [words for words in wanted if words not in view] == []
    assert (module["class"], here.output("--format=line")) == ("waiting", "Hermes: 1 waiting, 1 fault\n")


def test_the_same_fault_on_three_machines_is_three_items_that_hide_apart(machine, far):
    for each in (machine, far):
        each.jobs({"last_status": "error"})
    for name in ("box", "nas"):
        machine.receive(far.output(), name)
    machine.act("hide", next(item["id"] for item in machine.harness()["attention"] if item["host"] == "box"))
    hidden = {item["host"]: item["hidden"] for item in machine.harness()["attention"]}
    assert hidden == {None: False, "box": True, "nas": False}


def test_what_was_hidden_there_does_not_show_here(here, far):
    far.jobs({"last_status": "error"})
    far.act("hide", far.harness()["attention"][0]["id"])
    here.receive(far.output())
    assert (here.harness()["state"], kinds(here.harness())) == ("ready", [])


@pytest.mark.parametrize("seconds", [181, -181], ids=["later", "this clock was set back"])
def test_a_quiet_host_raises_no_alarm_and_has_nothing_going_on(here, waiting, seconds):
    here.receive(waiting.output())
    here.clocks["now"] = time.time() + 170
    assert here.harness()["state"] == "waiting"
    here.clocks["now"] = time.time() + seconds + (-9 if seconds < 0 else 0)
    harness = here.harness()
    (host,) = harness["hosts"]
    (session,) = host["sessions"]
    assert (harness["state"], harness["attention"], harness["problems"]) == ("missing", [], [])
    assert (host["fresh"], host["state"], host["profiles"][0]["gateway"]["running"]) == (
        False,
        "unknown",
        None,
    )
    assert (session["title"], session["activity"], session["turn"]) == ("Plan", "unknown", None)
    assert here.output("--format=line") == "Hermes: Out of touch\n"
    assert all("On box: Quiet since" in here.output(view) for view in ("--format=text", "--doctor"))


def test_a_quiet_host_leaves_this_machines_state_alone(machine, waiting):
    machine.receive(waiting.output())
    machine.clocks["now"] = time.time() + 181
    assert machine.harness()["state"] == "ready"


@pytest.mark.parametrize("wrong_by", [-86_400 * 400, -7200, 600, 86_400 * 400])
def test_a_wrong_clock_there_spoils_no_age_or_countdown(here, far, database, monkeypatch, wrong_by):
    with monkeypatch.context() as patch:
        patch.setattr("time.time", lambda now=time.time: now() + wrong_by)
        database(far.root).session("s", 100)
        far.record_turn("s", "approval", far.process().pid, age=20)
        line = far.output()
    here.receive(line)
    harness = here.harness()
    (item,), (session,) = harness["attention"], harness["hosts"][0]["sessions"]
    times = [item["since"], item["deadline"], session["turn"]["since"]]
    assert [seconds_from_now(each) for each in times] == pytest.approx([-20, 280, -20], abs=10)
    assert len(here.notify()) == 1


def test_a_clock_that_starts_in_1970_is_taken_too(here, far):
    status = far.status()
    status["harness"]["generatedAt"] = "1970-01-01T00:05:00+00:00"
    here.receive(json.dumps(status))
    assert here.harness()["hosts"][0]["fresh"] is True


def test_no_pid_path_or_third_machine_comes_through(here, waiting):
    waiting.receive(waiting.output(), "beyond")
    theirs = waiting.harness()
    assert (len(theirs["attention"]), theirs["sessions"][0]["pid"] > 0) == (4, True)
    here.receive(waiting.output())
    harness = here.harness()
    (host,) = harness["hosts"]
    assert (host["sessions"][0]["pid"], host["profiles"][0]["gateway"]["pid"]) == (None, None)
    assert (kinds(harness), harness["bell"]) == (["approval", "cron"], None)
    assert [word for word in ("beyond", str(waiting.home)) if word in here.output()] == []


@pytest.mark.parametrize("view", VIEWS)
def test_private_covers_a_host(here, waiting, store, view):
    store.session("paid", title="SECRET", estimated_cost_usd=77.77, cost_status="estimated", cwd="/SECRET")
    waiting.jobs({"name": "SECRET", "last_status": "error", "last_error": "SECRET"})
    waiting.write(".hermes/kanban/boards/SECRET/kanban.db", "not a database, and long enough to say so")
    here.receive(waiting.output("--budget=77.77"))
    assert "SECRET" in here.output(view) or view in ("--format=line", "--doctor")
    assert [word for word in ("SECRET", "77.77") if word in here.output(view, "--private")] == []


def test_a_host_that_sends_private_is_not_said_to_have_unknown_costs(here, waiting):
    here.receive(waiting.output("--private"))
    assert (kinds(here.harness()), "cost" in here.output("--format=text")) == (["approval", "cron"], False)


def test_its_text_stays_text(here, waiting):
    status = waiting.status()
    status["harness"]["attention"][0] |= {"title": MARKUP, "detail": "a\x1b[2J\nb" + "x" * 999}
    here.receive(json.dumps(status))
    item = here.harness()["attention"][0]
    assert (item["title"], item["detail"]) == (MARKUP, "a b" + "x" * 196 + "…")
    assert "<" not in json.loads(here.output("--format=waybar"))["tooltip"]


def test_items_that_a_cap_left_out_there_are_counted_here(here, far):
    far.jobs(*[{"last_status": "error"}] * 60)
    here.receive(far.output())
    assert here.output("--format=line") == far.output("--format=line") == "Hermes: 60 faults\n"


@pytest.mark.parametrize("place", ["there", "here"])
def test_a_missing_companion_there_is_said_until_it_is_hidden(here, far, place):
    here.receive(far.output())
    assert "Set up the companion there" in here.output("--format=text")
    if place == "there":
        far.act("hide", far.harness()["setup"]["id"])
    else:
        here.act("hide", here.harness()["hosts"][0]["setup"]["id"])
    here.receive(far.output())
    here.notify()  # which forgets what has ended
    assert "companion" not in here.output("--format=text")


def test_a_wait_outlasts_its_deadline_until_the_host_says_that_it_is_over(here, far, store):
    far.record_turn("s", "approval", far.process().pid, age=250)
    here.receive(far.output())
    here.clocks["now"] = time.time() + 70
    assert here.harness()["state"] == "waiting"


@pytest.mark.parametrize("view", ["--format=text", "--format=waybar", "--doctor"])
def test_what_it_could_not_read_is_said(here, far, view):
    far.write(".hermes/cron/jobs.json", "{")
    here.receive(far.output())
    assert "jobs.json is not valid JSON" in here.output(view)


def test_a_paused_host_is_not_called_ready(here, far):
    far.write(".hermes/ESTOP", "")
    here.receive(far.output())
    assert "On box: Paused" in here.output("--format=text")
