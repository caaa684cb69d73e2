"""What reaches the phone and the hook, however the user has left, and what they find on coming back."""

import pytest

from hermes_harness import presence
from hermes_harness.alerts import telling
from hermes_harness.base.environment import Environment
from tests.support.records import (
    DAY,
    NOW,
    ago,
    harness,
    item,
    job,
    last_turn,
    news,
    profile,
    session,
    table,
    verdict,
)
from tests.support.stepper import Stepper

pytestmark = pytest.mark.quick

WAIT = item(id="wait", kind="approval", cause="approval", session_id="s", since=ago(0), deadline=ago(-300))
BRIEF = WAIT._replace(deadline=ago(-18))
TEST = WAIT._replace(cause="test")
FAILED = item(id="failed", kind="turn", cause="failed", session_id="s")
MISSED = item(id="missed", kind="turn", cause="missed", session_id="s")
DIED = item(id="died", kind="gateway", cause="died", title="Gateway died")
JOB = item(id="job", cause="failed", job_id="j")
RESULT = news(id="job-result:1", cause="job-result", job_id="j", at=ago(0))

GONE = {"typed": -5}  # but not yet away
IN_VIEW, LOCKED, QUIET = {"in_view": True}, {"away": True}, {"quiet": True}
CALLED = "toast sound raised"


def finished(**turn):
    return {"sessions": [session(surface="cli", activity="idle", turn=last_turn(**{"since": ago(0)} | turn))]}


# Each poll has its time, its items, the screen and other fields, and what it does.
STORIES = {
    "a wait, of a user who has walked off": [
        (0, [WAIT], GONE, CALLED),
        (14, [WAIT], GONE, ""),
        (15, [WAIT], GONE, "push reminder-away"),
        (200, [WAIT], GONE, "toast sound push reminder-away"),
        (210, [], GONE, "withdraw clear ended"),
    ],
    "a brief wait, after a third of its time": [
        (0, [BRIEF], GONE, CALLED),
        (6, [BRIEF], GONE, "push reminder-away"),
    ],
    "a wait in the focused terminal": [
        (0, [WAIT], GONE | IN_VIEW, "raised"),
        (15, [WAIT], GONE | IN_VIEW, "push reminder-away"),
        (30, [WAIT], GONE | IN_VIEW, "toast sound"),
    ],
    "a wait that is seen by its toast": [
        (0, [WAIT], GONE, CALLED),
        (15, [WAIT], {"typed": 3}, ""),
        (200, [WAIT], {"typed": 190}, "toast sound reminder"),
    ],
    "a wait that is seen in its terminal": [
        (0, [WAIT], GONE | IN_VIEW, "raised"),
        (15, [WAIT], {"typed": 3} | IN_VIEW, ""),
    ],
    "a wait that is seen, and then a lock": [
        (0, [WAIT], GONE, CALLED),
        (3, [WAIT], {"typed": 2}, ""),
        (40, [WAIT], {"typed": 39} | LOCKED, "push reminder-away"),
        (200, [WAIT], {"typed": 39} | LOCKED, "toast sound reminder"),
    ],
    "a wait that Do Not Disturb hides from a user who types": [
        (0, [WAIT], GONE | QUIET, "raised"),
        (15, [WAIT], {"typed": 14} | QUIET, "push reminder-away"),
    ],
    "typing on the lock screen": [(0, [DIED], GONE | LOCKED | {"typed": 1}, "toast push raised")],
    "an item, of a user who has walked off": [
        (0, [DIED], GONE, "toast raised"),
        (59, [DIED], GONE, ""),
        (60, [DIED], GONE, "push reminder-away"),
        (DAY, [DIED], GONE, ""),
    ],
    "an item that is seen": [
        (0, [DIED], GONE, "toast raised"),
        (3, [DIED], {"typed": 2}, ""),
        (60, [DIED], {"typed": 2} | LOCKED, ""),
    ],
    "a turn that fails in the focused terminal": [
        (0, [FAILED], GONE | IN_VIEW, "raised"),
        (60, [FAILED], GONE | IN_VIEW, "push reminder-away"),
    ],
    "work that ends in the focused terminal": [
        (0, [], finished() | GONE | IN_VIEW, "raised"),
        (60, [], finished() | GONE | IN_VIEW, "push reminder-away"),
        (90, [], finished() | {"typed": 89} | IN_VIEW, "clear ended"),
    ],
    "work that ends behind a lock": [(0, [], finished() | GONE | LOCKED, "toast push raised")],
    "short work": [(0, [], finished(seconds=9) | GONE | LOCKED, "")],
    "a job's results, until they are read": [
        (0, [], {"happenings": [RESULT]} | LOCKED, "push raised"),
        (60, [], {"happenings": [RESULT._replace(id="job-result:2", at=ago(-60))]} | LOCKED, ""),
    ],
    "a quiet host": [(0, [], {"happenings": [news(cause="host-quiet", at=ago(0))]} | LOCKED, "push")],
    "other news": [(0, [], {"happenings": [news(cause="fallback", at=ago(0))]} | LOCKED, "")],
    "the test alert": [(0, [TEST], {"typed": 0}, "toast sound push raised-away")],
    "input is not observed": [
        (0, [WAIT], {}, CALLED),
        (15, [WAIT], {}, "push"),
        (40, [WAIT], LOCKED, "reminder"),
        (50, [WAIT], LOCKED, ""),
    ],
    "a notify leaves it to the widget": [
        (0, [], finished() | IN_VIEW | {"defers": True}, "raised"),
        (60, [], finished() | IN_VIEW | {"defers": True}, ""),
        (63, [], finished() | IN_VIEW | GONE, "push reminder-away"),
    ],
    "a push that fails": [
        (0, [DIED], LOCKED | {"fails": ["phone"]}, "toast push raised"),
        (4, [DIED], LOCKED, ""),
        (5, [DIED], LOCKED, "push"),
        (6, [], LOCKED, "withdraw ended"),
        (7, [], LOCKED | {"fails": ["phone"]}, "clear"),
        (3607, [], LOCKED, ""),
    ],
    "one that is no longer true": [
        (0, [WAIT], LOCKED | {"fails": ["phone"]}, "toast sound push raised"),
        (9, [], LOCKED, "withdraw ended"),
    ],
}


