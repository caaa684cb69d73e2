"""A job is judged by its runs."""

import sqlite3
import time
from contextlib import closing

import pytest

from hermes_harness.alerts.findings.items import Subject
from hermes_harness.base.survey import Survey
from hermes_harness.probes import cron
from hermes_harness.probes.cron import errors, outputs
from hermes_harness.probes.cron.errors import CUT_OFF
from hermes_harness.views.panel import rows
from tests.support.executions import output, record
from tests.support.machine import ago, kinds
from tests.support.records import DAY, table

EXITED = "Script exited with code 1"
HEAD = "# Cron Job: Task\n\n**Job ID:** job0\n"
GOOD = f"{HEAD}\n## Prompt\n\nSECRET\n\n## Response\n\nDone\n"
BAD = "# Cron Job: Task (FAILED)\n\n## Prompt\n\nSECRET\n\n## Error\n\nNo\n"
BAD_SCRIPT = f"{HEAD}**Mode:** no_agent (script)\n**Status:** script failed\n\n{EXITED}\n"
SCRIPT_ERROR = f"## Script Error\nThe script failed.\n\n```\n{EXITED}\nstderr:\nNo feed\n```\n\n"
SCRIPT_OUTPUT = "## Script Output\nThe following data was collected by a pre-run script.\n\n```\n7\n```\n\n"


def ran(status="ok", age=60, **fields):
    return {"last_status": status, "last_run_at": ago(age)} | fields


def with_prompt(blocks):
    return GOOD.replace("SECRET", f"{blocks}SECRET")


def jobs_of(machine):
    survey = Survey(machine.environment())
    return [stored.job for stored in cron.gather(survey, str(machine.root), "default").jobs]


def marks(job):
    return "".join("+" if run.ok else "-" for run in job.runs)


# jobs.json's entry, and the runs. Then the health, the marks and the failures in a row.
HISTORIES = {
    "never run": ({}, [], ("ok", "", 0)),
    "mended": (ran(), ["failed", "unknown", "completed"], ("ok", "--+", 0)),
    "a streak": (ran("error"), ["failed", "completed", "failed", "failed"], ("failed", "-+--", 2)),
    "a long streak": (ran("error"), ["failed"] * 12, ("failed", "-" * 10, 12)),
    "a streak that Hermes counts": (ran("error", failure_streak=70), ["failed"], ("failed", "-", 70)),
    "cut off": (ran(age=DAY), ["completed", "unknown"], ("failed", "+-", 1)),
    "its first run cut off": ({}, ["unknown"], ("failed", "-", 1)),
    "cut off, and paused": ({"state": "paused"}, ["unknown"], ("paused", "-", 1)),
    "running after a failure": ({}, ["unknown", "running"], ("failed", "-", 1)),
}


@pytest.mark.quick
@table(("entry", "statuses", "expected"), HISTORIES)
def test_a_jobs_history(machine, entry, statuses, expected):
    machine.jobs(entry)
    record(machine.root, *statuses)
    (job,) = jobs_of(machine)
    assert (job.health, marks(job), job.failures) == expected


@pytest.mark.quick
def test_the_order_of_runs_outlasts_a_clock_that_is_set_back_and_a_lost_claim_is_no_run(machine):
    machine.jobs(ran())
    record(machine.root, "unknown", age=-3000)
    record(machine.root, "completed")
    record(machine.root, "failed", age=5, error="Fire claim lost; execution was not started.")
    assert [(job.health, marks(job)) for job in jobs_of(machine)] == [("ok", "-+")]


@pytest.mark.quick
def test_outputs_tell_of_the_runs_that_the_database_has_dropped(machine):
    machine.jobs(ran("error"))
    for days, text in enumerate([BAD, BAD_SCRIPT, BAD, GOOD, BAD]):
        output(machine.root, text, age=65 + days * DAY)
    record(machine.root, "failed")
    assert [(marks(job), job.failures) for job in jobs_of(machine)] == [("-+---", 3)]


@pytest.mark.quick
@pytest.mark.parametrize(
    ("blocks", "script", "expected"),
    [
        (SCRIPT_ERROR, "feed.sh", ("failed", f"{EXITED}: No feed", "-")),
        (f"Beside the skill: {SCRIPT_ERROR}", "feed.sh", ("failed", f"{EXITED}: No feed", "-")),
        (SCRIPT_ERROR + SCRIPT_OUTPUT, "feed.sh", ("ok", None, "+")),  # it quotes an earlier run
        (SCRIPT_ERROR, None, ("ok", None, "+")),  # it quotes another job
    ],
)
def test_a_script_that_fails_before_the_agent_runs(machine, blocks, script, expected):
    machine.jobs(ran(script=script))
    record(machine.root, "completed")
    output(machine.root, with_prompt(blocks))
    assert [(job.health, job.error, marks(job)) for job in jobs_of(machine)] == [expected]
    output(machine.root, with_prompt(SCRIPT_OUTPUT), age=1)
    assert jobs_of(machine)[0].health == "ok"


@pytest.mark.quick
def test_the_last_output_is_the_one_written_last(machine):
    first = output(machine.root, GOOD, age=1800, name="2026-10-25_02-45-00")
    second = output(machine.root, GOOD, age=5, name="2026-10-25_02-15-00")
    assert outputs.paths(str(machine.root), "job0") == [str(second), str(first)]


