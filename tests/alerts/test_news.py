"""News, from Hermes's files to the views, and `go` through all that is on the desk."""

import json
import os
import shutil
import time

import pytest

from hermes_harness.cli import harness as harness_cli
from hermes_harness.probes.cron import outputs
from tests.support import eventually
from tests.support.database import board
from tests.support.machine import ago
from tests.support.records import table

STORED = ".local/state/hermes-harness/alerts.json"
PROMPT = (
    "# Cron Job: Digest\n\n## Prompt\n\nA SECRET. If there is nothing, say\n[SILENT]\n\n"
    "## Response\n\nof yesterday\n\n"
)


@pytest.fixture(autouse=True)
def first_status(machine):
    machine.notify()


def run_job(machine, response="All is well", **fields):
    machine.jobs({"name": "Digest", "last_status": "ok", "last_run_at": ago(0)} | fields)
    name = f".hermes/cron/output/job0/{time.time_ns()}.md"
    return machine.write(name, f"{PROMPT}## Response\n\n{response}\n")


def unread(machine):
    machine.notify()
    harness = machine.harness()
    causes = [entry["cause"] for entry in harness["news"] if not entry["read"]]
    assert (harness["unread"], "SECRET" in str(harness)) == (len(causes), False)
    return sorted(causes)


OUTPUTS = {
    "a response": (f"{PROMPT}## Response\n\nSilent films are back\n", False, 12),
    "the marker": (f"{PROMPT}## Response\r\n\r\n[silent] nothing new\r\n", True, 12),
    "the marker, last": (f"{PROMPT}## Response\n\nChecked.\n\nNO_REPLY\n", True, 12),
    "no response": (f"{PROMPT}## Response\n\n", True, 12),
    "a response that has the heading": (
        "**Response Characters:** 20\n## Response\n\nHi\n\n## Response\n",
        False,
        2,
    ),
    "a long response": (f"{PROMPT}## Response\n\n{'word ' * 20_000}\n", False, 12),
    "a script's output": ("# Cron Job: Disk\n\n---\n\n91% full\n", False, None),
    "a silent script": ("# Cron Job: Disk\n\n**Status:** silent (empty output)\n", True, None),
}


@table(("content", "is_silent", "line"), OUTPUTS)
def test_a_jobs_output(machine, content, is_silent, line):
    path = str(machine.write("output.md", content))
    assert (outputs.is_silent(path), outputs.response_line(path)) == (is_silent, line)


@pytest.mark.parametrize(
    ("fields", "is_news"),
    [
        ({"deliver": "local"}, True),
        ({"deliver": "origin"}, True),
        ({"state": "completed"}, True),
        ({"deliver": "origin", "origin": {"platform": "telegram"}}, False),
        ({"deliver": "telegram"}, False),
        ({"last_status": "error"}, False),
        ({"response": "[SILENT]"}, False),
        ({"last_run_at": ago(3600)}, False),
    ],
)
def test_which_run_is_news(machine, fields, is_news):
    run_job(machine, **fields)
    assert unread(machine) == ["job-result"] * is_news


def test_news_outlasts_its_cause_and_the_cache_and_shows_in_every_view_until_it_is_read(machine):
    run_job(machine)
    machine.notify()
    machine.jobs()
    shutil.rmtree(machine.home / ".cache")
    assert (unread(machine), machine.harness()["state"]) == (["job-result"], "ready")
    for view in ("text", "waybar"):
        assert "Job has a result: Digest" in machine.output(f"--format={view}")
        assert "Digest" not in machine.output(f"--format={view}", "--private")
    assert machine.run("hermes-harness", "read", "another").returncode == 1
    machine.act("read", machine.harness()["news"][0]["id"])
    assert (unread(machine), "away" in machine.output("--format=text")) == ([], False)


def test_news_is_written_although_its_lock_cannot_be_taken(machine):
    run_job(machine)
    lock = (machine.home / STORED).with_name("alerts.lock")
    lock.unlink()
    lock.mkdir()
    assert unread(machine) == ["job-result"]


def test_a_result_that_comes_under_the_widgets_privacy_has_its_name_once_that_is_off(machine):
    widget = machine.serve().ask(privacy=True)
    widget.frame()
    run_job(machine)
    assert "Digest" not in str(widget.ask(privacy=True).frame(lambda frame: frame["hasNews"]))
    machine.jobs()
    assert "Digest" in str(widget.ask().frame(lambda frame: not frame["private"]))


