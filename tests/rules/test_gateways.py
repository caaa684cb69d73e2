import pytest

from hermes_harness.probes.gateway import Heartbeat, Live, Platform, Run, Traces
from hermes_harness.probes.units import Attempts, Unit
from hermes_harness.rules import gateways
from tests.support.records import HOUR, NOW, env, pid_file, state_file

pytestmark = pytest.mark.quick

NO_UNIT = Unit("not-installed", "inactive")
LIVE = Live(pid=7, own_pid=7, started_at=NOW - 1800)
YOUNG = LIVE._replace(started_at=NOW - 20)


def unit(answer, restarts=0, age=1, always=True):
    attempts = Attempts(restarts=restarts, age=age, stopped_by_hand=always)
    return Unit(state="active" if answer == "active" else "stopped", answer=answer, attempts=attempts)


def beat(age, awake_age=None):
    return Heartbeat(pid=7, at=NOW - age, awake=HOUR - (age if awake_age is None else awake_age))


def runs(*ages, orderly=False):
    made = tuple(Run(7, NOW - age) for age in ages)
    made[-1].orderly = orderly
    return made


def left(**traces):
    """By a gateway that last said it was running."""
    return Traces(**{"state": state_file()} | traces)


KILLED = left(pid_file=pid_file(), heartbeat=beat(10), runs=runs(1800))
LONG_DOWN = left(heartbeat=beat(300), runs=runs(1800, orderly=True))
REFUSED = "startup_failed"

# What is there, then: running, starting, and the cause or fault.
CASES = {
    "nothing": (Traces(), NO_UNIT, (False, False, None)),
    "running": (left(live=LIVE, heartbeat=beat(29)), NO_UNIT, (True, False, None)),
    "connecting": (left(live=LIVE, state=state_file(phase="starting")), NO_UNIT, (True, True, None)),
    "the last one's state": (left(live=LIVE, state=state_file(pid=6)), NO_UNIT, (True, True, None)),
    "frozen": (left(live=LIVE, heartbeat=beat(900)), NO_UNIT, (True, False, "stalled")),
    "just woken": (left(live=LIVE, heartbeat=beat(900, awake_age=20)), NO_UNIT, (True, False, None)),
    "the last one's heartbeat": (left(live=YOUNG, heartbeat=beat(900)), NO_UNIT, (True, False, None)),
    "killed": (KILLED, NO_UNIT, (False, False, "died")),
    "killed, and tidied by Hermes": (left(runs=runs(1800)), NO_UNIT, (False, False, "died")),
    "killed before this boot": (
        Traces(pid_file=pid_file(written_at=NOW - 2 * HOUR)),
        NO_UNIT,
        (False, False, None),
    ),
    "told to end": (left(runs=runs(1800, orderly=True)), NO_UNIT, (False, False, None)),
    "out of sight": (KILLED._replace(out_of_sight=True), NO_UNIT, (None, False, None)),
    "out of sight, and silent": (
        KILLED._replace(out_of_sight=True, heartbeat=beat(200)),
        NO_UNIT,
        (False, False, "died"),
    ),
    "refused before this boot": (
        left(state=state_file(phase=REFUSED, updated_at=NOW - 23 * HOUR)),
        NO_UNIT,
        (False, False, "start-failed"),
    ),
    "refused long ago": (
        left(state=state_file(phase=REFUSED, updated_at=NOW - 25 * HOUR)),
        NO_UNIT,
        (False, False, None),
    ),
    "refused, and trying again": (
        left(live=YOUNG, state=state_file(phase=REFUSED)),
        unit("active", restarts=1),
        (True, True, "start-failed"),
    ),
    "refused again and again": (
        left(state=state_file(phase=REFUSED), heartbeat=beat(3)),
        unit("activating", restarts=2),
        (False, True, "crash-loop"),
    ),
    "a unit that gave up": (Traces(), unit("failed", always=False), (False, False, "unit-failed")),
    "stopped in mid-turn": (left(runs=runs(60, orderly=True)), unit("failed"), (False, False, None)),
    "stopped so slowly that it was killed": (KILLED, unit("failed"), (False, False, None)),
    "one restart: cleaning up": (KILLED, unit("deactivating"), (False, False, None)),
    "one restart: waiting": (KILLED, unit("activating"), (False, True, None)),
    "one restart after many, months ago": (KILLED, unit("active", restarts=9), (False, True, None)),
    "a restart that never comes up": (KILLED, unit("active", restarts=1, age=600), (False, False, "died")),
    "loop: waiting": (LONG_DOWN, unit("activating", restarts=3), (False, True, "crash-loop")),
    "loop: starting": (LONG_DOWN, unit("active", restarts=3), (False, True, "crash-loop")),
    "loop: cleaning up": (LONG_DOWN, unit("deactivating", restarts=3), (False, False, "crash-loop")),
    "loop: up for a moment": (
        left(live=YOUNG, runs=runs(90, 55, 20)),
        unit("active", restarts=2),
        (True, False, "crash-loop"),
    ),
    "loop in a container": (left(runs=runs(90, 55, 20)), NO_UNIT, (False, False, "crash-loop")),
    "loop, stopped": (LONG_DOWN, Unit("stopped", "inactive"), (False, False, None)),
    "loop, mended": (
        left(live=YOUNG, heartbeat=beat(1)),
        unit("active", restarts=9, age=20),
        (True, False, None),
    ),
    "active unit, no files": (Traces(), Unit("active", "active"), (None, False, None)),
    "unreadable": (Traces(unreadable=True), NO_UNIT, (None, False, None)),
}


@pytest.mark.parametrize("case", CASES)
def test_the_verdict(case):
    traces, its_unit, expected = CASES[case]
    verdict = gateways.of_home(env(), traces, its_unit)
    assert (verdict.running, verdict.starting, verdict.cause or verdict.fault) == expected


@pytest.mark.parametrize("step", [0, 30, 7200])
def test_a_step_of_the_clock_keeps_the_platforms(step):
    down = Platform("discord", "fatal", None, needs_attention=True)
    state = state_file(platforms=[(down, NOW - 8000), (down._replace(name="removed"), NOW - 9000)])
    live = LIVE._replace(started_at=NOW - 8002 + step)
    traces = Traces(live=live, pid_file=pid_file(written_at=NOW - 8001), state=state)
    assert gateways.of_home(env(), traces, NO_UNIT).platforms == [down]
