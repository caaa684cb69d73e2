import pytest

from hermes_harness.base.survey import Problem
from hermes_harness.probes.cron import Schedule, Ticker
from hermes_harness.rules import attention, causes
from tests.support.records import harness, item, job, profile, session, verdict

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("installed", "activities", "items", "state"),
    [
        (False, [], [item()], "missing"),
        (True, ["working", "waiting"], [item(hidden=True)], "waiting"),
        (True, ["idle", "working"], [item()], "working"),
        (True, ["idle"], [item(hidden=True), item()], "trouble"),
        (True, ["idle"], [item(hidden=True)], "ready"),
        (True, [], [], "ready"),
    ],
)
def test_the_state(installed, activities, items, state):
    assert attention.overall_state(installed, [session(activity=each) for each in activities], items) == state


def test_the_most_urgent_comes_first_and_the_cap_drops_what_is_hidden():
    jobs = [item(id=f"job{number}") for number in range(50)]
    ranked = attention.ranked([*jobs, item(id="ask", kind="approval")], hidden={"job0"})
    assert [each.id for each in ranked] == ["ask", *(each.id for each in jobs[1:])]


@pytest.mark.parametrize(
    ("health", "silent", "gateway", "titles"),
    [
        ("overdue", None, verdict(running=False), ["Scheduled job overdue"]),
        ("overdue", 30, verdict(), []),
        ("overdue", 900, verdict(starting=True), []),
        ("ok", 300, verdict(), []),
        ("ok", 900, verdict(), ["Scheduler stopped"]),
        ("ok", 900, verdict(running=False), []),
    ],
)
def test_the_scheduler(health, silent, gateway, titles):
    schedule = Schedule([job(health=health)], silent and Ticker(silent, just_woke=False))
    assert [
        each.title for each in attention.of_scheduler("default", schedule, gateway, paused=False)
    ] == titles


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
    assert causes.is_over(item_id, harness(**status)) == over
