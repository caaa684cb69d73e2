import pytest

from hermes_harness.hosts import merge
from hermes_harness.rules import sources
from hermes_harness.rules.coverage import Setup
from hermes_harness.rules.status_object import Omitted
from tests.support.records import (
    NOW,
    host,
    item,
    job,
    last_turn,
    maker,
    news,
    outcome,
    problem,
    profile,
    session,
    verdict,
)

pytestmark = pytest.mark.quick

report = maker(
    merge.Report,
    present=True,
    profiles=[],
    sessions=[],
    cron=[],
    attention=[],
    problems=[],
    omitted=Omitted(),
)
NOTE = Setup("companion:absent", "Title", "Detail")


def judged(age=0, hidden=(), **fields):
    return merge.judge("box", report(**fields), NOW - age, NOW, hidden)


FRESH = (True, "trouble", (["failed"], {sources.key("host", "box", "boards")}))
QUIET = (False, "unknown", ([], {sources.key("host", "box")}))


@pytest.mark.parametrize(("age", "expected"), [(179, FRESH), (180, QUIET), (-179, FRESH), (-180, QUIET)])
def test_only_a_fresh_report_is_judged(age, expected):
    host, findings = judged(age, attention=[item(cause="failed")], unjudged=["boards"])
    assert (host.fresh, host.state, outcome(findings)) == expected


@pytest.mark.parametrize(("session_id", "action"), [("s", "Copy its command"), (None, "Say where it is")])
def test_an_item_gets_this_machines_id_action_and_sources(session_id, action):
    keys = list("abcdefghi")
    _, (found,) = judged(attention=[item(session_id=session_id, sources=keys)])
    assert found.id.startswith("host:box:cron:default:")
    assert (found.host, found.action, found.sources) == ("box", action, sources.on_host("box", keys[:8]))


def test_an_item_and_the_setup_note_are_hidden_by_their_ids_on_this_machine():
    shown, (found,) = judged(hidden={item().id, NOTE.id}, attention=[item()], setup=NOTE)
    hidden, _ = judged(hidden={found.id, "host:box:companion:absent"}, attention=[item()], setup=NOTE)
    assert [(host.state, host.setup.hidden) for host in (shown, hidden)] == [
        ("trouble", False),
        ("ready", True),
    ]


def test_a_quiet_host_shows_no_gateway_problem_or_setup_note():
    host, _ = judged(
        180,
        profiles=[profile()],
        cron=[job(has_gateway=True)],
        problems=[problem()],
        omitted=Omitted(1, 1, 1, 1, 1),
        setup=NOTE,
    )
    assert (host.profiles, host.cron) == ([profile(gateway=verdict(running=None))], [job()])
    assert (host.problems, host.omitted, host.setup) == ([], Omitted(cron=1, models=1), None)


@pytest.mark.parametrize(
    ("reported", "shown"),
    [
        (session(activity="working", turn=last_turn(state="working"), queued=2), session(activity="unknown")),
        (session(turn=last_turn(state="failed")), session(activity="unknown")),
        (session(turn=last_turn()), session(activity="unknown", turn=last_turn())),
        (session(activity="closed"), session(activity="closed")),
    ],
)
def test_a_quiet_host_shows_nothing_as_going_on_or_failing(reported, shown):
    host, _ = judged(180, sessions=[reported])
    assert host.sessions == [shown]


@pytest.mark.parametrize(
    ("is_fresh", "activity", "causes"),
    [
        (True, "working", ["job-result"]),
        (False, "working", ["host-quiet"]),
        (False, "waiting", ["host-quiet"]),
        (False, "idle", []),
    ],
)
def test_what_has_happened_on_a_host(is_fresh, activity, causes):
    sent = report(sessions=[session(activity=activity)], happenings=[news(cause="job-result")])
    happened = merge.happened(host(fresh=is_fresh), sent, NOW)
    assert [(entry.host, entry.cause) for entry in happened] == [("box", cause) for cause in causes]
