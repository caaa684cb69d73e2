"""A step of the clock, another time zone and summer time change no verdict."""

import json
import os
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.machine import ago
from tests.support.records import HOUR, table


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
    store.lease("s", os.getpid())  # which has the database open, as Hermes does
    store.db.execute("UPDATE session_turn_leases SET expires_at = expires_at + 86400")
    found = []
    for wall, awake in [(0, 0), (HOUR, 0), (HOUR + 610, 610)]:
        move(machine, wall, awake)
        found.append(causes(machine))
    assert found == [[], [], ["silent"]]


BERLIN, NEW_YORK, KATHMANDU = "Europe/Berlin", "America/New_York", "Asia/Kathmandu"
REFUSED = "Nous OAuth state quarantined"


def log(machine, message, zone, at):
    stamp = datetime.fromtimestamp(at, ZoneInfo(zone)).strftime("%F %T,000")
    lines = [*machine.lines(".hermes/logs/errors.log"), f"{stamp} WARNING auth: {message}", ""]
    os.utime(machine.write(".hermes/logs/errors.log", "\n".join(lines)), (at, at))


def refusals_in(machine, zone):
    """Return the times of the items, as a machine in that zone sees them."""
    machine.env["TZ"] = zone
    items = json.loads(machine.run("hermes-status").stdout)["harness"]["attention"]
    return [datetime.fromisoformat(item["since"]).timestamp() for item in items]


@table(
    ("written_in", "read_in", "at"),
    {
        "gone west": (BERLIN, NEW_YORK, 1_750_000_000),
        "gone east": (NEW_YORK, BERLIN, 1_750_000_000),
        "an odd offset": (KATHMANDU, BERLIN, 1_750_000_000),
        "the hour that the end of summer time repeats": (BERLIN, BERLIN, 1_761_442_200),
    },
)
def test_a_refused_login_has_its_true_time(machine, written_in, read_in, at):
    for name in ("config.yaml", "auth.json"):
        os.utime(machine.write(f".hermes/{name}", "{}"), (at - 600, at - 600))
    log(machine, REFUSED, written_in, at)
    assert refusals_in(machine, read_in) == [at]


@pytest.mark.parametrize(("hours_ago", "was_seen"), [(3, False), (9, True)])
def test_a_mended_login_stays_mended_when_the_log_goes_on_in_another_zone(machine, hours_ago, was_seen):
    at = time.time() - hours_ago * HOUR
    log(machine, REFUSED, BERLIN, at)
    for name in ("config.yaml", "auth.json"):
        os.utime(machine.write(f".hermes/{name}", "{}"), (at + 600, at + 600))
    if was_seen:
        assert refusals_in(machine, BERLIN) == []
    log(machine, "Something else", NEW_YORK, time.time())
    assert refusals_in(machine, NEW_YORK) == []
