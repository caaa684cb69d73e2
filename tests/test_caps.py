"""A cap changes no verdict and no count, and one bad value or stalled profile costs only itself."""

import json
import subprocess
import time

from tests.support.database import board
from tests.support.machine import kinds, validated

# Mounts a file system whose server never answers, and runs a command beside it.
STALL = """
exec 3<>/dev/fuse
mount -i -t fuse -o fd=3,rootmode=40000,user_id=0,group_id=0 stalled "$0" && "$@"
"""


def test_items_past_the_cap_are_counted_and_an_approval_is_never_among_them(machine):
    machine.jobs(*[{"last_status": "error"}] * 60)
    board(machine.root / "kanban.db", *[(f"t{number}", "Task", None, "blocked") for number in range(30)])
    platforms = {f"p{number}": {"state": "fatal"} for number in range(40)}
    machine.record_turn("s", "approval", machine.gateway(platforms=platforms).pid)
    harness = machine.harness()
    assert kinds(harness) == ["approval"] + ["platform"] * 40 + ["cron"] * 9
    assert harness["omitted"] == {"attention": 81, "problems": 0, "cron": 10, "platforms": 8, "models": 0}
    assert machine.output("--format", "line") == "Hermes: 1 waiting, 130 faults\n"
    assert json.loads(machine.output("--format", "waybar"))["text"].endswith(" 131")
    assert "and 81 more" in machine.output("--format", "text")


def test_hiding_makes_room_for_what_was_left_out(machine):
    machine.jobs(*[{"last_status": "error"}] * 51)
    machine.act("hide", machine.harness()["attention"][0]["id"])
    harness = machine.harness()
    assert (harness["omitted"]["attention"], {item["hidden"] for item in harness["attention"]}) == (
        0,
        {False},
    )


def test_forty_profiles_are_all_read(machine):
    for number in range(40):
        machine.write(machine.profile(f"p{number:02}") / "gateway.pid", "{")
    machine.jobs({"last_status": "error"}, home=".hermes/profiles/p39")
    harness = machine.harness()
    assert [item["profile"] for item in harness["attention"]] == ["p39"]
    assert (len(harness["problems"]), harness["omitted"]["problems"]) == (30, 10)


def test_a_wait_is_seen_among_eighty_later_processes(machine):
    machine.record_turn("s", "approval", machine.process().pid)
    busy = machine.process().pid
    for number in range(80):
        machine.record_turn(f"short{number}", "finished", busy, closedAt=time.time())
    assert kinds(machine.harness()) == ["approval"]


def test_a_bad_value_costs_only_itself(machine, database):
    store, pid = database(), machine.process().pid
    store.session("s", 5)
    store.session("older", 500)
    store.db.execute("INSERT INTO messages (session_id, role, timestamp) VALUES ('s', 'user', 'soon')")
    machine.jobs({"last_status": "error", "cost": float("nan")})
    machine.record_turn("s", "approval", pid)
    (path,) = machine.root.glob("hermes-harness/*.json")
    state = json.loads(path.read_text())
    machine.write(path, state | {"turns": [{"session": 7}, *state["turns"]]})
    harness = machine.harness()
    assert (kinds(harness), [row["id"] for row in harness["sessions"]]) == (
        ["approval", "cron"],
        ["s", "older"],
    )
    assert "wrong type" in machine.problem("companion")


def test_a_profile_on_a_stalled_mount_is_a_problem_and_the_rest_is_read(machine):
    machine.jobs({"last_status": "error"})
    machine.write(".hermes/active_profile", "stalled")
    argv = ["unshare", "--map-root-user", "--mount", "sh", "-c", STALL, machine.profile("stalled")]
    env = machine.env | {"PATH": f"{machine.bin}:/usr/bin:/bin"}
    output = subprocess.check_output(
        [*argv, *machine.command("hermes-status")], env=env, text=True, timeout=60
    )
    harness = validated(output)["harness"]
    assert [
        (problem["profile"], "did not answer" in problem["message"]) for problem in harness["problems"]
    ] == [("stalled", True)]
    assert (kinds(harness), harness["profiles"][1]["gateway"]["running"]) == (["cron"], None)


def test_a_mount_that_stalls_further_in_costs_only_that_profile(machine):
    machine.jobs({"last_status": "error"})
    folder = machine.jobs({}, home=machine.profile("stalled")).parent
    argv = ["unshare", "--map-root-user", "--mount", "sh", "-c", STALL, folder]
    env = machine.env | {"PATH": f"{machine.bin}:/usr/bin:/bin"}
    output = subprocess.check_output(
        [*argv, *machine.command("hermes-status")], env=env, text=True, timeout=60
    )
    harness = validated(output)["harness"]
    assert (kinds(harness), [problem["profile"] for problem in harness["problems"]]) == (
        ["cron"],
        ["stalled"],
    )