@pytest.mark.parametrize("polls", STORIES.values(), ids=STORIES)
def test_who_is_told(polls):
    stepper = Stepper(has_phone=True)
    done = [stepper.poll(at, *items, **fields) for at, items, fields, _ in polls]
    assert done == [expected for *_, expected in polls]


def test_the_mode_off_pushes_nothing_and_hiding_clears_a_push():
    assert Stepper("off", has_phone=True).poll(0, WAIT, away=True) == ""
    stepper = Stepper(has_phone=True)
    stepper.poll(0, DIED, away=True)
    stepper.change(hidden_at=NOW)
    assert stepper.poll(9, DIED, away=True) == "withdraw clear"


@pytest.mark.parametrize(("items", "fields", "seconds"), [([WAIT], {"typed": 0.5}, 3), ([DIED], GONE, 3)])
def test_a_lock_is_looked_for_while_an_alert_could_be_escalated(items, fields, seconds):
    stepper = Stepper(has_phone=True)
    stepper.poll(0, *items, **fields)
    assert stepper.last.due_at == NOW + seconds


def test_the_clear_of_a_hidden_alert_is_given_up_after_an_hour():
    stepper = Stepper(has_phone=True)
    stepper.poll(0, DIED, away=True)
    stepper.change(hidden_at=NOW)
    assert [stepper.poll(at, DIED, fails=["phone"]) for at in (9, 3601)] == ["withdraw clear", ""]


def test_the_mode_off_cancels_the_message_that_waits():
    stepper = Stepper(has_phone=True, busy_for=999)
    stepper.poll(0, away=True)
    off = Stepper("off", stepper.file, has_phone=True, busy_for=999)
    assert [off.poll(at, away=True) for at in (9, 1300)] == ["clear", ""]


@pytest.mark.parametrize("started_at", [NOW, NOW + 30])
def test_a_phone_that_is_set_up_later_gets_only_the_waits(started_at):
    stepper = Stepper(has_hook=False)
    stepper.poll(0, WAIT, DIED, away=True)
    stepper.wishes = stepper.wishes._replace(has_phone=True, since=started_at)
    assert (stepper.poll(60, WAIT, DIED, away=True), stepper.letters[-1].alerts[0].id) == ("push", "wait")


def test_an_outage_of_sixty_chats_is_four_pushes_and_the_summary_goes_with_the_last():
    stepper = Stepper(has_phone=True)
    chats = [FAILED._replace(id=f"chat{number}", session_id=None) for number in range(60)]
    assert stepper.poll(0, *chats, WAIT, away=True).split().count("push") == 5
    assert [len(each.alerts) for each in stepper.letters if each.receiver == "phone"] == [1, 1, 1, 1, 57]
    assert stepper.poll(9, chats[-1], away=True).split().count("clear") == 4
    assert stepper.poll(18, away=True).split().count("clear") == 1


