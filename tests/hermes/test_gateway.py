import signal

import pytest

from tests.hermes.driver import gateway_of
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
    harness = bare.harness()
    assert (gateway_of(harness)["running"], gateway_of(harness)["platforms"], kinds(harness)) == (
        False,
        [],
        expected,
    )


def test_a_profiles_own_gateway_then_a_multiplexer_then_neither(hermes, bare):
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
