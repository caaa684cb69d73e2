import pytest

from hermes_harness.base import shapes
from hermes_harness.hosts import sanitize
from hermes_harness.hosts.clock_offset import ClockOffset
from hermes_harness.probes.cron.jobs import Outcome
from hermes_harness.rules import caps
from hermes_harness.rules.coverage import Setup
from hermes_harness.rules.sessions import Missed
from hermes_harness.rules.status_object import Omitted
from hermes_harness.rules.usage import Costliest, Day
from tests.support.records import (
    HOUR,
    NOW,
    USAGE,
    ago,
    fields_of,
    harness,
    host,
    item,
    job,
    last_turn,
    month,
    news,
    problem,
    profile,
    session,
    table,
    verdict,
)

pytestmark = pytest.mark.quick

DAY = Day("2027-01-15", 0, None, cost_partial=False)
WEEK = USAGE._replace(days=[DAY] * 7)
COSTLY = Costliest("default", "s", None, "Plan", 1, None)
NOTE = Setup("companion:absent", "Title", "Detail")
STOPPED = profile(gateway=verdict(running=False))


def sent(installed=False, **fields):
    """Return a status as a host sends it."""
    return {"installed": installed, "harness": shapes.dump(harness(**{"usage": WEEK} | fields))}


def taken(document):
    return sanitize.report(document, NOW, ClockOffset(0))


def running_job(at):
    return job(next_run_at=None, running_since=at, failures=1, runs=[Outcome(at, ok=False)])


def with_month(days=1, **fields):
    return WEEK._replace(month=month(days=[DAY] * days, **fields))


REFUSED = {
    "no object": ([], "schemaVersion"),
    "a later schema": (sent(schema_version=2), "schemaVersion"),
    "no time": (sent(generated_at=None), "time is malformed"),
    "a word for a time": (sent(cron=[job(next_run_at="soon")]), "time is malformed"),
    "no profile": (sent(profiles=[]), "wrong length"),
    "a short week": (sent(usage=WEEK._replace(days=[DAY] * 6)), "wrong length"),
    "an empty month": (sent(usage=with_month(0)), "wrong length"),
    "a long month": (sent(usage=with_month(32)), "wrong length"),
    "too many of the costliest": (sent(usage=with_month(top=[COSTLY] * 6)), "too long"),
    "too many runs": (sent(cron=[job(runs=[Outcome(ago(9), ok=True)] * 11)]), "too long"),
    "a run with no time": (sent(cron=[job(runs=[Outcome(None, ok=True)])]), "time is missing"),
    "a budget of nothing": (sent(usage=with_month(budget_usd=0)), "out of range"),
    "a negative number": (sent(sessions=[session(tokens=-1)]), "out of range"),
    "a huge number": (sent(sessions=[session(tokens=2**53 + 1)]), "out of range"),
    "a problem with no message": (sent(problems=[problem(), problem(message=" ")]), "no words"),
    "a problem with no hint": (sent(problems=[problem(hint="")]), "no words"),
    "a turn with no time": (sent(sessions=[session(turn=last_turn(since=None))]), "time is missing"),
    "a missed wait with no time": (
        sent(sessions=[session(missed=Missed("approval", None, None))]),
        "time is missing",
    ),
    "a date with no dashes": (
        sent(usage=WEEK._replace(days=[DAY._replace(date="20270115")] * 7)),
        "date is malformed",
    ),
    "a date that does not exist": (
        sent(usage=WEEK._replace(days=[DAY._replace(date="2027-02-30")] * 7)),
        "malformed",
    ),
}


@table(("document", "message"), REFUSED)
def test_a_malformed_status_is_refused(document, message):
    with pytest.raises(shapes.ShapeError, match=message):
        taken(document)