@pytest.mark.parametrize(("seconds", "done"), [(0, ["push", ""]), (DAY, ["push push", "clear"])])
def test_after_many_requests_in_a_day_only_items_are_pushed(seconds, done):
    stepper = Stepper(has_phone=True, has_hook=False)
    stepper.file.ledger = stepper.file.ledger._replace(requests={str(int(NOW // DAY)): telling.MANY_REQUESTS})
    fields = {"happenings": [RESULT], "away": True}
    sent = [stepper.poll(seconds, DIED, **fields), stepper.poll(seconds + 9, **fields)]
    assert sent == [f"toast {done[0]}", f"withdraw {done[1]}".strip()]


# Each poll has its time, for how long Hermes has worked, the screen, and what it does.
SILENCES = {
    "put off, and cancelled with the work": [
        (0, 299, LOCKED, ""),
        (1, 300, LOCKED, "push"),
        (1200, 999, LOCKED, ""),
        (1201, 999, LOCKED, "push"),
        (2401, 999, LOCKED, "push"),
        (2500, None, LOCKED, "clear"),
    ],
    "the user is here": [(0, 999, {}, ""), (9, 999, {"away": None}, "")],
    "the user returns, and leaves again": [
        (0, 999, GONE | LOCKED, "push"),
        (9, 999, {"typed": 8}, "clear"),
        (20, 999, {"typed": 8} | LOCKED, "push"),
    ],
    "a restart of the shell is no return": [(0, 999, GONE | LOCKED, "push"), (9, 999, {"typed": -NOW}, "")],
    "a notify leaves it to the widget": [(0, 999, GONE | LOCKED, "push"), (9, 999, {"defers": True}, "")],
}


@pytest.mark.parametrize("polls", SILENCES.values(), ids=SILENCES)
def test_the_message_that_waits_on_the_server(polls):
    stepper, done = Stepper("all", has_phone=True), []
    for at, busy_for, screen, _ in polls:
        stepper.wishes = stepper.wishes._replace(busy_for=busy_for)
        done.append(stepper.poll(at, **screen))
    assert (done, stepper.news()) == ([expected for *_, expected in polls], [])


def up(running):
    return {"profiles": [profile(gateway=verdict(running=running))]}


OVER, WORK = [("over", False)], [("finished", False)]
# The items and fields of each poll, a hundred seconds apart, with nobody there. Then the news.
RETURNS = {
    "a gateway that is back": ([([DIED], {}), ([DIED], {}), ([], up(True))], OVER),
    "one that is only stopped": ([([DIED], {}), ([DIED], {}), ([], up(False))], []),
    "one that was back, and is stopped": ([([DIED], {}), ([DIED], {}), ([], up(True)), ([], up(False))], []),
    "one that has died again": (
        [([DIED], {}), ([DIED], {}), ([], up(True)), ([DIED._replace(id="2")], {})],
        [],
    ),
    "a job that works again": ([([JOB], {}), ([JOB], {}), ([], {"cron": [job(health="ok")]})], OVER),
    "a job's failure that lapses": ([([JOB], {}), ([JOB], {}), ([], {"cron": []})], []),
    "a turn's failure that lapses": ([([FAILED], {}), ([FAILED], {}), ([], {})], []),
    "an item that the user has seen": (
        [([DIED], {}), ([DIED], {"typed": 9}), ([], up(True) | {"typed": 9})],
        [],
    ),
    "a missed question": (
        [([WAIT], {}), ([WAIT], {}), ([MISSED], {}), ([MISSED], finished(since=ago(-300)))],
        [],
    ),
    "a wait that was answered from afar": (
        [([WAIT], {}), ([WAIT], {}), ([], {}), ([], finished(since=ago(-300)))],
        WORK,
    ),
    "a turn that Hermes takes by itself": (
        [([], finished()), ([], finished(id="next", since=ago(-90), seconds=2, automatic=True))],
        WORK,
    ),
    "any turn behind a lock": (
        [([], finished()), ([], finished(id="next", since=ago(-90), seconds=2) | LOCKED)],
        WORK,
    ),
}


@table(("polls", "expected"), RETURNS)
def test_what_the_user_finds_on_coming_back(polls, expected):
    stepper = Stepper()
    for number, (items, fields) in enumerate(polls):
        stepper.poll(100 * number, *items, **GONE | fields)
    assert stepper.news() == expected


def driving(seconds, tool):
    return harness(observed_at=NOW + seconds, sessions=[session(turn=last_turn(state="working", tool=tool))])


def test_what_computer_use_does_is_not_the_users_input():
    observed = presence.Input()
    observed.report = presence.Report(at=NOW - 20, is_active=False, since=NOW - 900)
    observed.note(driving(0, "terminal"))
    observed.note(driving(1, "computer_use"))
    observed.report = observed.report._replace(is_active=True)
    assert observed.last_at(NOW + 3) == NOW - 20
    observed.report = observed.report._replace(at=NOW + 3, is_active=False)
    observed.note(driving(7, None))
    assert observed.last_at(NOW + 8) == NOW - 20
    observed.report = observed.report._replace(at=NOW + 9)
    assert observed.last_at(NOW + 11) == NOW + 9


@pytest.mark.parametrize(
    ("at", "is_active", "since", "input_at", "is_away"),
    [
        (-149, False, -900, -149, False),
        (-150, False, -900, -150, True),
        (-900, True, -900, -1, False),
        (-NOW, False, -149, -NOW, False),
        (-NOW, False, -150, -NOW, True),
        (3600, False, -900, -NOW, True),
    ],
)
def test_away_is_a_long_time_without_input(at, is_active, since, input_at, is_away):
    observed = presence.Input()
    observed.report = presence.Report(NOW + at, is_active, NOW + since)
    screen = presence.of(Environment({"PATH": ""}, now=NOW), observed)
    assert (screen.input_at, screen.is_away()) == (NOW + input_at, is_away)
