import pytest

from hermes_harness.probes.gateway import Traces
from hermes_harness.probes.units import Unit
from hermes_harness.rules import gateways
from tests.support.records import HOUR, NOW, env, pid_file, state_file

pytestmark = pytest.mark.quick

NO_UNIT = Unit("not-installed")
FAILED_UNIT = Unit("stopped", failed=True)
DEAD = {"alive": False}
REFUSED = {"alive": False, "phase": "startup_failed"}

# What is there, then: running, starting, fault.
CASES = {
    "nothing": (Traces(), NO_UNIT, (False, False, None)),
    "running": (Traces(pid_file(), state_file()), NO_UNIT, (True, False, None)),
    "no pid file": (Traces(state=state_file()), FAILED_UNIT, (True, False, None)),
    "connecting": (Traces(pid_file(), state_file(phase="starting")), NO_UNIT, (True, True, None)),
    "the last one's state": (Traces(pid_file(), state_file(pid=6, **DEAD)), NO_UNIT, (True, True, None)),
    "killed": (Traces(pid_file(**DEAD), state_file(**DEAD)), NO_UNIT, (False, False, "died")),
    "killed before this boot": (
        Traces(pid_file(written_at=NOW - 2 * HOUR, **DEAD)),
        NO_UNIT,
        (False, False, None),
    ),
    "stopped": (Traces(state=state_file(phase="stopped", **DEAD)), NO_UNIT, (False, False, None)),
    "refused before this boot": (
        Traces(state=state_file(updated_at=NOW - 23 * HOUR, **REFUSED)),
        NO_UNIT,
        (False, False, "start-failed"),
    ),
    "refused long ago": (
        Traces(state=state_file(updated_at=NOW - 25 * HOUR, **REFUSED)),
        NO_UNIT,
        (False, False, None),
    ),
    "failed unit": (Traces(), FAILED_UNIT, (False, False, "unit-failed")),
    "failed unit, clean stop": (Traces(shut_down_cleanly=True), FAILED_UNIT, (False, False, None)),
    "active unit, no files": (Traces(), Unit("active"), (None, False, None)),
    "unreadable": (Traces(unreadable=True), NO_UNIT, (None, False, None)),
}


@pytest.mark.parametrize("case", CASES)
def test_the_verdict(case):
    traces, unit, expected = CASES[case]
    verdict = gateways.of_home(env(), traces, unit)
    assert (verdict.running, verdict.starting, verdict.fault) == expected
