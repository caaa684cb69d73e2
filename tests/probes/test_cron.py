import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from tests.support.machine import ago, kinds
from tests.support.records import DAY, table

LATE = {"next_run_at": ago(7 * 3600)}
FAILED = {"last_status": "error", "last_error": "Exit code 2 at 09:15\nsecond line"}


def tick(machine, age):
    machine.write(".hermes/cron/ticker_heartbeat", f"{time.time() - age} 2031")


@pytest.mark.parametrize(
    ("job", "health"),
    [
        ({}, "ok"),
        ({"next_run_at": None}, "ok"),
        (LATE, "overdue"),
        (FAILED, "failed"),
        (LATE | FAILED, "failed"),
        ({"last_status": "ok", "last_delivery_error": "no such chat"}, "failed"),
        ({"last_status": "delivery_failed"}, "failed"),
        ({"last_status": "blocked_config"}, "failed"),
        ({"state": "error"}, "failed"),
        (LATE | FAILED | {"enabled": False}, "paused"),
        ({"state": "paused"}, "paused"),
    ],
)
def test_a_jobs_health(machine, job, health):
    machine.jobs(job)
    harness = machine.harness()
    assert [row["health"] for row in harness["cron"]] == [health]
    assert kinds(harness) == (["cron"] if health in ("failed", "overdue") else [])


@pytest.mark.parametrize(("age", "health"), [(60, "ok"), (30 * 86_400, "overdue")])
def test_only_a_new_job_may_lack_a_next_run(machine, age, health):
    machine.jobs({"next_run_at": None, "created_at": ago(age)})
    assert [row["health"] for row in machine.harness()["cron"]] == [health]


def test_nine_minutes_late_is_not_overdue_and_a_spent_job_is_gone(machine):
    machine.jobs({"next_run_at": ago(540)}, {"state": "completed", "enabled": False})
    assert [row["health"] for row in machine.harness()["cron"]] == ["ok"]


def test_a_bare_list_with_a_bom_and_a_bad_job_keeps_the_good_one(machine):
    machine.write(".hermes/cron/jobs.json", '\ufeff[{"id": "a", "name": "Good"},\r\n 7]')
    assert [row["name"] for row in machine.harness()["cron"]] == ["Good"]
    assert "wrong type" in machine.problem("cron")


def test_overdue_jobs_make_one_item_and_none_while_ticking_or_paused(machine):
    machine.jobs(LATE, LATE, LATE)
    assert [item["title"] for item in machine.harness()["attention"]] == ["3 scheduled jobs overdue"]
    tick(machine, 30)
    assert kinds(machine.harness()) == []
    tick(machine, 3600)
    assert kinds(machine.harness()) == ["cron"]
    machine.write(".hermes/ESTOP", "")
    assert kinds(machine.harness()) == []


def test_a_silent_scheduler_matters_only_in_a_running_gateway_with_jobs(machine):
    tick(machine, 3600)
    gateway = machine.gateway(pid_file=False)
    assert kinds(machine.harness()) == []
    machine.jobs({})
    assert [item["title"] for item in machine.harness()["attention"]] == ["Scheduler stopped"]
    gateway.kill()
    gateway.wait()
    assert kinds(machine.harness()) == []


def test_the_first_tick_after_a_suspend_is_waited_for_but_not_for_ever(machine):
    machine.gateway()
    machine.jobs(LATE)
    tick(machine, 8 * 3600)
    for seconds, expected in ((0, []), (60, []), (200, ["cron"])):
        machine.clocks.update(asleep=8 * 3600, awake=1000 + seconds)
        machine.notify_here()  # which notes the waking
        shutil.rmtree(machine.home / ".cache", ignore_errors=True)
        assert kinds(machine.harness()) == expected


