"""Who is told of an alert, in what words, and what ends it."""

import time

import pytest

from hermes_harness.alerts import causes, life, raising, telling
from hermes_harness.alerts.alert import Ledger
from hermes_harness.alerts.receivers import toast
from hermes_harness.alerts.screen import Screen
from hermes_harness.alerts.step import step
from hermes_harness.rules import sources
from hermes_harness.rules.coverage import Setup
from hermes_harness.rules.usage import Day, Usage
from tests.support.records import (
    DAY,
    NOW,
    ago,
    harness,
    host,
    item,
    last_turn,
    month,
    news,
    profile,
    session,
    table,
)
from tests.support.stepper import TERMINAL, Stepper

pytestmark = pytest.mark.quick

JOB = item(id="job", cause="failed", sources=["jobs"], since=ago(10))
WAIT = item(id="wait", kind="approval", cause="approval", session_id="s", since=ago(0))
FAILURE = item(id="failure", kind="turn", cause="failed", session_id="s")
IN_VIEW, TOLD, CALLED = {"in_view": True}, "toast raised", "toast sound raised"
FINISHED = {"sessions": [session(surface="cli", turn=last_turn(since=ago(0)))]}

# Each poll has its time, its items, its other circumstances, and what it sends.
STORIES = {
    "once for each time that it comes": [
        (0, [JOB], {}, TOLD),
        (1, [JOB], {}, ""),
        (2, [], {}, "withdraw ended"),
        (3, [JOB], {}, TOLD),
    ],
    "a job is never in view": [(0, [JOB], IN_VIEW, TOLD)],
    "a failure in view has no toast": [
        (0, [FAILURE], IN_VIEW, "raised"),
        (1, [FAILURE], {}, ""),
        (2, [], {}, "ended"),
    ],
    "in doubt it is told": [(0, [FAILURE], {"in_view": None}, TOLD)],
    "a missed wait is told even in view": [(0, [FAILURE._replace(cause="missed")], IN_VIEW, TOLD)],
    "a chat is not in view": [(0, [WAIT], IN_VIEW | {"sessions": [session(surface="telegram")]}, CALLED)],
    "nor is a host's session": [(0, [WAIT._replace(host="box")], IN_VIEW, CALLED)],
    "nor another profile's": [(0, [WAIT._replace(profile="work")], IN_VIEW, CALLED)],
    "a wait in view, for 30 s": [(29, [WAIT], IN_VIEW, "raised"), (30, [WAIT], IN_VIEW, "toast sound")],
    "or for half its time": [
        (9, [WAIT._replace(deadline=ago(-20))], IN_VIEW, "raised"),
        (10, [WAIT._replace(deadline=ago(-20))], IN_VIEW, "toast sound"),
    ],
    "a reminder comes even in view": [
        (0, [WAIT._replace(deadline=ago(-30))], {}, CALLED),
        (20, [WAIT._replace(deadline=ago(-30))], IN_VIEW, "toast sound reminder"),
    ],
    "no deadline ends a wait": [(900, [WAIT._replace(deadline=ago(-5))], {}, CALLED)],
    "a later release's cause": [(0, [WAIT._replace(cause="new")], {}, CALLED)],
    "an item past the cap": [(0, [], {"more_attention": [JOB]}, TOLD)],
    "a backlog raises nothing": [(0, [], {"backlog": [harness(attention=[WAIT])]}, "")],
    "but ends what comes back": [
        (0, [JOB], {}, TOLD),
        (2, [JOB], {"backlog": [harness(observed_at=NOW + 1)]}, "withdraw toast ended raised"),
    ],
    "a late status brings nothing back": [
        (0, [JOB], {}, TOLD),
        (5, [], {}, "withdraw ended"),
        (6, [JOB], {"observed_at": NOW + 4}, ""),
    ],
    "a clock that is set back blocks nothing": [
        (9000, [JOB], {}, TOLD),
        (0, [], {}, "withdraw ended"),
        (1, [JOB], {}, TOLD),
    ],
    "what a fast clock has ended is not told again": [
        (0, [JOB], {}, TOLD),
        (8 * DAY, [], {}, "withdraw ended"),
        (1, [JOB], {}, ""),
    ],
    "but another occurrence is": [
        (0, [JOB], {}, TOLD),
        (8 * DAY, [], {}, "withdraw ended"),
        (1, [JOB._replace(since=ago(0))], {}, TOLD),
    ],
    "what is out of sight has no reminder meanwhile": [
        (0, [WAIT._replace(sources=["file"])], {}, CALLED),
        (300, [], {"unjudged": ["file"]}, ""),
        (301, [WAIT], {}, "toast sound reminder"),
    ],
    "privacy replaces a wait's toast, once": [
        (0, [WAIT, JOB], {}, "toast toast sound raised raised"),
        (9, [WAIT, JOB], {"private": True}, "withdraw toast"),
        (10, [WAIT, JOB], {"private": True}, ""),
    ],
    "and takes it down under Do Not Disturb": [
        (0, [WAIT], {}, CALLED),
        (9, [WAIT], {"private": True, "quiet": True}, "withdraw"),
    ],
    "a hook is tried less and less often": [
        (0, [JOB], {"fails": ["hook"]}, TOLD),
        (4, [JOB], {"fails": ["hook"]}, ""),
        (5, [JOB], {"fails": ["hook"]}, "raised"),
        (14, [JOB], {}, ""),
        (15, [JOB], {}, "raised"),
        (900, [JOB], {}, ""),
    ],
    "but not once it is untrue": [(0, [JOB], {"fails": ["hook"]}, TOLD), (9, [], {}, "withdraw")],
    "an end is tried for an hour": [
        (0, [JOB], {}, TOLD),
        (1, [], {"fails": ["hook"]}, "withdraw ended"),
        (3600, [], {"fails": ["hook"]}, "ended"),
        (4000, [], {}, ""),
    ],
    "and the next alert of its id waits for it": [
        (0, [JOB], {}, TOLD),
        (1, [], {"fails": ["hook"]}, "withdraw ended"),
        (2, [JOB], {}, "toast"),
        (6, [JOB], {}, "ended raised"),
    ],
}


