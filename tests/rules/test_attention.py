import pytest

from hermes_harness.base.survey import Problem
from hermes_harness.probes.cron import Schedule, StoredJob, Ticker
from hermes_harness.rules import schedule
from hermes_harness.rules.alerts import attention, lifecycle
from tests.support.records import NOW, env, harness, item, job, profile, session, verdict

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
    ticker = silent and Ticker(silent, just_woke=False)
    found = Schedule([StoredJob(job(health=health))], ticker, succeeded and NOW - succeeded)
    assert [
        each.cause for each in schedule.of_scheduler(env(), "default", found, gateway, excused=False)
    ] == causes


def unread(source, profile):
    return {"problems": [Problem(source, "message", "hint", profile)]}


@pytest.mark.parametrize(
    ("item_id", "status", "over"),
    [
        ("cron:default:1", {}, True),
        ("cron:default:1", {"attention": [item()]}, False),
        ("cron:default:1", unread("cron", "default"), False),
        ("cron:default:1", unread("cron", "work"), True),
        ("cron:default:1", unread("gateway", "default"), True),
        ("cron:work:1", unread("profiles", None), False),
        ("approval:work:1", unread("companion", None), False),
        ("platform:default:1", {"profiles": [profile(gateway=verdict(starting=True))]}, False),
    ],
)
def test_whether_a_cause_is_over(item_id, status, over):
    assert lifecycle.is_over(item_id, harness(**status)) == over
