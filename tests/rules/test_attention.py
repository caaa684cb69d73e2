import pytest

from hermes_harness.probes.cron import Schedule, StoredJob, Ticker
from hermes_harness.rules.alerts import attention, job_items
from hermes_harness.rules.alerts.items import Item
from tests.support.records import NOW, env, item, job, session, verdict

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("installed", "activities", "items", "state"),
    [
        (False, [], [item()], "missing"),
        (False, ["idle"], [], "ready"),
        (True, ["working", "waiting"], [item(hidden=True)], "waiting"),
        (True, ["idle", "working"], [item()], "working"),
        (True, ["idle"], [item(hidden=True), item()], "trouble"),
        (True, ["idle"], [item(hidden=True)], "ready"),
        (True, [], [], "ready"),
    ],
)
def test_the_state(installed, activities, items, state):
    assert attention.overall_state(installed, [session(activity=each) for each in activities], items) == state


@pytest.mark.parametrize(
    ("health", "silent", "succeeded", "gateway", "causes"),
    [
        ("overdue", None, None, verdict(running=False), ["no-gateway"]),
        ("overdue", 30, 30, verdict(), []),
        ("overdue", 30, None, verdict(), []),
        ("overdue", 30, 9000, verdict(), ["ticks-failing"]),
        ("ok", 30, 9000, verdict(), []),
        ("overdue", 900, 900, verdict(starting=True), []),
        ("overdue", 900, 900, verdict(cause="stalled"), []),
        ("ok", 300, 300, verdict(), []),
        ("ok", 900, 900, verdict(), ["scheduler-silent"]),
        ("ok", 900, 900, verdict(running=False), []),
    ],
)
def test_the_scheduler(health, silent, succeeded, gateway, causes):
    ticker = silent and Ticker(silent, may_have_slept=False)
    found = Schedule([StoredJob(job(health=health))], ticker, succeeded and NOW - succeeded)
    findings = job_items.of_scheduler(env(), "default", found, gateway, excused=False, seconds_awake=3600)
    assert [each.cause for each in findings if isinstance(each, Item)] == causes
