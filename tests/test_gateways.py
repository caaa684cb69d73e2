import json
import os
import time
from datetime import datetime

import pytest

from tests.support import eventually, is_running
from tests.support.machine import ago, kill, kinds

STATE = ".hermes/gateway_state.json"
TELEGRAM = {"telegram": {"state": "connected"}}
UPTIME = time.clock_gettime(time.CLOCK_BOOTTIME)


def gateways(machine):
    return {profile["name"]: profile["gateway"] for profile in machine.harness()["profiles"]}


def test_no_gateway_is_no_trouble(machine):
    assert (gateways(machine)["default"]["running"], machine.harness()["state"]) == (False, "ready")


@pytest.mark.parametrize(
    "title",
    [
        "python /venv/bin/hermes gateway run",
        "python -m hermes_cli.main --profile work gateway run --replace",
        "hermes gateway",
        "python /src/gateway/run.py",
    ],
)
@pytest.mark.parametrize("pid_file", [True, False])
def test_a_live_gateway_needs_no_unit_pid_file_or_fresh_state(machine, title, pid_file):
    child = machine.gateway(title=title, pid_file=pid_file, updated_at=ago(7200), platforms=TELEGRAM)
    gateway = gateways(machine)["default"]
    assert (gateway["running"], gateway["pid"], gateway["unitState"]) == (True, child.pid, "not-installed")
    assert [(row["name"], row["state"]) for row in gateway["platforms"]] == [("telegram", "connected")]


def test_a_bare_pid_is_accepted(machine):
    machine.write(".hermes/gateway.pid", f"{machine.process('hermes gateway run').pid}\n")
    assert gateways(machine)["default"]["running"]


@pytest.mark.parametrize(
    "impostor", [{"title": "hermes gateway status"}, {"title": "vim notes"}, {"start_time": 1}]
)
def test_a_reused_pid_is_not_a_gateway(machine, impostor):
    machine.gateway(pid_file=False, **impostor)
    assert gateways(machine)["default"]["running"] is False


def test_a_killed_gateway_is_trouble_even_as_a_zombie(machine):
    child = machine.gateway(platforms=TELEGRAM)
    child.kill()
    eventually(lambda: not is_running(child.pid))
    gateway, harness = gateways(machine)["default"], machine.harness()
    assert (gateway["running"], gateway["pid"], gateway["platforms"]) == (False, None, [])
    assert (harness["state"], kinds(harness)) == ("trouble", ["gateway"])
    assert machine.harness()["attention"] == harness["attention"]


def test_a_gateway_from_before_this_boot_is_no_trouble(machine):
    kill(machine.gateway(updated_at=ago(UPTIME + 3600)))
    os.utime(machine.root / "gateway.pid", (time.time() - UPTIME - 7200,) * 2)
    assert kinds(machine.harness()) == []


def test_a_failed_unit_is_trouble_unless_it_was_stopped_cleanly(machine):
    kill(machine.gateway(pid_file=False))
    machine.unit("hermes-gateway", "failed")
    assert kinds(machine.harness()) == ["gateway"]
    machine.write(".hermes/.clean_shutdown", "")
    assert kinds(machine.harness()) == []


@pytest.mark.parametrize(
    ("age", "expected"), [(3600, ["port in use"]), (UPTIME + 2 * 86_400, [])], ids=["hour", "days"]
)
def test_a_failed_start_needs_attention_until_it_is_history(machine, age, expected):
    machine.write(
        STATE, {"gateway_state": "startup_failed", "exit_reason": "port in use", "updated_at": ago(age)}
    )
    assert [item["detail"] for item in machine.harness()["attention"]] == expected
    assert gateways(machine)["default"]["exitReason"] == "port in use"


def test_without_evidence_running_is_unknown(machine):
    machine.unit("hermes-gateway")
    assert gateways(machine)["default"]["running"] is None
    machine.unit("hermes-gateway", "inactive")
    machine.write(".hermes/gateway.pid", "{")
    assert gateways(machine)["default"]["running"] is None


def test_only_a_platform_that_has_given_up_needs_attention(machine):
    platforms = {
        "discord": {"state": "fatal", "error_message": "bad token"},
        "matrix": {"state": "retrying", "error_message": "timeout"},
        "signal": {"state": "retrying", "error_code": "net", "needs_attention": True},
        "removed": {"state": "fatal", "updated_at": ago(60)},
    }
    machine.gateway(platforms=platforms)
    assert [(item["title"], item["detail"]) for item in machine.harness()["attention"]] == [
        ("Discord is down", "bad token"),
        ("Signal is down", "net"),
    ]
    assert [row["name"] for row in gateways(machine)["default"]["platforms"]] == [
        "discord",
        "signal",
        "matrix",
    ]