@pytest.mark.parametrize("polls", STORIES.values(), ids=STORIES)
def test_what_is_sent(polls):
    stepper = Stepper()
    assert [stepper.poll(at, *items, **rest) for at, items, rest, _ in polls] == [sent for *_, sent in polls]


@pytest.mark.parametrize(("receiver", "longest"), [("toast", 15), ("hook", 300)])
def test_the_longest_pause_and_a_start_or_a_waking_cuts_it_short(receiver, longest):
    stepper = Stepper()
    for attempt in range(9):
        assert stepper.poll(attempt * 400, JOB, fails=[receiver])
    assert stepper.last.due_at == NOW + 3200 + longest
    assert Stepper(file=stepper.file, awake_since=NOW + 3201).poll(3201, JOB)


@pytest.mark.parametrize(
    ("status", "is_over"),
    [
        ({}, True),
        ({"unjudged": ["another"]}, True),
        ({"more_attention": [JOB]}, False),
        ({"unjudged": ["jobs"]}, False),
        ({"root": "another"}, False),
        ({"root": None}, False),
        ({"observed_at": NOW - 61}, False),
        ({"observed_at": None}, True),
    ],
)
@pytest.mark.parametrize("is_hidden", [False, True])
def test_an_alert_its_hiding_and_its_toast_end_only_on_evidence(status, is_over, is_hidden):
    stepper = Stepper()
    stepper.poll(-60, JOB)
    if is_hidden:
        stepper.change(hidden_at=NOW)
        assert stepper.poll(-59, JOB) == "withdraw"
    assert stepper.poll(0, **status) == (f"{'' if is_hidden else 'withdraw '}ended" if is_over else "")
    assert stepper.listing().hidden == ({"job"} if is_hidden and not is_over else set())


def test_an_alert_that_is_seen_again_takes_its_present_sources():
    stepper = Stepper()
    stepper.poll(0, JOB)
    stepper.poll(1, JOB._replace(sources=["runs"]))
    assert (stepper.poll(2, unjudged=["runs"]), stepper.poll(3, unjudged=["jobs"])) == ("", "withdraw ended")


