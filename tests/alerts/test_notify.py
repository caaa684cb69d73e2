import json
import subprocess
import time

import pytest

from tests.support import eventually
from tests.support.machine import SENDER, kill

FAILED = {"last_status": "error", "last_error": "Disk full"}
TOAST = "Hermes: Scheduled job failed|Task 0: Disk full"


def later(machine, seconds):
    machine.clocks["now"] = time.time() + seconds


def test_a_notice_is_sent_once_for_each_time_that_its_cause_comes(machine):
    machine.jobs(FAILED)
    later(machine, -9)
    assert (machine.notify(), machine.notify()) == ([TOAST], [])
    machine.jobs({})
    later(machine, -6)
    assert machine.notify() == []
    machine.jobs(FAILED)
    later(machine, -3)
    assert machine.notify() == [TOAST]


def test_a_notifier_that_lags_behind_another_repeats_nothing(machine):
    lines = []
    for age, job in ((9, {}), (6, FAILED), (3, {})):
        later(machine, -age)
        machine.jobs(job)
        lines.append(machine.output())
    before, during, after = lines
    assert machine.notify(during) == [TOAST]
    assert machine.notify(before + during) == []
    assert machine.notify(after) == machine.notify(during + after) == []


def test_several_at_once_send_a_notice_once(machine):
    machine.jobs(FAILED)
    machine.program("notify-send", f"sleep 1\n{SENDER}")
    status = machine.write("status", machine.output())
    calls = []
    for _ in range(4):
        with status.open() as lines:
            calls.append(machine.spawn(*machine.command("hermes-harness", "notify"), stdin=lines))
    assert ([call.wait() for call in calls], machine.lines("toasts")) == ([0] * 4, [TOAST])


def test_the_documented_pipe_notifies_and_tries_a_failed_send_again(machine):
    machine.jobs(FAILED)
    machine.program("notify-send", 'echo >>"$HOME/tries"; exit 1')
    watch = machine.spawn(*machine.command("hermes-status", "--watch"), stdout=subprocess.PIPE)
    machine.spawn(*machine.command("hermes-harness", "notify"), stdin=watch.stdout, stderr=subprocess.DEVNULL)
    eventually(lambda: machine.lines("tries"))
    machine.program("notify-send", SENDER)
    assert eventually(lambda: machine.lines("toasts")) == [TOAST]


def test_nothing_is_replayed_by_another_mode_or_an_unhide(machine):
    machine.jobs(FAILED)
    assert machine.notify(mode="off") == []
    machine.jobs(FAILED, FAILED)
    machine.act("hide", machine.harness()["attention"][1]["id"])
    machine.record_turn("s", "finished", machine.process().pid, seconds=45)
    assert machine.notify() == []
    machine.act("unhide")
    assert machine.notify(mode="all") == []


def test_a_private_status_gives_private_notices(machine):
    machine.jobs(FAILED)
    assert machine.notify(machine.output("--private")) == ["Hermes: Scheduled job failed|"]


def test_what_has_to_wait_is_said(machine):
    machine.jobs(*[FAILED] * 4)
    assert len(machine.notify()) == 4
    machine.jobs(*[FAILED] * 5)
    done = machine.run("hermes-harness", "notify", stdin=machine.output())
    assert (done.returncode, done.stdout, len(machine.lines("toasts"))) == (
        0,
        "Notices left for the next call: 1\n",
        4,
    )


@pytest.mark.parametrize("line", ["Welcome!", "[]", '{"harness": {}}', "[" * 100_000], ids=range(4))
def test_a_line_that_is_no_status_is_named_and_the_next_one_read(machine, line):
    machine.jobs(FAILED)
    done = machine.run("hermes-harness", "notify", stdin=f"{line}\n\n{machine.output()}")
    assert (done.stderr.count("not a status object"), machine.lines("toasts")) == (1, [TOAST])


def test_without_a_sender_it_says_what_to_install(machine):
    machine.jobs(FAILED)
    (machine.bin / "notify-send").unlink()
    done = machine.run("hermes-harness", "notify", stdin=machine.output())
    assert (done.returncode, done.stderr.count("\n"), "libnotify" in done.stderr) == (1, 1, True)


def test_in_a_latin_1_locale_a_title_with_a_dash_is_told(machine, database, tmp_path):
    subprocess.run(["localedef", "-i", "C", "-f", "ISO-8859-1", tmp_path / "latin"], check=True)
    machine.env |= {"LOCPATH": str(tmp_path), "LC_ALL": "latin"}
    database().session("s", title="Plan — café")
    machine.record_turn("s", "failed", machine.process().pid)
    assert machine.notify() == ["Hermes: Turn failed|Plan — café"]


@pytest.mark.parametrize("is_hidden", [False, True])
def test_another_time_zone_repeats_no_toast_and_shows_nothing_hidden(machine, is_hidden):
    def status():
        return machine.run("hermes-status").stdout

    kill(machine.gateway())
    waited = {"approval": {"since": time.time() - 70, "until": time.time() - 10, "timedOut": True}}
    machine.record_turn("s", "finished", machine.process().pid, waited=waited)
    machine.env["TZ"] = "CET-1"
    assert len(machine.notify(status())) == 2
    for item in json.loads(status())["harness"]["attention"] * is_hidden:
        machine.run("hermes-harness", "hide", item["id"])
    machine.env["TZ"] = "EST5"
    assert machine.notify(status()) == []
    assert [item["hidden"] for item in json.loads(status())["harness"]["attention"]] == [is_hidden] * 2
