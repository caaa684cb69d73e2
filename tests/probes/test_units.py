import hashlib
import time

import pytest


@pytest.mark.parametrize(
    ("active", "enabled", "state"),
    [
        ("active", "disabled", "active"),
        ("reloading", "enabled", "active"),
        ("inactive", "enabled", "stopped"),
        ("activating", "static", "stopped"),
        ("failed", "enabled", "stopped"),
        ("inactive", "disabled", "not-installed"),
        ("inactive", "not-found", "not-installed"),
    ],
)
def test_the_units_state(machine, active, enabled, state):
    machine.unit("hermes-gateway", active, enabled)
    assert machine.status()["gatewayState"] == state


def test_no_user_bus_is_unknown(machine):
    machine.program("systemctl", "echo 'Failed to connect to bus: No medium found' >&2; exit 1")
    assert machine.status()["gatewayState"] == "unknown"
    assert "user bus" in machine.problem("systemctl")


def test_no_systemctl_is_unknown_and_no_problem(machine):
    (machine.bin / "systemctl").unlink()
    assert (machine.status()["gatewayState"], machine.harness()["problems"]) == ("unknown", [])


def test_without_hermes_systemctl_is_not_asked(bare):
    bare.unit("hermes-gateway")
    assert (bare.status()["gatewayState"], bare.lines("systemctl.log")) == ("unknown", [])


def test_two_calls_serve_all_profiles(machine):
    for name in ("home", "play", "work"):
        machine.profile(name)
    machine.unit("hermes-gateway-work")
    machine.gateway(".hermes/profiles/work")
    machine.clocks.update(now=time.time() + 300, awake=time.monotonic() + 300)  # so that it is in no doubt
    machine.unit("hermes-gateway-play", "inactive")
    status = machine.status("--profile", "work")
    states = [profile["gateway"]["unitState"] for profile in status["harness"]["profiles"]]
    assert (status["gatewayState"], states) == (
        "active",
        ["not-installed", "not-installed", "stopped", "active"],
    )
    assert len(machine.lines("systemctl.log")) == 2


def test_an_old_systemd_says_nothing_past_the_first_missing_unit(machine):
    machine.profile("work")
    machine.program("systemctl", '[ $2 = is-active ] && printf "inactive\\ninactive\\n"; exit 1')
    assert [row["gateway"]["unitState"] for row in machine.harness()["profiles"]] == [
        "not-installed",
        "unknown",
    ]


def test_a_custom_root_has_the_plain_unit_unless_a_hashed_one_exists(machine):
    machine.env["HERMES_HOME"] = str(machine.home / "custom")
    hashed = f"hermes-gateway-{hashlib.sha256(machine.env['HERMES_HOME'].encode()).hexdigest()[:8]}"
    machine.unit("hermes-gateway", "inactive")
    machine.unit(hashed)
    assert machine.status()["gatewayState"] == "stopped"
    machine.write(f".config/systemd/user/{hashed}.service", "")
    assert machine.status()["gatewayState"] == "active"


def test_a_crash_loop_is_one_item_in_every_phase_and_only_its_unit_is_shown(machine):
    machine.profile("work")
    seen = set()
    for restarts, phase in enumerate(["activating", "active", "deactivating", "activating"], start=2):
        machine.unit("hermes-gateway-work", phase, age=1, Restart="always", NRestarts=restarts)
        harness = machine.harness()
        (item,) = harness["attention"]
        seen.add((item["id"], item["cause"], harness["profiles"][1]["gateway"]["fault"]))
    assert [each[1:] for each in seen] == [("crash-loop", "unit-failed")]
    assert machine.lines("systemctl.log")[-1].split()[3:] == ["hermes-gateway-work.service"]


@pytest.mark.parametrize(
    ("shown", "alarms"),
    [
        ({"Result": "timeout", "ExecMainStatus": 9}, 0),
        ({"ExecMainStatus": 78}, 1),
        ({"Result": "start-limit-hit"}, 1),
    ],
)
def test_a_unit_that_always_restarts_fails_only_by_a_stop_or_by_giving_up(machine, shown, alarms):
    machine.unit("hermes-gateway", "failed", Restart="always", **shown)
    assert len(machine.harness()["attention"]) == alarms