def test_a_hidden_wait_has_no_reminder_and_unhide_replays_nothing():
    stepper = Stepper()
    stepper.poll(0, WAIT)
    stepper.change(hidden_at=NOW)
    assert stepper.poll(300, WAIT) == "withdraw"
    stepper.change(hidden_at=None)
    assert stepper.poll(301, WAIT) == ""


def test_another_mode_takes_its_own_toast_down_and_replays_nothing():
    stepper = Stepper()
    stepper.poll(0, JOB)
    assert Stepper("off", stepper.file, since=NOW + 1).poll(1, JOB, FAILURE) == "withdraw"
    assert Stepper("all", stepper.file, since=NOW + 2).poll(2, JOB, FAILURE) == ""


# The wishes and the status of a second notifier, which steps first each time.
BESIDE = {
    "off": ({"mode": "off"}, {}),
    "the same": ({}, {}),
    "all": ({"mode": "all"}, {}),
    "with no sound": ({"sound": False}, {}),
    "private": ({}, {"private": True}),
}


@table(("wishes", "fields"), BESIDE)
@pytest.mark.parametrize("order", [1, -1])
def test_two_notifiers_send_each_letter_once(wishes, fields, order):
    one = Stepper()
    other = Stepper(file=one.file, name="other", **wishes)
    polls = [(at, items) for at, items in enumerate([[WAIT], [WAIT], []]) for _ in range(2)]
    turns = zip(polls, [(other, fields), (one, {})][::order] * 3, strict=True)
    sent = " ".join(stepper.poll(at, *items, **its_fields) for (at, items), (stepper, its_fields) in turns)
    assert sorted(sent.split()) == ["ended", "raised", "sound", "toast", "withdraw"]


def test_a_notifier_that_starts_later_or_has_another_root_takes_nothing():
    one = Stepper()
    one.poll(0, JOB)
    assert Stepper("off", one.file, name="other", since=NOW + 1).poll(1, JOB) == ""
    other = Stepper(file=one.file, name="other")
    assert (other.poll(9, JOB, root="another"), other.poll(10, root="another")) == (TOLD, "withdraw ended")
    assert (one.poll(11, JOB, WAIT, observed_at=NOW + 8), one.poll(12, WAIT)) == (CALLED, "withdraw ended")


def test_a_widget_that_is_off_leaves_a_later_notify_its_toast_and_its_reminder():
    widget = Stepper("off", name="widget")
    widget.poll(0, WAIT)
    assert Stepper(file=widget.file, name="notify 1", since=NOW + 1).poll(1, WAIT) == CALLED
    assert Stepper(file=widget.file, name="notify 2", since=NOW + 2).poll(2, WAIT) == ""

    widget = Stepper(name="widget")
    widget.poll(0, WAIT)
    off, notify = Stepper("off", widget.file, name="widget"), Stepper(file=widget.file, name="notify 1")
    assert off.poll(1, WAIT) == "withdraw"
    assert ("toast" in notify.poll(900, WAIT), off.poll(901, WAIT)) == (True, "")


@pytest.mark.parametrize(("later", "is_private"), [(1, True), (1000, False)])
def test_the_widgets_privacy_binds_a_notify_until_the_widget_is_gone(later, is_private):
    widget = Stepper("off", name="widget")
    widget.poll(0, private=True)
    notify = Stepper(file=widget.file, name="notify 1")
    notify.poll(later, JOB)
    assert {letter.private for letter in notify.letters} == {is_private}


def test_a_toast_that_failed_until_it_was_too_old_is_no_longer_a_failure():
    stepper = Stepper()
    stepper.poll(0, JOB, fails=["toast"])
    stepper.poll(9)
    assert [alert.told["toast"].failures for alert in stepper.file.ledger.alerts] == [0]


def test_a_claim_holds_others_off_until_its_time_is_up():
    def letters(ledger, seconds):
        status = harness(attention=[WAIT, WAIT._replace(id="second")])
        screen = Screen(lambda _: False, lambda: False, lambda: False)
        return step(ledger, [status], telling.Wishes("one", has_hook=True), screen, NOW + seconds, {})

    first = letters(Ledger(), 0)
    second = letters(first.ledger, 1)
    assert [each.receiver for each in first.letters + second.letters] == ["toast", "hook", "hook", "toast"]
    assert first.letters[0].headline not in second.letters[0].headline
    assert letters(second.ledger, 14).letters == []
    assert [each.receiver for each in letters(second.ledger, 15).letters] == ["hook", "hook"]


