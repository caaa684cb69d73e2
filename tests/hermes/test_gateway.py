import json
import os
import signal
import time

import pytest

from tests.hermes.driver import CONTAINER, MODEL_PORT, causes_of, gateway_of
from tests.support import eventually
from tests.support.machine import kinds


@pytest.mark.parametrize(
    ("ending", "expected"), [(signal.SIGINT, []), (signal.SIGTERM, []), (signal.SIGKILL, ["gateway"])]
)
def test_a_foreground_gateway_and_each_way_that_it_ends(hermes, bare, ending, expected):
    hermes.with_webhook()
    child = hermes.gateway()
    gateway = gateway_of(bare.harness())
    assert (gateway["running"], gateway["pid"]) == (True, child.pid)
    assert [(row["name"], row["state"]) for row in gateway["platforms"]] == [("webhook", "connected")]
    child.send_signal(ending)
    child.wait(120)
    hermes.start("gateway", "status").wait(120)  # which deletes a dead gateway's pid and lock files
    harness = bare.harness()
    assert (gateway_of(harness)["running"], gateway_of(harness)["platforms"], kinds(harness)) == (
        False,
        [],
        expected,
    )


@pytest.mark.parametrize("release", ["0.19.0"])  # 0.22 multiplexes wherever it can
def test_a_profiles_own_gateway_then_a_multiplexer_then_neither(hermes, bare, release):
    def running():
        return [(row["gateway"]["running"], row["gateway"]["servedBy"]) for row in bare.harness()["profiles"]]

    def stop(child):
        child.send_signal(signal.SIGINT)
        child.wait(120)

    hermes.run("profile", "create", "work", "--clone", "--no-alias")
    own = hermes.gateway("-p", "work")
    assert running() == [(False, None), (True, None)]
    stop(own)
    hermes.configure(gateway={"multiplex_profiles": True})
    shared = hermes.gateway()
    assert running() == [(True, None), (True, "default")]
    stop(shared)
    assert (running(), kinds(bare.harness())) == ([(False, None), (False, None)], [])
    hermes.configure(gateway={"multiplex_profiles": False})
    hermes.gateway()
    assert running() == [(True, None), (False, None)]


def test_a_gateway_in_a_container_with_no_hermes_outside(hermes, bare):
    hermes.enable_companion()
    hermes.with_webhook(with_chat=True)
    (bare.bin / "hermes").unlink()
    hermes.container = CONTAINER
    hermes.gateway()
    hermes.say("DANGER")
    harness = hermes.reaches("approval")
    pid = gateway_of(harness)["pid"]
    assert (harness["state"], kinds(harness), harness["problems"]) == ("waiting", ["approval"], [])
    assert harness["sessions"][0]["pid"] == pid != json.loads(bare.lines(".hermes/gateway.pid")[0])["pid"]
    os.kill(pid, signal.SIGKILL)
    hermes.shows("lost", "died")


def test_a_gateway_that_is_frozen(hermes, bare):
    child = hermes.gateway()
    eventually((bare.root / "state/gateway.heartbeat").exists, 60)
    child.send_signal(signal.SIGSTOP)
    bare.clocks.update(now=time.time() + 900, asleep=900)
    assert kinds(bare.harness()) == []
    bare.clocks.update(awake=time.monotonic() + 900, asleep=0)
    assert [item["cause"] for item in bare.harness()["attention"]] == ["stalled"]


def ten_minutes_later(machine):
    machine.clocks.update(now=time.time() + 600, awake=time.monotonic() + 600)
    return machine.harness()


@pytest.mark.parametrize("release", ["0.19.0"])
def test_a_platform_that_is_retried_for_good(hermes, bare, release):
    taken = {"host": "127.0.0.1", "port": MODEL_PORT, "routes": {"t": {"secret": "testsecret"}}}
    hermes.configure(platforms={"webhook": {"enabled": True, "extra": taken}})
    hermes.gateway()
    eventually(lambda: gateway_of(bare.harness())["platforms"][0]["tries"] == 2, 90)
    assert kinds(bare.harness()) == []
    assert "down" in causes_of(ten_minutes_later(bare))


def test_a_gateway_that_exits_to_restart_and_is_not_started(hermes, bare):
    child = hermes.gateway()
    eventually((bare.root / "state/gateway.heartbeat").exists, 60)
    child.send_signal(signal.SIGUSR1)
    child.wait(120)
    hermes.container = CONTAINER[:4]  # or Hermes would take the gateway of another test for its own
    said = hermes.judge("gateway", "status")
    harness = bare.harness()
    assert "not running" in said
    assert f"Last shutdown reason: {gateway_of(harness)['exitReason']}" in said
    assert (gateway_of(harness)["running"], kinds(harness)) == (False, [])
    assert causes_of(ten_minutes_later(bare)) == ["not-restarted"]


@pytest.mark.parametrize("release", ["0.22.2"])
def test_a_gateway_that_cannot_open_its_database(hermes, bare, release):
    bare.write(".hermes/state.db", "SQLite format 3\0" + "damaged " * 1000)
    hermes.gateway()
    hermes.shows("no-store")


def test_the_clock_gains_an_hour_beside_a_healthy_gateway(hermes, bare):
    bare.jobs({"schedule": {"kind": "interval", "minutes": 120}})
    hermes.gateway()
    eventually((bare.root / "state/gateway.heartbeat").exists, 60)
    eventually((bare.root / "cron/ticker_heartbeat").exists, 60)
    bare.clocks.update(now=time.time() + 3600)
    assert kinds(bare.harness()) == []
    bare.clocks.update(now=time.time() + 3800, awake=time.monotonic() + 200)
    bare.write(".hermes/state/gateway.heartbeat", {"updated_at": time.time() + 3800})
    assert causes_of(bare.harness()) == ["scheduler-silent"]