def test_a_result_opens_its_own_run_and_not_a_later_one(machine, desk):
    machine.program("less", "")
    result = run_job(machine)
    machine.notify()
    for response in ("[SILENT]", "## Error"):
        os.utime(run_job(machine, response), (time.time() + 60,) * 2)
    machine.act("go", "--item", machine.harness()["news"][0]["id"])
    assert desk.launches() == [f"[less][-+F][+12g][--][{result}]"]


def test_what_awaits_review_is_news_until_it_has_been_dealt_with(machine):
    staged = machine.write(".hermes/pending/memory/1.json", {"summary": "SECRET"})
    requests = {
        "a": {"user_name": "SECRET", "created_at": time.time()},
        "b": {"created_at": time.time() - 3600},
    }
    machine.write(".hermes/platforms/pairing/telegram-pending.json", requests)
    assert unread(machine) == ["review"] * 2
    staged.unlink()
    assert unread(machine) == ["review"]


def test_a_hosts_news_arrives_and_so_does_its_going_quiet(machine, far):
    run_job(far)
    far.record_turn("s", "working", far.process().pid)
    machine.receive(far.output())
    assert (unread(machine), machine.harness()["news"][0]["host"]) == (["job-result"], "box")
    machine.clocks["now"] = time.time() + 181
    machine.notify_here()
    assert [entry["cause"] for entry in machine.harness()["news"]] == ["host-quiet", "job-result"]


@pytest.mark.parametrize(("edit", "titles"), [({"at": 1e20}, []), ({"title": "\x1b[31mRed"}, ["Red"])])
def test_an_edited_file_puts_nothing_unfit_into_the_status(machine, edit, titles):
    run_job(machine)
    machine.notify()
    stored = json.loads((machine.home / STORED).read_text())
    machine.write(STORED, stored | {"alerts": [alert | edit for alert in stored["alerts"]]})
    assert [entry["title"] for entry in machine.harness()["news"]] == titles


def test_go_clears_the_desk_and_then_opens_hermes(machine, desk, database):
    machine.program("less", "")
    database().session("done")
    address, pid = desk.window()
    machine.record_turn("asking", "approval", pid)
    board(machine.root / "kanban.db", ("t1", "One", None, "blocked"), ("t2", "Two", None, "blocked"))
    machine.record_turn("done", "finished", pid, seconds=45)
    time.sleep(1)
    result = run_job(machine)
    assert unread(machine) == ["finished", "job-result"]

    for count in (0, 0, 1, 2, 3, 4):
        machine.act("go")
        eventually(lambda: len(machine.lines("launches")) == count)  # noqa: B023
    *tasks, output, hermes = desk.launches()
    assert [task.partition("[hermes]")[2] for task in tasks] == [
        f"[-p][default][kanban][--board=default][show][--][{task}]" for task in ("t2", "t1")
    ]
    assert (output, hermes, unread(machine)) == (f"[less][-+F][+12g][--][{result}]", "[hermes]", [])
    machine.act("go")
    assert desk.focused() == [address] * 3


def test_a_job_and_the_budget_lead_somewhere(machine, desk):
    machine.program("less", "")
    machine.jobs({})
    assert "no output yet" in machine.run("hermes-harness", "go", "--no-toast", "--job=job0").stderr
    path = run_job(machine, schedule_display="every 60m")
    machine.act("go", "--job=job0")
    assert desk.launches() == [f"[less][-+F][+12g][--][{path}]"]
    assert "Every 1h, ran " in machine.output("--format=text")
    machine.act("go", "--usage")
    eventually(lambda: desk.launches()[-1].endswith("[--format=text]"))


def test_every_option_has_its_help(machine):
    (actions,) = [each.choices for each in harness_cli._parser()._actions if each.dest == "action"]
    assert [
        (name, each.dest) for name, parser in actions.items() for each in parser._actions if not each.help
    ] == []


def test_with_no_hermes_the_text_says_what_to_do(machine):
    (machine.bin / "hermes").unlink()
    assert "Install > AI" in machine.output("--format=text")