@pytest.mark.parametrize(
    ("room", "headlines"),
    [
        (3, ["a", "b", "c"]),
        (2, ["a", "2 more things to look at"]),
        (1, ["3 more things to look at"]),
        (0, []),
    ],
)
def test_what_does_not_fit_is_summed_up_and_a_wait_goes_out_all_the_same(room, headlines):
    stepper = Stepper()
    stepper.file.ledger = Ledger(turns_at={"toast": [NOW - 30] + [NOW - 29] * (telling.BURST - room)})
    items = [WAIT, *(item(id=name, title=name) for name in "abc")]
    stepper.poll(0, *items)
    assert [each.headline.removeprefix("Hermes: ") for each in stepper.toasts()] == ["Title", *headlines]
    assert stepper.last.held_back == (0 if room else 3)
    assert stepper.poll(1, *items) == ("" if room else "toast toast toast")


def test_a_failed_toast_takes_no_turn():
    stepper = Stepper()
    items = [item(id=name) for name in "abcd"]
    stepper.poll(0, *items, fails=["toast"])
    assert stepper.poll(5, *items) == "toast toast toast toast"


def test_the_screen_is_not_asked_about_a_wait_that_nobody_wants_told():
    status = harness(attention=[WAIT], sessions=TERMINAL)
    asked = []
    step(Ledger(), [status], telling.Wishes("one", "off"), Screen(*[lambda *_: asked.append(1)] * 3), NOW, {})
    assert asked == []


def test_the_ledger_stays_small_but_keeps_what_is_open_or_unread():
    stepper = Stepper("off")
    stepper.poll(0, JOB, happenings=[news(cause="fallback")])
    for number in range(1, 80):
        stepper.poll(number, JOB, item(id=str(number)))
    assert len(stepper.file.ledger.alerts) == life.MAX_ENDED + 3
    assert (stepper.news(), stepper.file.ledger.alerts[0].id) == ([("fallback", False)], "job")


def test_an_end_that_the_hook_has_yet_to_hear_is_kept_among_many():
    stepper = Stepper()
    items = [item(id=str(number)) for number in range(life.MAX_ENDED + 9)]
    stepper.poll(0, *items)
    stepper.poll(1, fails=["hook"])
    assert stepper.poll(9).split().count("ended") == len(items)


@pytest.mark.parametrize(("in_view", "unseen"), [(False, {"t"}), (True, set()), (None, set())])
@pytest.mark.parametrize("seconds", [2, 45])
def test_a_turn_that_ends_out_of_view_is_marked_until_it_is_over(in_view, unseen, seconds):
    stepper = Stepper()
    for at in (0, 1):
        stepper.poll(at, in_view=in_view, sessions=[session(surface="cli", turn=last_turn(seconds=seconds))])
        assert stepper.listing().unseen == unseen
    stepper.poll(2)
    assert stepper.listing().unseen == set()


@pytest.mark.parametrize(
    ("mode", "turn", "age", "sent"),
    [
        ("all", {}, 0, True),
        ("attention", {}, 0, True),
        ("all", {}, 400, False),
        ("all", {"seconds": 29}, 0, False),
        ("all", {"in_terminal": False}, 0, False),
        ("all", {"state": "interrupted"}, 0, False),
    ],
)
def test_the_end_of_a_long_turn(mode, turn, age, sent):
    stepper = Stepper(mode)
    stepper.poll(age, sessions=[session(turn=last_turn(**turn)), session(id="no turn")])
    assert [(each.headline, each.alerts[0].detail) for each in stepper.toasts()] == [
        ("Hermes: Finished after 45s", "Plan")
    ] * sent


def test_the_toast_of_news_comes_down_when_it_is_old_and_only_a_fresh_turn_is_looked_for():
    stepper, late = Stepper("all"), Stepper()
    assert [stepper.poll(at, **FINISHED) for at in (0, 359, 360)] == [TOLD, "", "withdraw"]
    late.poll(400, **FINISHED)
    assert late.listing().unseen == set()