TAKEN = {
    "installed": (sent(installed=True, profiles=[STOPPED]), {"present": True}),
    "not installed": (sent(installed="yes", profiles=[STOPPED]), {"present": False}),
    "not installed, with a gateway": (sent(profiles=[STOPPED, profile()]), {"present": True}),
    "a pid, and a text with an escape sequence": (
        sent(sessions=[session(pid=7, title="\x1b[1mA\nB")]),
        {"sessions": [session(pid=None, title="A B")], "problems": []},
    ),
    "a clock that is behind": (
        sent(generated_at=ago(HOUR), cron=[job(next_run_at=ago(HOUR - 60))]),
        {"skew": HOUR, "cron": [job(next_run_at=ago(-60))]},
    ),
    "a job's runs": (
        sent(generated_at=ago(HOUR), cron=[running_job(ago(HOUR))]),
        {"cron": [running_job(ago(0))]},
    ),
    "malformed hosts and bell, which are not read": (sent(hosts=1, bell=1), {"present": True}),
    "a hidden item, and a third machine's": (
        sent(attention=[item(id="a", hidden=True), item(host="third")]),
        {"attention": []},
    ),
    "items, one with no cause": (
        sent(attention=[item(cause="never")], more_attention=[item(id="a", kind="turn")]),
        {"attention": [item(id="a", kind="turn", cause="turn"), item(cause="never")]},
    ),
    "a month": (sent(usage=with_month(31)), {"usage": with_month(31)}),
    "the least budget": (sent(usage=with_month(budget_usd=0.01)), {"usage": with_month(budget_usd=0.01)}),
    "unjudged sources": (sent(unjudged=["boards"]), {"unjudged": ["boards"]}),
    "a setup note": (sent(setup=NOTE), {"setup": NOTE}),
    "a hidden setup note": (sent(setup=NOTE._replace(hidden=True)), {"setup": None}),
    "items that the host omits, but partly sends": (
        sent(more_attention=[item(), item(id="a", hidden=True)], omitted=Omitted(attention=3, cron=1)),
        {"omitted": Omitted(attention=2, cron=1)},
    ),
    "more items sent than counted": (sent(more_attention=[item()]), {"omitted": Omitted()}),
    "more items than are shown": (
        sent(attention=[item(id=str(number)) for number in range(caps.MAX_ITEMS + 1)]),
        {"omitted": Omitted()},
    ),
}


@table(("document", "expected"), TAKEN)
def test_what_is_taken_from_a_status(document, expected):
    assert fields_of(taken(document), expected) == expected


def test_a_status_that_was_held_up_on_the_way_is_dropped():
    clocks = ClockOffset(0)
    assert [bool(sanitize.report(sent(), now, clocks)) for now in (NOW, NOW + 60)] == [True, False]


def test_beyond_the_limit_open_sessions_stay_and_the_latest_is_listed_first(monkeypatch):
    monkeypatch.setattr(sanitize, "MAX_ROWS", 2)
    rows = [
        session(id="closed", activity="closed"),
        session(id="old", last_active_at=ago(9)),
        session(id="new"),
    ]
    assert [row.id for row in taken(sent(sessions=rows)).sessions] == ["new", "old"]


def test_beyond_the_limit_failing_jobs_stay_and_the_others_are_counted(monkeypatch):
    monkeypatch.setattr(sanitize, "MAX_ROWS", 1)
    report = taken(sent(cron=[job(), job(health="paused"), job(health="failed")]))
    assert ([each.health for each in report.cron], report.omitted.cron) == (["failed"], 2)


@pytest.mark.parametrize(
    ("profiles", "sessions", "problems"), [(50, 200, []), (51, 200, ["hosts"]), (50, 201, ["hosts"])]
)
def test_too_many_profiles_or_sessions_are_cut_with_a_problem(profiles, sessions, problems):
    report = taken(sent(profiles=[profile()] * profiles, sessions=[session()] * sessions))
    assert (len(report.profiles), len(report.sessions)) == (50, 200)
    assert [each.source for each in report.problems] == problems


def test_only_a_hosts_own_unread_news_is_taken():
    happened = [news(id="new"), news(id="read"), news(id="third", host="nas"), news(id="timeless", at=None)]
    report = taken(sent(happenings=happened, news=[news(id="read", read=True), news(id="kept")]))
    assert [entry.id for entry in report.happenings] == ["new", "kept"]


def test_what_a_hosts_own_hosts_have_omitted_is_not_counted():
    document = sent(omitted=Omitted(attention=5), hosts=[host(omitted=Omitted(attention=3))])
    assert taken(document).omitted.attention == 2
