"""A job's runs, with `hermes cron list` as the judge."""

import json
import os
import re
import shutil
import signal
import subprocess

import pytest

from tests.hermes.driver import MODEL_PORT, causes_of
from tests.support import eventually, model
from tests.support.machine import ago


def create(hermes, script, *args):
    hermes.machine.write(".hermes/scripts/job.sh", script)
    hermes.run("cron", "create", "every 1d", *args, "--name", "Backup", "--script", "job.sh")


def make_due(machine):
    path = machine.root / "cron/jobs.json"
    (job,) = json.loads(path.read_text())["jobs"]
    machine.write(path, {"jobs": [job | {"next_run_at": ago(1)}]})


def tick(hermes):
    make_due(hermes.machine)
    hermes.start("cron", "tick").wait(180)
    return hermes.machine.harness()


def last_execution(hermes):
    """What Hermes says of the last run. It is asked about a copy, since its commands delete files."""
    copy = hermes.machine.home / "copy"
    shutil.copytree(hermes.machine.root / "cron", copy / "cron", dirs_exist_ok=True)
    env = hermes.env | {"HERMES_HOME": str(copy)}
    with (copy / "listed").open("w") as listed:
        hermes.start("cron", "list", env=env, stdout=listed).wait(180)
    return re.findall(r"Execution: +(\w+)", (copy / "listed").read_text())


def test_a_script_that_times_out_twice_and_then_finds_the_disk_full(hermes, bare):
    create(hermes, 'cat "$(dirname "$0")/complaint" >&2; exit 12', "--no-agent")
    ids = []
    for complaint in ("timed out after 30 s", "timed out after 31 s", "No space left on device"):
        bare.write(".hermes/scripts/complaint", complaint)
        harness = tick(hermes)
        ids += [item["id"] for item in harness["attention"]]
    (job,) = harness["cron"]
    assert ids[0] == ids[1] != ids[2]
    assert job["error"] == "Script exited with code 12: no space left on device"
    assert (job["failures"], len(job["runs"]), last_execution(hermes)) == (3, 3, ["failed"])


def test_a_script_that_fails_before_the_agent_runs(hermes):
    create(hermes, "echo connection refused; exit 12", "Sum up the SECRET")
    harness = tick(hermes)
    (job,) = harness["cron"]
    assert (causes_of(harness), harness["happenings"], job["failures"]) == (["failed"], [], 1)
    assert job["error"] == "Script exited with code 12: connection refused"
    assert last_execution(hermes) == ["completed"]  # Hermes goes by the agent alone


def test_a_gateway_that_is_killed_during_a_job(hermes, bare):
    create(hermes, 'echo $$ > "$(dirname "$0")/pid"; exec sleep 200', "--no-agent")
    make_due(bare)
    gateway = hermes.gateway()
    (script,) = eventually(lambda: bare.lines(".hermes/scripts/pid"), 120)
    assert bare.harness()["cron"][0]["runningSince"]
    gateway.kill()
    gateway.wait()
    os.kill(int(script), signal.SIGKILL)
    assert bare.harness()["cron"][0]["runningSince"] is None
    hermes.gateway()
    (job,) = hermes.shows("failed")["cron"]
    assert (job["error"], job["failures"]) == ("The run was cut off before it ended", 1)
    assert last_execution(hermes) == ["unknown"]


@pytest.mark.parametrize("release", ["0.19.0"])
def test_a_job_that_is_skipped_since_the_model_has_changed(hermes, release):
    create(hermes, "echo data", "Sum it up")
    hermes.configure(model=model.config(MODEL_PORT)["model"] | {"default": "another"})
    assert "the default model has changed" in tick(hermes)["attention"][0]["detail"]


@pytest.mark.parametrize("release", ["0.22.2"])
def test_a_job_that_cannot_reach_the_model_is_an_item_when_no_try_is_left(hermes, bare, release):
    """Hermes's own bookkeeping is told of the failures, since the model here needs no network."""
    create(hermes, "echo data", "Sum it up")
    fail = (
        "from cron import jobs; "
        "jobs.mark_job_run(jobs.load_jobs()[0]['id'], False, 'ConnectError: no', model_unreachable=True)"
    )
    found = []
    for _try in range(4):
        python = hermes.program.with_name("python")
        subprocess.run([*hermes.offline, python, "-I", "-c", fail], env=hermes.env, check=True)
        found.append(causes_of(bare.harness()))
    assert found == [[], [], [], ["failed"]]
