"""A home that is shared with another PID namespace, and a clock that steps."""

import fcntl
import os
import signal
import subprocess
import time

import pytest

from tests.support import eventually, is_running
from tests.support.machine import ago, kinds, validated

REGISTRY = ".hermes/runtime/active_sessions.json"


def start_time(machine, pid):
    """As Hermes has it from psutil."""
    boot = int(time.time() - time.clock_gettime(time.CLOCK_BOOTTIME))
    return boot + machine.start_ticks(pid) / os.sysconf("SC_CLK_TCK")


def end(pid):
    os.kill(pid, signal.SIGKILL)
    eventually(lambda: not is_running(pid))


def gateway_of(harness):
    return harness["profiles"][0]["gateway"]


def record_gateway(machine, pid, start):
    record = {"pid": pid, "start_time": start}
    machine.write(".hermes/gateway.pid", record)
    machine.write(".hermes/gateway_state.json", record | {"gateway_state": "running"})


def test_a_gateway_is_found_without_a_hermes_here_and_so_is_its_death(bare):
    pid = bare.contained("hermes gateway run")
    record_gateway(bare, 1, bare.start_ticks(pid))
    status = bare.status()
    assert (status["installed"], status["harness"]["state"], gateway_of(status["harness"])["pid"]) == (
        False,
        "ready",
        pid,
    )
    end(pid)
    assert (bare.harness()["state"], kinds(bare.harness())) == ("trouble", ["gateway"])


def test_a_gateway_whose_start_time_is_not_ours_is_found_by_its_lock(machine):
    record_gateway(machine, 1, 5)
    lock = machine.write(".hermes/gateway.lock", "")
    holder = machine.spawn("hermes gateway run -", lock, "sleep", "5", executable="/usr/bin/flock", env=None)
    assert gateway_of(machine.until(lambda harness: gateway_of(harness)["running"]))["pid"] == holder.pid


def test_from_inside_a_container_a_gateway_outside_is_unknown(machine):
    pid = machine.gateway().pid
    machine.write(
        ".hermes/state/gateway.heartbeat",
        {"pid": pid, "updated_at": ago(5), "monotonic": time.monotonic() - 5},
    )
    inside = ["/usr/bin/unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]
    output = subprocess.check_output([*inside, *machine.command("hermes-status")], env=machine.env, text=True)
    harness = validated(output)["harness"]
    assert (gateway_of(harness)["running"], kinds(harness)) == (None, [])


def test_open_sessions_leases_and_a_companion(machine, database):
    machine.contained()  # another Hermes that is pid 1, and began a moment earlier
    time.sleep(0.05)
    store, pid = database(), machine.contained()
    for name in ("open", "leased", "asking"):
        store.session(name)
    machine.write(
        REGISTRY,
        {"entries": [{"session_id": "open", "pid": 1, "process_start_time": start_time(machine, pid)}]},
    )
    store.lease("leased", f"1:pidns={os.stat(f'/proc/{pid}/ns/pid').st_ino}")
    asking = {"session": "asking", "state": "approval", "since": time.time()}
    header = {"version": 2, "pid": 1, "startTime": machine.start_ticks(pid)}
    machine.write(".hermes/hermes-harness/1-1-a.json", header | {"turns": [asking]})
    for _cold_then_cached in range(2):
        rows = {row["id"]: (row["activity"], row["pid"]) for row in machine.harness()["sessions"]}
        assert rows == {"open": ("idle", pid), "leased": ("working", pid), "asking": ("waiting", pid)}
    end(pid)
    assert {row["pid"] for row in machine.harness()["sessions"]} == {None}


def test_a_companion_that_cannot_be_seen_counts_while_it_holds_its_lock(machine):
    wait = {"session": "s", "state": "approval", "since": time.time()}
    machine.write(
        ".hermes/hermes-harness/p1-a.json", {"version": 2, "pid": 1, "startTime": -1, "turns": [wait]}
    )
    with machine.write(".hermes/hermes-harness/p1-a.lock", "").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert [(row["activity"], row["pid"]) for row in machine.harness()["sessions"]] == [("waiting", None)]
    assert machine.harness()["sessions"] == []


@pytest.mark.parametrize("step", [30, -30, 7200])
def test_a_step_of_the_clock_changes_nothing(machine, database, step):
    pid = machine.gateway(platforms={"discord": {"state": "fatal", "updated_at": ago(0)}}).pid
    database().session("open")
    machine.write(
        REGISTRY,
        {"entries": [{"session_id": "open", "pid": pid, "process_start_time": start_time(machine, pid)}]},
    )
    machine.record_turn("asking", "approval", pid)
    machine.clocks["now"] = time.time() + step
    harness = machine.harness()
    assert (kinds(harness), [row["activity"] for row in harness["sessions"]]) == (
        ["approval", "platform"],
        ["waiting", "idle"],
    )
