import time

import pytest

from tests.support.machine import ago, kinds

LATE = {"next_run_at": ago(7 * 3600)}
FAILED = {"last_status": "error", "last_error": "Exit code 2 at 09:15\nsecond line"}


def tick(machine, age):
    machine.write(".hermes/cron/ticker_heartbeat", str(time.time() - age))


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
        assert kinds(machine.harness()) == expected


def test_an_id_lasts_as_long_as_its_cause(machine):
    def item(error):
        machine.jobs(FAILED | {"last_error": error, "last_run_at": ago(0)})
        return machine.harness()["attention"][0]["id"]

    assert item("Timeout at 09:15") == item("Timeout at 10:15") != item("Disk full")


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
def test_an_active_unit_with_no_process_is_excused_only_at_login(machine, since_boot, expected):
    machine.jobs(LATE)
    machine.unit("hermes-gateway")
    machine.clocks.update(awake=since_boot)
    assert kinds(machine.harness()) == expected
