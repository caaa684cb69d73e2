"""No alert is lost, doubled or made up, from Hermes's files through the real commands to the toast."""

import shutil
import subprocess
import time

import pytest

from tests.support import eventually
from tests.support.database import board
from tests.support.machine import SENDER, kill, kinds
from tests.support.plugin import Plugin

APPROVAL = "Hermes: Approval needed"
FAILED = {"last_status": "error", "last_error": "Disk full"}
JOB_TOAST = "Hermes: Scheduled job failed|Task 0: Disk full"


@pytest.fixture(autouse=True)
def omarchy(machine, database):
    machine.program("omarchy-notification-dismiss", 'echo "$1" >>"$HOME/dismissed"')
    database().session("s", title="Plan")


def approval(request, age=0):
    return {"session": "s", "state": "approval", "since": time.time() - age, "request": request}


def headlines(toasts):
    return [toast.partition("|")[0] for toast in toasts]


def hidden(machine):
    return [item["hidden"] for item in machine.harness()["attention"]]


def pass_time(machine, seconds):
    """Moves the clocks on, for runs in this process."""
    clocks = {"now": time.time(), "awake": time.monotonic()} | machine.clocks
    machine.clocks.update(now=clocks["now"] + seconds, awake=clocks["awake"] + seconds)


@pytest.mark.parametrize("hooks", [1, 2], ids=["one hook", "two hooks"])
@pytest.mark.parametrize("order", [(0, 1), (1, 0)], ids=["in order", "the second first"])
def test_two_approvals_in_a_session_have_a_toast_each_which_ends_with_its_own_answer(machine, hooks, order):
    def notified_at(count):
        machine.until(lambda harness: kinds(harness) == ["approval"] * count)
        return machine.notify()

    plugin = Plugin(machine.root, installed_for=machine)
    plugin.turn("pre_llm_call")
    for number in range(2):
        plugin.approval(tool_call_id=f"call{number}", pattern_key=f"rule {number}")
        if hooks == 2:
            plugin.fire("on_human_input_request", kind="approval", session_id="s", request_id=f"r{number}")
        (toast,) = notified_at(number + 1)
        assert f"rule {number} · Plan" in toast
    shown = headlines(machine.lines("toasts"))
    assert shown[0] not in shown[1]
    for count, number in enumerate(order, 1):
        if hooks == 2:
            plugin.fire("on_human_input_resolved", request_id=f"r{number}", outcome="answered")
        plugin.approval("post_approval_response", tool_call_id=f"call{number}", choice="once")
        assert notified_at(2 - count) == []
        assert machine.lines("dismissed") == [shown[each] for each in order[:count]]


@pytest.mark.parametrize("sent_before", [True, False], ids=["after its toast", "before its toast"])
def test_an_approval_outlasts_a_timeout_that_is_shortened_in_the_config(machine, sent_before):
    machine.write(".hermes/config.yaml", "approvals: {timeout: 900}")
    machine.record_turns([approval(1, age=20)])
    if sent_before:
        assert "15:00 to answer" in machine.notify()[0]
    machine.write(".hermes/config.yaml", "approvals: {timeout: 1}")
    machine.notify()
    (item,) = machine.harness()["attention"]
    assert (item["kind"], item["deadline"]) == ("approval", None)
    assert (headlines(machine.lines("toasts")), machine.lines("dismissed")) == ([APPROVAL], [])
    machine.record_turns([])
    assert (machine.notify(), machine.lines("dismissed")) == ([], [APPROVAL])


def test_a_hidden_failed_unit_stays_hidden_through_a_poll_that_finds_no_hermes(machine):
    machine.unit("hermes-gateway", "failed")
    assert len(machine.notify()) == 1
    machine.act("hide", machine.harness()["attention"][0]["id"])
    (machine.bin / "hermes").rename(machine.bin / "elsewhere")
    assert (hidden(machine), machine.notify()) == ([], [])
    (machine.bin / "elsewhere").rename(machine.bin / "hermes")
    assert (hidden(machine), machine.notify()) == ([True], [])


def test_a_poll_that_is_taken_during_a_slow_hide_does_not_undo_it(machine):
    machine.jobs(FAILED)
    item = machine.harness()["attention"][0]["id"]
    slow = machine.home / "slow"
    machine.program(
        slow / "systemctl", 'touch "$HOME/hiding"; until [ -e "$HOME/polled" ]; do sleep 0.05; done'
    )
    env = machine.env | {"PATH": f"{slow}:{machine.bin}"}
    hiding = machine.spawn(*machine.command("hermes-harness", "hide", item), env=env)
    eventually((machine.home / "hiding").exists)
    line = machine.output()
    machine.write("polled", "")
    assert (hiding.wait(), '"hidden":true' in line) == (0, False)
    assert (machine.notify(line), hidden(machine)) == ([], [True])


def test_a_job_that_fails_twice_is_told_twice_beside_fifty_blocked_tasks(machine):
    board(machine.root / "kanban.db", *[(f"t{number}", "Task", None, "blocked") for number in range(50)])
    machine.notify_here()
    for job, expected in ((FAILED, [JOB_TOAST]), ({}, []), (FAILED, [JOB_TOAST])):
        pass_time(machine, 60)
        machine.jobs(job)
        assert machine.notify_here() == expected


