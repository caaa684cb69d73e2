"""A refused login stands until a model replies or the login changes, whichever file tells of it."""

import json
import os
import subprocess
import sys
import time

import pytest

from hermes_harness.companion.state_file import StateFile
from tests.support import REPO
from tests.support.machine import kill
from tests.support.records import DAY

AGE = 30 * DAY
EXITS = """
import sys
from pathlib import Path
from tests.support.plugin import Plugin
plugin = Plugin(Path(sys.argv[1]))
plugin.turn("pre_llm_call")
plugin.turn("api_request_error", reason="auth")
plugin.turn("on_session_end")
"""


def causes(machine):
    return [item["cause"] for item in machine.harness()["attention"]]


def backdate(path, age):
    os.utime(path, (time.time() - age,) * 2)


def in_the_log(machine, store):
    backdate(machine.log_error("Nous OAuth state quarantined", age=AGE), AGE)


def in_a_message(machine, store):
    store.close_turn("s", {"error": "no", "error_surface": {"code": "auth"}}, age=AGE)
    store.message("s", AGE - 9, "user")


def in_a_living_process(machine, store):
    machine.record_turn("s", "failed", machine.process().pid, age=AGE, reason="auth")


def in_a_killed_process(machine, store):
    process = machine.process()
    machine.record_turn("s", "failed", process.pid, age=AGE, reason="auth")
    kill(process)


def in_a_turn_with_no_end(machine, store):
    error = {"reason": "auth", "erredAt": time.time() - AGE}
    machine.record_turn("s", "working", machine.process().pid, age=AGE, lease="s:1", **error)


def in_the_turn_before(machine, store):
    machine.record_turn("s", "interrupted", machine.process().pid, refusedAt=time.time() - AGE)


def by_a_reply(machine, store):
    store.session("job", AGE - DAY, source="cron")
    store.message("job", 0, "user")


def by_a_new_login(machine, store):
    backdate(machine.write(".hermes/auth.json", "{}"), AGE - DAY)


@pytest.mark.parametrize("mend", [by_a_reply, by_a_new_login])
@pytest.mark.parametrize(
    "refuse",
    [
        in_the_log,
        in_a_message,
        in_a_living_process,
        in_a_killed_process,
        in_a_turn_with_no_end,
        in_the_turn_before,
    ],
)
def test_an_old_refusal_stands_until_it_is_mended(machine, database, refuse, mend):
    for path in machine.root.glob("config.yaml"):
        backdate(path, 2 * AGE)
    store = database()
    store.session("s", AGE + DAY)
    refuse(machine, store)
    machine.clocks["installed_at"] = time.time()
    assert causes(machine) == ["login"]
    mend(machine, store)
    assert causes(machine) == []


def test_a_refusal_outlasts_the_exit_of_its_hermes(machine):
    machine.run("hermes-companion", "install")
    subprocess.run([sys.executable, "-B", "-c", EXITS, machine.root], cwd=REPO, check=True)
    machine.clocks["now"] = time.time() + AGE
    assert (causes(machine), machine.harness()["sessions"]) == (["login"], [])


def test_a_multiplexers_refusal_belongs_to_the_profile_that_has_its_session(machine, database):
    store = database(machine.profile("work"))
    store.session("t", 60, archived=1)
    machine.record_turn("t", "failed", machine.process().pid, reason="auth")
    assert [item["profile"] for item in machine.harness()["attention"]] == ["work"]


@pytest.mark.quick
def test_of_old_state_files_only_each_profiles_last_refusal_is_kept(tmp_path):
    refused = {"state": "failed", "reason": "auth"}
    files = {
        "p1-a": ("default", refused | {"since": 1}),
        "p2-a": ("default", {"state": "interrupted", "since": 9, "refusedAt": 2}),
        "p3-a": ("default", refused | {"since": 3, "state": "interrupted"}),
        "p4-a": ("work", refused | {"since": 1}),
        "p5-a": ("home", refused | {"since": 1, "reason": "billing"}),
        "p6-a": ("home", "damaged"),
    }
    for stem, (profile, turn) in files.items():
        for path in (tmp_path / f"{stem}.json", tmp_path / f"{stem}.lock"):
            path.write_text(json.dumps({"profile": profile, "turns": [turn]}))
            backdate(path, AGE)
    own = StateFile(str(tmp_path), "default")
    own.write({})
    own.delete()
    own.disown()
    assert sorted(os.listdir(tmp_path)) == ["p2-a.json", "p2-a.lock", "p4-a.json", "p4-a.lock"]
