"""What one status sends, withdraws and stores."""

import pytest

from hermes_harness.base import values
from hermes_harness.rules import sources
from hermes_harness.rules.alerts import decision
from hermes_harness.rules.alerts.lifecycle import Alert, Memory, Provenance, Screen, Toast
from hermes_harness.rules.setup import Setup
from tests.support.records import NOW, harness, host, item, last_turn, session

pytestmark = pytest.mark.quick

JOB = item(id="job", cause="failed", sources=["jobs"])
WAIT = item(id="wait", kind="approval", cause="approval", session_id="s", since=values.iso(NOW - 10))
FAILURE = item(id="failure", kind="turn", cause="failed", session_id="s")
TERMINAL = [session(surface="cli")]
TOAST = Toast("Headline", number=7, server=":1.2", stays=True, private=False)
ALERT = Alert(NOW - 60, Provenance("root", ["jobs"]), TOAST)


def screen(in_view=None, away=None, quiet=False):
    return Screen(lambda _: in_view, lambda: away, lambda: quiet)


def decide(status, mode="attention", now=NOW, in_view=None, is_newest=True, **memory):
    stored = Memory.empty()._replace(**memory)
    return decision.decide(stored, status, mode, now, screen(in_view), is_newest=is_newest)


def outcome(decided):
    """The ids that are sent, those that are stored and owe no toast, and how many wait."""
    sent = [each for send in decided.send for each in send.ids]
    settled = [each for each, alert in decided.memory.alerts.items() if not alert.telling.owes_toast]
    return sent, settled, decided.waiting


@pytest.mark.parametrize(
    ("raised", "circumstances", "expected"),
    [
        (JOB, {}, (["job"], [], 0)),
        (JOB, {"in_view": True}, (["job"], [], 0)),
        (JOB, {"alerts": {"job": ALERT}}, ([], ["job"], 0)),
        (JOB, {"mode": "off"}, ([], ["job"], 0)),
        (JOB, {"hidden": {"job": ALERT}}, ([], ["job"], 0)),
        (JOB, {"is_newest": False}, ([], [], 0)),
        (JOB, {"changed_at": NOW + 1, "now": NOW + 2}, ([], [], 0)),
        (JOB, {"changed_at": NOW + 9000}, (["job"], [], 0)),  # the clock has been set back
        (JOB, {"sent_at": [NOW - 29] * 4}, ([], [], 1)),
        (JOB, {"sent_at": [NOW - 31] * 4}, (["job"], [], 0)),
        (FAILURE, {"in_view": True}, ([], ["failure"], 0)),
        (FAILURE, {"in_view": None}, (["failure"], [], 0)),
        (WAIT, {"in_view": False, "sent_at": [NOW] * 4}, (["wait"], [], 0)),
        (WAIT, {"in_view": True}, ([], [], 1)),
        (WAIT, {"in_view": True, "now": NOW + 21}, (["wait"], [], 0)),
        (WAIT._replace(deadline=values.iso(NOW - 5)), {"now": NOW + 900}, (["wait"], [], 0)),
    ],
)
def test_when_a_toast_is_sent(raised, circumstances, expected):
    assert outcome(decide(harness(attention=[raised], sessions=TERMINAL), **circumstances)) == expected


@pytest.mark.parametrize(
    ("status", "alert", "is_over"),
    [
        ({}, {}, True),
        ({"unjudged": ["another"]}, {}, True),
        ({"attention": [JOB]}, {}, False),
        ({"more_attention": [JOB]}, {}, False),
        ({"unjudged": ["jobs"]}, {}, False),
        ({"root": "another"}, {}, False),
        ({"observed_at": NOW - 61}, {}, False),
        ({"observed_at": None}, {}, True),
        ({}, {"since": NOW + 9000}, True),  # the clock has been set back
        ({}, {"provenance": None}, False),
    ],
)
def test_an_alert_its_hiding_and_its_toast_end_only_on_evidence(status, alert, is_over):
    stored = {"job": ALERT._replace(**alert)}
    told = decide(harness(**status), alerts=stored)
    hidden = decide(harness(**status), hidden=stored).memory.hidden
    assert (told.withdraw, told.memory.alerts) == ((list(stored.values()), {}) if is_over else ([], stored))
    assert hidden == ({} if is_over else stored)


def test_an_alert_that_is_seen_again_takes_its_present_sources():
    decided = decide(harness(attention=[JOB]), alerts={"job": ALERT._replace(provenance=None)})
    assert decided.memory.alerts == {"job": ALERT}