def test_a_job_that_fails_after_fifty_turns_did_is_told_although_it_is_not_listed(machine):
    machine.record_turns([{"session": f"s{n}", "state": "failed", "since": time.time()} for n in range(50)])
    machine.notify_here()
    pass_time(machine, 60)
    machine.jobs(FAILED)
    assert kinds(machine.harness()) == ["turn"] * 50
    assert (machine.notify_here(), machine.notify_here()) == ([JOB_TOAST], [])


def test_a_service_that_is_silent_for_seven_seconds_is_sent_one_toast(machine):
    machine.program("notify-send", f"( {SENDER} ) >/dev/null; sleep 7; echo >$HOME/answered; echo 7")
    machine.record_turns([approval(1)])
    widget = machine.serve().ask()
    eventually(lambda: machine.lines("toasts"))
    assert machine.notify() == []
    machine.jobs({})
    widget.ask().frame(lambda frame: frame["pages"]["Jobs"]["upper"][0]["entries"])
    assert machine.lines("answered") == []  # so the icon did not wait for the service
    eventually(lambda: machine.lines("answered"))
    assert (widget.close(), machine.notify(), headlines(machine.lines("toasts"))) == (0, [], [APPROVAL])


@pytest.mark.parametrize("sender", ["notify-send", "omarchy-notification-send"])
def test_a_service_that_is_silent_past_the_limit_is_sent_one_toast(machine, monkeypatch, sender):
    monkeypatch.setattr("hermes_harness.alerts.receivers.toast.SEND_SECONDS", 1)
    machine.program(sender, 'echo queued >>"$HOME/toasts"; sleep 5')
    machine.record_turns([approval(1)])
    machine.notify_here()
    machine.notify_here()
    assert eventually(lambda: machine.lines("toasts")) == ["queued"]
    machine.record_turns([])
    machine.notify_here()
    assert machine.lines("dismissed") == [APPROVAL]


def test_after_a_backlog_only_the_approval_that_still_waits_is_told(machine):
    stall = 'touch "$HOME/stalled"; until [ -e "$HOME/mended" ]; do sleep 0.05; done; exit 1'
    plain = 'case "$*" in *"rule 0"*) exit 1 ;; esac'  # the first is tried again, without its click
    machine.program("notify-send", f'[ -e "$HOME/stalled" ] || {{ {stall}; }}\n{plain}\n{SENDER}')
    command = machine.command("hermes-harness", "notify")
    notifier = machine.spawn(*command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0)
    for number in range(7):
        machine.record_turns([approval(number + 1) | {"reason": f"rule {number}"}])
        notifier.stdin.write(machine.output().encode())
        eventually((machine.home / "stalled").exists)
    machine.write("mended", "")
    notifier.stdin.close()
    notifier.wait()
    (toast,) = machine.lines("toasts")
    assert "rule 6" in toast


def test_a_cause_that_ends_and_comes_back_within_a_backlog_is_told_again(machine):
    lines = []
    for job in (FAILED, {}, FAILED):
        machine.jobs(job)
        lines.append(machine.output())
    assert machine.notify(lines[0]) == machine.notify(lines[1] + lines[2]) == [JOB_TOAST]


def test_the_widget_says_that_a_toast_failed_and_tries_it_again_by_itself(machine):
    machine.record_turns([approval(1)])
    machine.program("notify-send", "exit 1")
    widget = machine.serve().ask()
    assert "could not be sent" in widget.frame(lambda frame: frame["warnings"])["warnings"][0]
    machine.program("notify-send", SENDER)
    widget.frame(lambda frame: not frame["warnings"])
    assert headlines(machine.lines("toasts")) == [APPROVAL]


def test_a_dead_processs_empty_file_does_not_keep_another_ones_toast_up(machine):
    dead = machine.process()
    kill(dead)
    for suffix in ("json", "lock"):
        machine.write(f".hermes/hermes-harness/p{dead.pid}-0.{suffix}", "")
    machine.record_turns([approval(1)])
    assert (headlines(machine.notify()), "is empty" in machine.problem("companion")) == ([APPROVAL], True)
    machine.record_turns([])
    assert (machine.notify(), machine.lines("dismissed")) == ([], [APPROVAL])


def test_a_file_that_cannot_be_read_ends_its_approval_only_once_its_process_is_dead(machine):
    hermes = machine.process()
    machine.record_turn("s", "approval", hermes.pid)
    machine.notify()
    machine.write(f".hermes/hermes-harness/{hermes.pid}-s.json", "")
    assert (machine.notify(), machine.lines("dismissed")) == ([], [])
    kill(hermes)
    assert (machine.notify(), machine.lines("dismissed")) == ([], [APPROVAL])


def test_deleting_the_cache_changes_no_verdict(machine):
    def verdicts():
        harness = machine.harness()
        return [harness[field] for field in ("state", "attention", "unjudged", "problems", "setup")]

    machine.write(".hermes/config.yaml", "approvals: {timeout: 900}")
    machine.record_turns([approval(1)])
    machine.jobs(FAILED, FAILED)
    for item in machine.harness()["attention"][1:]:
        machine.act("hide", item["id"])
    for jobs in ((FAILED, FAILED), (FAILED, {}), (FAILED, FAILED)):
        machine.jobs(*jobs)
        machine.notify()
        before = verdicts()
        shutil.rmtree(machine.home / ".cache")
        assert (verdicts(), machine.notify_here()) == (before, [])
    assert (hidden(machine), len(machine.lines("toasts"))) == ([False, True, False], 2)
    assert machine.lines("dismissed") == []