@pytest.mark.parametrize("job", [LATE, {}], ids=["overdue", "not yet due"])
@pytest.mark.parametrize(("age", "expected"), [(2, []), (130, ["cron", "cron"])])
def test_a_new_gateways_first_tick_is_waited_for_in_each_profile_that_it_serves(machine, job, age, expected):
    machine.profile("work")
    pid = machine.gateway(served_profiles=["default", "work"]).pid
    machine.write(".hermes/logs/gateway-exit-diag.log", {"ts": ago(age), "tag": "gateway.start", "pid": pid})
    for home in (".hermes", ".hermes/profiles/work"):
        machine.jobs(job, home=home)
        machine.write(f"{home}/cron/ticker_heartbeat", str(time.time() - 8 * 3600))
    assert kinds(machine.harness()) == expected


def test_an_id_lasts_as_long_as_its_cause(machine):
    def item(error):
        machine.jobs(FAILED | {"last_error": error, "last_run_at": ago(0)})
        return machine.harness()["attention"][0]["id"]

    assert item("Timeout at 09:15") == item("Timeout at 10:15") != item("Disk full")
    assert item("RuntimeError: HTTP 429") != item("RuntimeError: HTTP 401")


def test_neither_a_prompt_nor_a_credential_is_shown(machine):
    error = "401 for https://me:SECRET@host/?token=SECRET sk-SECRET 1234567:AAAAAAAAAAAAAAAAASECRET\nSECRET"
    machine.jobs(
        {"name": "Mail SECRET to me", "prompt": "Mail SECRET to me"} | FAILED | {"last_error": error}
    )
    (job,) = machine.harness()["cron"]
    assert (job["name"], job["error"][:7]) == ("Job job0", "401 for")
    assert "SECRET" not in machine.output()


def test_the_cap_never_cuts_a_failed_job(machine):
    machine.jobs(*[{}] * 80, FAILED)
    jobs = machine.harness()["cron"]
    assert (len(jobs), jobs[0]["health"]) == (50, "failed")
    machine.jobs(*[{}] * 5001)
    assert "limit of 5,000 jobs" in machine.problem("cron")


@pytest.mark.parametrize("state", [{"gateway_state": "starting"}, {"pid": 1, "gateway_state": "stopped"}])
def test_a_gateway_that_is_starting_is_given_time_for_its_first_tick(machine, state):
    machine.jobs(LATE)
    tick(machine, 8 * 3600)
    machine.gateway(**state)
    assert kinds(machine.harness()) == []
    machine.gateway()
    assert kinds(machine.harness()) == ["cron"]


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        ("RuntimeError: Your SECRET reply", "The agent did not finish"),
        ("RuntimeError: Error code: 400 - SECRET", "The model's provider answered HTTP 400"),
        ("TimeoutError: Cron job 'Mail SECRET' idle for 604s", "The agent timed out"),
        ("KeyError: 'SECRET'", "The agent stopped on KeyError"),
        ("Cron job 'Mail SECRET' lost its claim", "The agent did not finish"),
        ("cannot run a prompt today", "cannot run [hidden] today"),
        ("sent {'Authorization': 'Basic SECRET'}", "sent {'[hidden]"),
        ("['mysql', '--password', 'SECRET']", "['mysql', '[hidden]"),
        ("token: Bearer SECRET", "token: [hidden]"),
        ("no AKIAIOSFODNN7EXAMPLE here", "no [hidden] here"),
        ("model big-model-4-5-20250929 not found", "model big-model-4-5-20250929 not found"),
        ("Invalid API key: please log in", "Invalid API key: please log in"),
    ],
)
def test_an_error_keeps_its_sense_but_not_its_secrets(machine, error, shown):
    machine.jobs(FAILED | {"last_error": error})
    assert machine.harness()["cron"][0]["error"] == shown


@pytest.mark.parametrize(("since_boot", "expected"), [(20, []), (600, ["cron"])])
def test_at_boot_a_gateway_is_given_time_to_load(machine, since_boot, expected):
    machine.jobs(LATE)
    machine.clocks.update(uptime=since_boot)
    assert kinds(machine.harness()) == expected


def test_a_name_from_a_prompt_that_was_edited_is_not_shown(machine):
    machine.jobs(
        {"name": "Mail SECRET to everyone on the list, and then report"[:50], "prompt": "Something else"}
    )
    assert machine.harness()["cron"][0]["name"] == "Job job0"


