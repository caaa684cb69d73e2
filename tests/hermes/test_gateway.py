import json
import os
import signal
import time

import pytest

from tests.hermes.driver import CONTAINER, gateway_of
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