@pytest.mark.parametrize("why", [{"mode": "off"}, {"hidden": {"job": ALERT}}])
def test_a_toast_that_is_no_longer_wanted_comes_down_and_is_not_replayed(why):
    decided = decide(harness(attention=[JOB]), alerts={"job": ALERT}, **why)
    assert (decided.withdraw, decided.memory.alerts) == ([ALERT], {"job": ALERT._replace(toast=None)})
    assert decide(harness(attention=[JOB]), alerts=decided.memory.alerts, **why).withdraw == []


@pytest.mark.parametrize(
    ("toast", "is_replaced"), [({}, True), ({"private": True}, False), ({"stays": False}, False)]
)
def test_privacy_replaces_a_toast_that_stays(toast, is_replaced):
    alert = ALERT._replace(toast=TOAST._replace(**toast))
    decided = decide(harness(attention=[WAIT], private=True), alerts={"wait": alert})
    assert (len(decided.withdraw), len(decided.send)) == (is_replaced, is_replaced)


@pytest.mark.parametrize(
    ("alert_id", "lasts"),
    [
        ("budget:2027-01:80:", True),
        ("budget:2027-01:100:box", True),
        ("budget:2026-12:80:", False),
        ("companion:absent", True),
        ("host:box:companion:not-enabled", True),
        ("companion:outdated", False),
    ],
)
def test_what_outlasts_its_cause(alert_id, lasts):
    assert bool(decide(harness(hosts=[host()]), alerts={alert_id: ALERT}).memory.alerts) == lasts


@pytest.mark.parametrize(("days", "month"), [(-14, "2026-12"), (16, "2027-02")])
def test_a_hosts_month_may_end_apart_from_ours(days, month):
    status = harness(hosts=[host()], observed_at=NOW + days * 86_400)
    alert = ALERT._replace(since=0)
    assert decide(status, now=status.time(), alerts={f"budget:{month}:80:box": alert}).memory.alerts


def test_the_notes_on_the_setup_can_be_hidden_too():
    status = harness(
        setup=Setup("here", "", ""), hosts=[host(setup=Setup("there", "", "")), host(name="nas")]
    )
    keys = {each: provenance.sources for each, provenance in decision.hideable(status).items()}
    assert keys == {"here": [sources.SETUP], "there": sources.on_host("box", [sources.SETUP])}


@pytest.mark.parametrize(
    ("room", "headlines"),
    [
        (3, ["a", "b", "c"]),
        (2, ["a", "2 more things to look at"]),
        (1, ["3 things to look at"]),
        (0, []),
    ],
)
def test_what_does_not_fit_is_summed_up(room, headlines):
    status = harness(attention=[item(id=name, title=name) for name in "abc"])
    decided = decide(status, sent_at=[NOW] * (decision.BURST - room))
    assert [send.notice.headline().removeprefix("Hermes: ") for send in decided.send] == headlines
    assert outcome(decided) == ((list("abc"), [], 0) if room else ([], [], 3))


@pytest.mark.parametrize(
    ("items", "room", "toasts", "counted"),
    [([WAIT], 1, {"wait": True}, 0), ([JOB], 1, {"job": True}, 1), ([JOB, FAILURE], 1, {}, 1)],
    ids=["a wait", "another", "a summary"],
)
def test_what_is_stored_after_a_send(items, room, toasts, counted):
    status = harness(attention=items)
    decided = decide(status, sent_at=[NOW - 99] + [NOW] * (decision.BURST - room))
    (send,) = decided.send
    memory = decision.after_sending(
        decided.memory, send, TOAST._replace(stays=send.notice.stays), status, NOW
    )
    assert {each: True for each, alert in memory.alerts.items() if alert.toast} == toasts
    assert (len(memory.alerts), memory.changed_at) == (len(items), NOW)
    assert memory.sent_at.count(NOW) == decision.BURST - room + counted


@pytest.mark.parametrize(("items", "changed_at"), [([], NOW), ([JOB], 0)])
def test_only_a_change_makes_earlier_statuses_late(items, changed_at):
    assert decide(harness(attention=items), alerts={"job": ALERT}).memory.changed_at == changed_at


@pytest.mark.parametrize(("in_view", "unseen"), [(False, ["t"]), (True, []), (None, [])])
def test_a_turn_that_ends_out_of_view_is_marked_until_it_is_over(in_view, unseen):
    status = harness(attention=[FAILURE], sessions=[session(surface="cli", turn=last_turn())])
    memory = decide(status, in_view=in_view).memory
    assert decide(status, **memory._asdict()).memory.unseen == memory.unseen == unseen
    assert decide(harness(), **memory._asdict()).memory.unseen == []


def test_the_screen_is_not_asked_about_a_notice_that_nobody_wants():
    status = harness(attention=[WAIT], sessions=TERMINAL)
    asked = []
    decision.decide(Memory.empty(), status, "off", NOW, Screen(*[lambda *_: asked.append(1)] * 3))
    assert asked == []
