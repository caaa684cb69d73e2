"""A step of the clock, another time zone and summer time change no verdict."""

import time

import pytest

from tests.support.machine import ago
from tests.support.records import HOUR


def causes(machine):
    return [item["cause"] for item in machine.harness()["attention"]]


def move(machine, wall, awake):
    machine.clocks.update(now=time.time() + wall, awake=time.monotonic() + awake)


@pytest.fixture
def scheduler(machine):
    child = machine.gateway()
    machine.jobs({"next_run_at": ago(-60)})
    machine.write(".hermes/cron/ticker_heartbeat", str(time.time()))
    return child


def test_the_first_tick_after_a_step_is_waited_for_but_not_for_ever(machine, scheduler):
    assert causes(machine) == []
    move(machine, HOUR, 0)
    assert causes(machine) == []
    move(machine, HOUR + 200, 200)
    assert causes(machine) == ["scheduler-silent"]


def test_a_first_poll_sees_a_step_by_the_gateways_heartbeat(machine, scheduler):
    beat = {"pid": scheduler.pid, "updated_at": ago(0), "monotonic": time.monotonic()}
    machine.write(".hermes/state/gateway.heartbeat", beat)
    move(machine, HOUR, 0)
    assert causes(machine) == []


def test_a_step_is_not_a_turns_silence(machine, database):
    store = database(release=22)
    store.session("s", 0)
    store.lease("s", machine.process().pid)
    store.db.execute("UPDATE session_turn_leases SET expires_at = expires_at + 86400")
    found = []
    for wall, awake in [(0, 0), (HOUR, 0), (HOUR + 610, 610)]:
        move(machine, wall, awake)
        found.append(causes(machine))
    assert found == [[], [], ["silent"]]
