"""A host's toasts, and where they lead."""

import json
import re
import time

import pytest

from tests.support import eventually

APPROVAL = "Hermes on box: Approval needed"
FAILURE = "Hermes on box: Scheduled job failed"
COMMAND = "hermes -p default --resume s"


@pytest.fixture(autouse=True)
def desktop(here):
    here.program("omarchy-notification-dismiss", 'echo "$1" >>"$HOME/dismissed"')
    here.program("wl-copy", 'shift; echo "$*" >"$HOME/clipboard"')


def toasts(here, mode="attention"):
    return [toast.partition("|")[0] for toast in here.notify(mode=mode)]


def age_host(here, seconds):
    path = here.home / ".local/state/hermes-harness/hosts/box.json"
    here.write(path, json.loads(path.read_text()) | {"receivedAt": time.time() - seconds})


def test_each_is_sent_once_by_the_hosts_name_and_an_answer_withdraws_the_wait(here, waiting):
    here.receive(waiting.output())
    wait, failure = here.notify()
    assert re.fullmatch(rf"{APPROVAL}\|5:00 to answer, until [\d:]+ · site · recursive delete · Plan", wait)
    assert failure == f"{FAILURE}|Task 0: Disk full"
    here.receive(waiting.output())
    assert (toasts(here), here.lines("dismissed")) == ([], [])
    waiting.record_turn("s", "working", waiting.children[0].pid)
    here.receive(waiting.output())
    assert (toasts(here), here.lines("dismissed")) == ([], [APPROVAL])


@pytest.mark.parametrize("link", ["quiet", "damaged"])
def test_a_host_that_cannot_be_judged_ends_nothing_and_repeats_nothing(here, waiting, link):
    here.receive(waiting.output())
    assert toasts(here) == [APPROVAL, FAILURE]
    if link == "quiet":
        age_host(here, 181)
    else:
        here.write(".local/state/hermes-harness/hosts/box.json", "")
    assert (toasts(here), here.lines("dismissed")) == ([], [])
    here.run("hermes-harness", "receive", "box", stdin=waiting.output())
    assert (toasts(here), here.lines("dismissed")) == ([], [])
    here.act("forget", "box")
    assert (toasts(here), here.lines("dismissed")) == ([], [APPROVAL])


def test_a_source_that_the_host_could_not_read_ends_nothing(here, far):
    sent = []
    for _ in range(2):
        far.jobs({"last_status": "error"})
        here.receive(far.output())
        sent += toasts(here)
        far.write(".hermes/cron/jobs.json", "{")
        here.receive(far.output())
        sent += toasts(here)
    assert sent == [FAILURE]


def test_an_item_past_the_hosts_cap_is_notified(here, far):
    for count in (50, 51):
        far.jobs(*[{"last_status": "error"}] * count)
        here.receive(far.output())
        here.clocks["now"] = time.time() + 40 * (count - 50)
        sent = here.notify_here()
    assert sent == [f"{FAILURE}|Task 50"]


def test_a_hidden_fault_stays_hidden_while_its_host_is_away(here, waiting):
    here.receive(waiting.output())
    here.act("hide", here.harness()["attention"][1]["id"])
    age_host(here, 181)
    toasts(here)
    here.receive(waiting.output())
    assert [item["hidden"] for item in here.harness()["attention"]] == [False, True]


def test_a_fault_that_ended_there_is_news_when_it_comes_again(here, far):
    sent = []
    for job in ({"last_status": "error"}, {}, {"last_status": "error"}):
        far.jobs(job)
        here.receive(far.output())
        sent += toasts(here)
    assert sent == [FAILURE, FAILURE]


def test_a_long_turn_and_a_budget_are_notified_once_across_a_cut_link(here, far, store):
    store.call("s", 1000, cost=45)
    far.record_turn("s", "finished", far.process().pid, seconds=45)
    here.receive(far.output("--budget=50"))
    assert toasts(here, "all") == [
        "Hermes on box: Finished after 45s",
        "Hermes on box: 80% of the month's budget is spent",
    ]
    age_host(here, 181)
    assert toasts(here, "all") == []
    here.receive(far.output("--budget=50"))
    assert toasts(here, "all") == []


@pytest.mark.parametrize("target", [[], ["--host=box"], ["--session=s"], ["--session=s", "--host=box"]])
def test_go_says_where_it_is_and_copies_the_command(here, waiting, target):
    here.receive(waiting.output())
    done = here.run("hermes-harness", "go", *target)
    assert (done.returncode, "open on box" in done.stdout, COMMAND in done.stdout) == (0, True, True)
    assert eventually(lambda: here.lines("clipboard")) == [COMMAND]
    assert [COMMAND in toast for toast in here.lines("toasts")] == [True]


def test_go_runs_nothing_even_if_its_pid_and_its_id_are_those_of_a_session_here(
    machine, desk, waiting, database
):
    _, pid = desk.window()
    database().session("s")
    machine.record_turn("s", "working", pid)
    status = waiting.status()
    status["harness"]["sessions"][0]["pid"] = pid
    machine.receive(json.dumps(status))
    wait, failure = machine.harness()["attention"]
    for target in ([], [f"--item={wait['id']}"], [f"--item={failure['id']}"], ["--session=s", "--host=box"]):
        assert "on box" in machine.run("hermes-harness", "go", *target).stdout
    assert (desk.focused(), machine.lines("launches")) == ([], [])
    machine.act("go", "--session=s")
    assert len(desk.focused()) == 1


@pytest.mark.parametrize("session", ["a; touch b", "$(id)", "--yolo"])
def test_an_id_that_a_shell_would_act_on_is_not_copied(here, far, database, session):
    database(far.root).session(session, title="Plan")
    here.receive(far.output())
    done = here.run("hermes-harness", "go", "--host=box", f"--session={session}")
    assert (done.stdout, here.lines("clipboard")) == ("This session is on box.\n", [])


def test_a_costly_session_that_is_no_longer_listed_can_be_gone_to(here, far, store):
    store.call("s", 100, age=2, cost=9)
    for number in range(20):
        store.session(f"later{number}", 0)
    here.receive(far.output())
    done = here.run("hermes-harness", "go", "--host=box", "--session=s")
    assert f"if it is closed: {COMMAND}" in done.stdout


def test_without_a_clipboard_the_command_is_still_given(here, far, store):
    (here.bin / "wl-copy").unlink()
    here.receive(far.output())
    assert (
        f"Run this, to resume it there: {COMMAND}" in here.run("hermes-harness", "go", "--session=s").stdout
    )


@pytest.mark.parametrize("target", [["--host=nas"], ["--host=box", "--session=gone"]])
def test_an_unknown_host_or_session_is_a_failure(here, waiting, target):
    here.receive(waiting.output())
    done = here.run("hermes-harness", "go", *target)
    assert (done.returncode, done.stderr.count("\n"), here.lines("clipboard")) == (1, 1, [])


def test_a_quiet_hosts_session_may_still_be_open(here, waiting):
    here.receive(waiting.output())
    age_host(here, 181)
    assert f"if it is closed: {COMMAND}" in here.run("hermes-harness", "go", "--session=s").stdout