def test_a_hosts_turn_is_told_only_while_the_host_is_fresh():
    sessions = [session(turn=last_turn())]
    hosts = [host(sessions=sessions), host(name="nas", fresh=False, sessions=sessions)]
    (alert,) = raising.of_status(harness(hosts=hosts))
    assert (alert.id, toast.target(alert)) == (
        "host:box:finished:t",
        ["--session=s", "--profile=default", "--host=box"],
    )
    assert sources.key("host", "box") in alert.sources


@pytest.mark.parametrize(
    ("fields", "target"),
    [
        ({}, ["--session=s", "--profile=default"]),
        ({"host": "box"}, ["--item=wait"]),
        ({"kind": "turn", "cause": "login"}, ["--item=wait"]),
        ({"session_id": None}, ["--item=wait"]),
    ],
)
def test_where_a_click_leads(fields, target):
    (alert,) = raising.of_status(harness(attention=[WAIT._replace(**fields)]))
    assert toast.target(alert) == target


@pytest.mark.parametrize(
    ("since", "deadline", "words"),
    [(10, -290, "5:00"), (10, -10, "0:20"), (10, None, None), (None, -290, None)],
)
def test_a_toast_names_the_host_the_profile_and_the_time_allowed(since, deadline, words):
    wait = WAIT._replace(since=since and ago(since), deadline=deadline and ago(deadline), host="box")
    stepper = Stepper()
    stepper.poll(0, wait, hosts=[host(profiles=[profile(), profile(name="work")])])
    (letter,) = stepper.toasts()
    allowed = (
        words and f"{words} to answer, until {time.strftime('%H:%M:%S', time.localtime(NOW - deadline))} · "
    )
    assert letter.headline == "Hermes on box: Title"
    assert toast.body_of(letter) == f"{allowed or ''}default · {wait.detail}"


def spent(reached, budget=50, first="2027-01-01"):
    its_month = month(cost_usd=55, budget_usd=budget, budget_reached=reached, days=[Day(first, 0, 0, False)])
    return {"usage": Usage(estimated=True, incomplete=False, days=[], models=[], month=its_month)}


MARKS = {
    "one after the other": [
        (spent(None), ""),
        (spent(80), TOLD),
        (spent(100), "withdraw toast ended raised"),
    ],
    "both at once": [(spent(100), TOLD), (spent(80), "")],
    "once a month, whatever the cost does": [(spent(80), TOLD), (spent(None), ""), (spent(80), "")],
    "and again in the next": [(spent(80), TOLD), (spent(80, first="2027-02-01"), TOLD)],
    "a host's apart from ours": [(spent(80), TOLD), ({"hosts": [host(**spent(80))]}, TOLD)],
}


@pytest.mark.parametrize("polls", MARKS.values(), ids=MARKS)
def test_the_marks_of_the_budget(polls):
    stepper = Stepper()
    assert [stepper.poll(at, **fields) for at, (fields, _) in enumerate(polls)] == [sent for _, sent in polls]


@pytest.mark.parametrize(("budget", "detail"), [(50, "$55.00 · 110% of the $50 budget"), (None, "")])
def test_a_budget_is_told_with_its_amounts_unless_they_are_private(budget, detail):
    *_, alert = raising.of_status(harness(**spent(100, budget)))
    assert (alert.title, alert.detail, toast.target(alert)) == (
        "The month's budget is spent",
        detail,
        ["--usage"],
    )


@pytest.mark.parametrize(
    ("note_id", "lasts"),
    [("companion:absent", True), ("companion:not-enabled", True), ("companion:outdated", False)],
)
def test_a_hidden_offer_of_the_companion_outlasts_its_cause(note_id, lasts):
    stepper, there = Stepper("all"), f"host:box:{note_id}"
    assert stepper.poll(0, setup=Setup(note_id, "", ""), hosts=[host(setup=Setup(there, "", ""))]) == ""
    stepper.change(hidden_at=NOW)
    stepper.poll(1, unjudged=[sources.SETUP])
    assert stepper.listing().hidden == ({note_id, there} if lasts else {note_id})
    stepper.poll(2)
    assert bool(stepper.listing().hidden) == lasts


def test_each_cause_has_one_row():
    assert [causes.find(row.kind, row.name) for row in causes.TABLE] == causes.TABLE