@pytest.fixture
def multiplexer(machine):
    machine.profile("work")
    machine.profile("parked")
    machine.unit("hermes-gateway")
    machine.write(".hermes/profiles/work/gateway_state.json", {"gateway_state": "startup_failed"})
    platforms = TELEGRAM | {"work:slack": {"state": "connected"}}
    return machine.gateway(served_profiles=["default", "work"], platforms=platforms)


def test_a_multiplexer_serves_the_profiles_it_lists(machine, multiplexer):
    found = gateways(machine)
    assert (found["work"]["running"], found["work"]["servedBy"], found["work"]["pid"]) == (
        True,
        "default",
        multiplexer.pid,
    )
    assert [[row["name"] for row in gateway["platforms"]] for gateway in found.values()] == [
        ["telegram"],
        [],
        ["slack"],
    ]
    assert (found["parked"]["running"], kinds(machine.harness())) == (False, [])
    assert machine.status("--profile", "work")["gatewayState"] == "active"


def test_a_dead_multiplexer_is_one_item(machine, multiplexer):
    kill(multiplexer)
    assert [item["profile"] for item in machine.harness()["attention"]] == ["default"]
    assert gateways(machine)["work"]["running"] is False


def test_a_list_left_from_multiplexing_is_not_believed(machine, multiplexer):
    machine.write(".hermes/config.yaml", json.dumps({"gateway": {"multiplex_profiles": False}}))
    assert gateways(machine)["work"]["running"] is False


@pytest.mark.parametrize(
    ("tags", "faults"),
    [([], ["died"]), (["asyncio.run.exception", "atexit.hook"], ["died"]), (["asyncio.run.returned"], [])],
)
def test_the_exit_log_tells_a_death_from_a_stop_when_the_pid_file_is_gone(machine, tags, faults):
    child = machine.gateway(pid_file=False, updated_at=ago(50))
    kill(child)
    last_beat = ago(20)
    machine.write(".hermes/state/gateway.heartbeat", {"pid": child.pid, "updated_at": last_beat})
    lines = [json.dumps({"ts": ago(60), "tag": tag, "pid": child.pid}) for tag in ["gateway.start", *tags]]
    second_try = [
        json.dumps({"ts": ago(30), "tag": tag, "pid": 1}) for tag in ("gateway.start", "atexit.hook")
    ]
    machine.write(
        ".hermes/logs/gateway-exit-diag.log", "\n".join(["x" * 50_000, lines[0], *second_try, *lines[1:]])
    )
    items = machine.harness()["attention"]
    assert [item["cause"] for item in items] == faults
    for item in items:
        assert datetime.fromisoformat(item["since"]) == datetime.fromisoformat(last_beat).replace(
            microsecond=0
        )


FAILED = "Reconnect telegram failed, next retry in 60s"
RAISED = "Reconnect telegram error: timed out, next retry in 120s"


@pytest.mark.parametrize(
    ("state", "messages", "headline"),
    [
        ("retrying", [FAILED], "Ready"),
        ("retrying", [FAILED, RAISED], "Telegram cannot connect"),
        ("disconnected", [FAILED, "✓ slack connected", FAILED], "Telegram cannot connect"),
        ("connected", [FAILED, FAILED], "Ready"),
        ("retrying", [FAILED, "✓ telegram reconnected successfully", FAILED], "Ready"),
        ("retrying", [FAILED, "Starting Hermes Gateway...", FAILED], "Ready"),
        ("retrying", [FAILED] * 5, "1 fault"),
    ],
)
def test_the_headline_of_a_platform_that_is_retried(machine, state, messages, headline):
    machine.gateway(platforms={"telegram": {"state": state, "updated_at": ago(0)}})
    lines = [f"2026-01-01 10:00:00,000 INFO gateway.run: {message}\n" for message in messages]
    machine.write(".hermes/logs/gateway.log", "".join(lines))
    assert headline in machine.output("--format=text").splitlines()[0]


def test_a_draining_gateway_is_not_ready_and_is_no_fault(machine):
    machine.gateway(gateway_state="draining")
    assert "Gateway is draining" in machine.output("--format=text")
    assert kinds(machine.harness()) == []


@pytest.mark.parametrize(("desired", "expected"), [("running", ["gateway"]), ("stopped", [])])
def test_a_failed_start_is_over_once_the_user_stops_the_gateway(machine, desired, expected):
    machine.write(STATE, {"gateway_state": "startup_failed", "desired_state": desired})
    assert kinds(machine.harness()) == expected
