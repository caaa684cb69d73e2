"""The words, the click and the urgency of each notice."""

import time

import pytest

from hermes_harness.alerts import causes
from hermes_harness.base import values
from hermes_harness.rules import sources
from hermes_harness.rules.alerts import notices
from hermes_harness.rules.alerts.lifecycle import Memory
from hermes_harness.rules.usage import Day, Month, Usage
from tests.support.records import NOW, harness, host, item, last_turn, maker, profile, session

pytestmark = pytest.mark.quick

WAIT = item(kind="approval", cause="approval", session_id="s", since=values.iso(NOW - 10))
TO_SESSION = ("--session=s", "--profile=default")


def of_status(status, mode, now):
    return notices.of_status(status, Memory.empty(), mode, now)


def wanted(status, mode="attention", now=NOW):
    return [(each.headline(), each.body) for each in of_status(status, mode, now) if each.wanted]


def only(status, mode="all", now=NOW):
    (notice,) = of_status(status, mode, now)
    return notice


@pytest.mark.parametrize(
    ("mode", "hidden", "expected"),
    [("attention", False, [("Hermes: Title", "Detail · default")]), ("off", False, []), ("all", True, [])],
)
def test_an_item(mode, hidden, expected):
    status = harness(attention=[item(hidden=hidden)], profiles=[profile(), profile(name="work")])
    assert wanted(status, mode) == expected


def test_an_item_past_the_cap_has_a_notice_too():
    assert wanted(harness(more_attention=[item(host="box")])) == [("Hermes on box: Title", "Detail")]


@pytest.mark.parametrize(
    ("fields", "surface", "expected"),
    [
        ({}, "cli", (True, 7, TO_SESSION)),
        ({}, "telegram", (True, None, TO_SESSION)),
        ({"host": "box"}, "cli", (True, None, ("--item=cron:default:1",))),
        ({"profile": "work"}, "cli", (True, None, ("--item=cron:default:1",))),
        ({"cause": "of a later release"}, "cli", (True, 7, TO_SESSION)),
        ({"kind": "turn", "cause": "failed"}, "tui", (False, 7, TO_SESSION)),
        ({"kind": "turn", "cause": "missed"}, "cli", (False, None, TO_SESSION)),
    ],
)
def test_whether_it_stays_whose_terminal_counts_and_where_a_click_leads(fields, surface, expected):
    notice = only(harness(attention=[WAIT._replace(**fields)], sessions=[session(surface=surface)]))
    assert (notice.stays, notice.pid, notice.target) == expected


@pytest.mark.parametrize(
    ("since", "deadline", "held_until", "words"),
    [
        (-10, 290, 20, "5:00 to answer"),
        (-10, 10, 0, "0:20 to answer"),
        (-10, None, 20, None),
        (None, 290, 30, None),
    ],
)
def test_the_time_allowed(since, deadline, held_until, words):
    since, deadline = (offset and NOW + offset for offset in (since, deadline))
    notice = only(harness(attention=[WAIT._replace(since=values.iso(since), deadline=values.iso(deadline))]))
    until = time.strftime("%H:%M:%S", time.localtime(deadline))
    assert notice.hold_until == NOW + held_until
    assert notice.body == (f"Detail · {words}, until {until}" if words else "Detail")


@pytest.mark.parametrize(
    ("mode", "turn", "age", "sent"),
    [
        ("all", {}, 0, True),
        ("attention", {}, 0, False),
        ("all", {}, 400, False),
        ("all", {"seconds": 29}, 0, False),
        ("all", {"in_terminal": False}, 0, False),
        ("all", {"state": "interrupted"}, 0, False),
    ],
)
def test_the_end_of_a_long_turn(mode, turn, age, sent):
    status = harness(sessions=[session(turn=last_turn(**turn)), session(id="no turn")])
    assert wanted(status, mode, NOW + age) == [("Hermes: Finished after 45s", "Plan")] * sent


@pytest.mark.parametrize(("age", "pid"), [(0, 7), (400, None)])
def test_only_a_turn_that_has_just_ended_is_looked_for_on_the_screen(age, pid):
    assert only(harness(sessions=[session(turn=last_turn())]), now=NOW + age).pid == pid


def test_a_hosts_turn_is_told_only_while_the_host_is_fresh():
    sessions = [session(turn=last_turn())]
    notice = only(harness(hosts=[host(sessions=sessions), host(name="nas", fresh=False, sessions=sessions)]))
    assert (notice.id, notice.target) == ("host:box:finished:t", (*TO_SESSION, "--host=box"))
    assert sources.key("host", "box") in notice.sources


def with_month(**fields):
    month = maker(Month, cost_usd=55, budget_usd=50, days=[Day("2027-01-01", 0, 0, False)])(**fields)
    return harness(usage=Usage(estimated=True, incomplete=False, days=[], models=[], month=month))


@pytest.mark.parametrize(
    ("month", "mode", "expected"),
    [
        ({"budget_reached": None}, "all", []),
        ({"budget_reached": 80}, "all", [("80:", True)]),
        ({"budget_reached": 80}, "off", [("80:", False)]),
        ({"budget_reached": 100}, "attention", [("80:", False), ("100:", True)]),
    ],
)
def test_the_marks_of_the_budget(month, mode, expected):
    found = of_status(with_month(**month), mode, NOW)
    assert [(each.id.removeprefix("budget:2027-01:"), each.wanted) for each in found] == expected


@pytest.mark.parametrize(("budget", "body"), [(50, "$55.00 · 110% of the $50 budget"), (None, "")])
def test_a_budget_is_told_with_its_amounts_unless_they_are_private(budget, body):
    status = with_month(budget_reached=100, budget_usd=budget)
    assert wanted(status) == [("Hermes: The month's budget is spent", body)]


def test_each_cause_has_one_row():
    assert [causes.find(row.kind, row.name) for row in causes.TABLE] == causes.TABLE