def test_a_run_is_going_on_only_while_its_process_lives(machine):
    process = machine.process()
    machine.jobs(ran("error", age=900))
    record(machine.root, "completed", "failed", "failed", "failed", age=900)
    record(machine.root, "running", age=240, pid=process.pid, ticks=machine.start_ticks(process.pid))
    row = rows.job(jobs_of(machine)[0], None, time.time())
    assert (row.note, row.detail.splitlines()[0]) == ("running for 4m", "✓✗✗✗ failed 3 times in a row")
    (line,) = [line for line in machine.output("--format", "text").splitlines() if "✓" in line]
    assert "Task 0: running since " in line
    assert "✓✗✗✗ failed 3 times in a row" in line
    process.kill()
    process.wait()
    assert machine.harness()["cron"][0]["runningSince"] is None


def test_a_job_that_has_never_run_says_so(machine):
    machine.jobs({})
    assert "Task 0: not run yet" in machine.output("--format", "text")


@pytest.mark.parametrize("statement", [None, "CREATE TABLE executions (task, result)", "BEGIN EXCLUSIVE"])
def test_a_database_that_is_missing_of_another_version_or_locked_is_no_alarm(machine, statement):
    machine.jobs(ran())
    output(machine.root, GOOD)
    with closing(sqlite3.connect(machine.root / "cron/executions.db" if statement else "")) as db:
        db.execute(statement or "")
        harness = machine.harness()
    (job,) = harness["cron"]
    assert (job["runningSince"], job["failures"], job["runs"]) == (None, None, None)
    assert (harness["state"], kinds(harness)) == ("ready", [])


def test_a_run_that_was_cut_off_is_not_over_while_the_database_is_unreadable(machine):
    machine.jobs(ran(age=DAY))
    record(machine.root, "unknown")
    (item,) = machine.harness()["attention"]
    assert item["detail"] == f"Task 0: {CUT_OFF}"
    machine.write(".hermes/cron/executions.db", "damaged" * 100)
    assert set(item["sources"]) & set(machine.harness()["unjudged"])


@pytest.mark.parametrize(
    ("retry", "due_in", "causes"),
    [({"attempt": 1}, 300, []), ({"attempt": 1}, -3600, ["no-gateway"]), (None, 300, ["failed"])],
)
def test_a_failure_is_an_item_only_when_no_try_is_left(machine, retry, due_in, causes):
    machine.jobs(ran("error", unreachable_retry=retry, next_run_at=ago(-due_in)))
    record(machine.root, "failed")
    assert [item["cause"] for item in machine.harness()["attention"]] == causes


def alert_of(machine, printed):
    machine.jobs(ran("error", last_error=EXITED + printed))
    machine.notify()
    (item,) = machine.harness()["attention"]
    return item["id"]


def test_another_cause_is_a_new_alert(machine):
    causes = ["", "timed out after 30 s", "timed out after 31 s", "No space left on device"]
    unknown, slow, slow_again, full = (alert_of(machine, f"\nstderr:\n{cause}") for cause in causes)
    assert unknown != slow == slow_again != full


def test_what_release_1_2_hid_by_its_first_line_stays_hidden_until_the_cause_changes(machine):
    former = Subject("cron", "default", "job0").id(f"failed {EXITED}")
    assert alert_of(machine, "") == former
    machine.act("hide", former)
    stored = machine.home / ".local/state/hermes-harness/alerts.json"
    stored.write_text(stored.read_text().replace('"item-', '"other-'))  # that release left no mark
    assert alert_of(machine, "\nstderr:\ntimed out") == former
    assert machine.harness()["attention"][0]["hidden"]
    assert alert_of(machine, "\nstderr:\nNo space left on device") != former


def test_a_run_in_the_gateway_is_the_jobs_and_no_session_of_the_users(machine, database):
    store, session = database(release=23), f"local-{'a' * 64}"
    store.session(session, source="local", created_source="cron")
    store.call(session, 100, cost=2)
    store.admit(session, "terminal", "completed")
    store.db.execute("ALTER TABLE session_admissions ADD request_id DEFAULT 'cron:job0:1f'")
    machine.jobs({})
    harness = machine.harness()
    assert (harness["cron"][0]["monthCostUsd"], harness["sessions"]) == (2, [])


def complaint(stderr):
    return errors.shown(f"Script exited with code 1\nstderr:\n{stderr}", None)


@pytest.mark.quick
@pytest.mark.parametrize(
    "stderr",
    [
        "SSLError: Pool(host='a.example'): Max retries exceeded with url: /hunter2 (Caused by)",
        "CalledProcessError: Command '['curl', '-u', 'bob:hunter2']' returned non-zero exit status 7.",
        "no such table\n+ mysql -u root -phunter2 db",
    ],
)
def test_a_scripts_arguments_are_not_shown(stderr):
    assert ("hunter2" in complaint(stderr), ": " in complaint(stderr)) == (False, True)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("cannot stat '/tmp/tmp.XkQpLm/a'", "cannot stat '/tmp/tmp.aBcDeF/a'", True),
        ("[Mon Jan 4] backup failed", "[Tue Feb 5] backup failed", True),
        ("x: Permission denied\nfatal: locked", "x: Permission denied\nno such table", False),
        ("timed out\nbackup failed", "No space left on device\nbackup failed", False),
    ],
)
def test_which_failures_of_a_script_are_one_alert(one, other, is_same):
    assert (errors.gist(complaint(one)) == errors.gist(complaint(other))) is is_same


def test_a_new_round_of_retries_does_not_repeat_the_alert(machine):
    failed = {"last_status": "error", "last_error": "RuntimeError: Connection error."}
    retrying = failed | {"unreachable_retry": {"attempt": 1, "at": ago(-300)}, "next_run_at": ago(-300)}
    toasts = []
    for job in (failed, retrying, failed):
        machine.jobs(job)
        toasts.append((len(machine.harness()["attention"]), len(machine.notify())))
    assert toasts == [(1, 1), (0, 0), (1, 0)]