def test_jobs_without_a_gateway_get_a_note_and_no_alarm(machine):
    machine.jobs({})
    assert (machine.harness()["cron"][0]["hasGateway"], kinds(machine.harness())) == (False, [])
    assert "will not run" in machine.output("--format", "text")
    machine.gateway()
    assert "will not run" not in machine.output("--format", "text")


def test_ticks_that_fail_are_an_alarm_once_a_job_is_late(machine):
    machine.gateway()
    machine.jobs(LATE)
    tick(machine, 5)
    machine.write(".hermes/cron/ticker_last_success", str(time.time() - 7200))
    assert [item["cause"] for item in machine.harness()["attention"]] == ["ticks-failing"]


def test_a_failed_job_that_hermes_dropped_is_an_alarm_for_a_day(machine):
    machine.jobs({}, FAILED | {"state": "completed", "enabled": False, "last_run_at": ago(90_000)})
    runs = [
        ("once", "failed", 60),
        ("old", "failed", 90_000),
        ("removed", "failed", 60),
        ("mended", "failed", 90),
        ("mended", "completed", 30),
        ("job0", "completed", 60),
    ]
    with closing(sqlite3.connect(machine.root / "cron/executions.db")) as db, db:
        db.execute("CREATE TABLE executions (job_id, status, claimed_at, finished_at, error)")
        for job, status, age in runs:
            db.execute(
                "INSERT INTO executions VALUES (?, ?, ?, ?, 'ValueError: SECRET')",
                [job, status, ago(age), ago(age)],
            )
            if job != "removed":
                machine.write(f".hermes/cron/output/{job}/run.md", "")
    assert [item["detail"] for item in machine.harness()["attention"]] == [
        "Job once: The agent stopped on ValueError"
    ]


DELIVERED = "2027-01-01 08:00:00,000 INFO cron.scheduler: Job '{}': delivered to telegram:42\n"
# How the last run differs from a usual one. Then whether it is a result.
DROPPED = {
    "a reply": ({}, True),
    "silent": ({"reply": "[SILENT]"}, False),
    "failed": ({"status": "failed"}, False),
    "still running": ({"status": "running"}, False),
    "long ago": ({"age": 8 * DAY}, False),
    "removed by the user": ({"reply": None}, False),
    "delivered, by its record": ({"outcome": "delivered"}, False),
    "delivered, by the log": ({"logs": {"agent.log": "once"}}, False),
    "delivered, by the log before": ({"logs": {"agent.log.1": "once"}}, False),
    "another job was delivered": ({"logs": {"agent.log": "other"}}, True),
}


@table(("differences", "is_result"), DROPPED)
def test_the_result_of_a_job_that_hermes_dropped(machine, differences, is_result):
    run = {"status": "completed", "age": 60, "reply": "Done", "outcome": None, "logs": {}} | differences
    machine.jobs()
    with closing(sqlite3.connect(machine.root / "cron/executions.db")) as db, db:
        db.execute(
            "CREATE TABLE executions (job_id, status, claimed_at, finished_at, error, delivery_outcome)"
        )
        row = [run["status"], ago(run["age"]), ago(run["age"]), run["outcome"]]
        db.execute("INSERT INTO executions VALUES ('once', ?, ?, ?, NULL, ?)", row)
    if run["reply"]:
        output = f"# Cron Job: SECRET\n\n## Prompt\n\nSECRET\n\n## Response\n\n{run['reply']}\n"
        machine.write(".hermes/cron/output/once/run.md", output)
    for name, job_id in run["logs"].items():
        machine.write(f".hermes/logs/{name}", DELIVERED.format(job_id))
    harness = machine.harness()
    results = [(entry["cause"], entry["detail"]) for entry in harness["happenings"]]
    assert results == [("job-result", "Job once")] * is_result
    assert "SECRET" not in str(harness)
    assert "ok" not in [job["health"] for job in harness["cron"]]
