"""A wait's sound and reminder, Do Not Disturb, the hook's events, and the life of news."""

import pytest

from hermes_harness.alerts import listing, raising
from hermes_harness.alerts.alert import Ledger
from hermes_harness.rules import sources
from hermes_harness.rules.sessions import Goal
from tests.support.records import (
    DAY,
    NOW,
    ago,
    harness,
    host,
    item,
    job,
    last_turn,
    news,
    problem,
    session,
    table,
)
from tests.support.stepper import Stepper

pytestmark = pytest.mark.quick

WAIT = item(id="wait", kind="approval", cause="approval", session_id="s", since=ago(0), deadline=ago(-300))
ENDLESS = WAIT._replace(deadline=None)
SECOND = WAIT._replace(id="second")
JOB = item(id="job", cause="failed", job_id="j")


RAISED = (0, [WAIT], {}, "toast sound raised")
REMINDED = "toast sound reminder"
SEEN = {"typed": 900}
QUIET, AWAY = {"quiet": True}, {"away": True}

# Each poll has its time, its items, the screen, and what it does.
STORIES = {
    "one reminder, when a third is left": [
        RAISED,
        (199, [WAIT], {}, ""),
        (200, [WAIT], {}, REMINDED),
        (290, [WAIT], {}, ""),
        (300, [], {}, "withdraw ended"),
    ],
    "with no deadline, after five minutes": [
        (0, [ENDLESS], {}, "toast sound raised"),
        (299, [ENDLESS], {}, ""),
        (300, [ENDLESS], {}, REMINDED),
    ],
    "none for a wait that is first seen late": [
        (250, [WAIT], {}, "toast sound raised"),
        (260, [WAIT], {}, ""),
    ],
    "two at once make one sound": [(0, [WAIT, SECOND], {}, "toast toast sound raised raised")],
    "and so do two in a row": [RAISED, (2, [WAIT, SECOND], {}, "toast raised")],
    "a later one has its own": [RAISED, (3, [WAIT, SECOND], {}, "toast sound raised")],
    "no sound for another item": [(0, [JOB], QUIET, "toast raised"), (900, [JOB], {}, "")],
    "only the hook while it is in view": [
        (0, [WAIT], {"in_view": True}, "raised"),
        (2, [WAIT], {}, "toast sound"),
    ],
    "Do Not Disturb holds all but the hook": [
        (0, [WAIT], QUIET, "raised"),
        (200, [WAIT], QUIET, "reminder"),
        (210, [WAIT], {}, "toast sound"),
        (220, [WAIT], {}, ""),
    ],
    "answered under Do Not Disturb": [(0, [WAIT], QUIET, "raised"), (9, [], {}, "ended")],
    "a failed send repeats only the toast": [
        (0, [WAIT], {"fails": ["toast"]}, "toast sound raised"),
        (9, [WAIT], {}, "toast"),
    ],
    "the user comes back as Do Not Disturb ends": [
        (0, [WAIT], AWAY | QUIET, "raised"),
        (9, [WAIT], {}, "toast sound"),
        (9, [WAIT], {}, ""),
    ],
    "the user comes back": [
        (0, [WAIT], AWAY, "toast sound raised"),
        (9, [WAIT], {"away": None}, ""),
        (20, [WAIT], {}, "toast"),
        (30, [WAIT], {}, ""),
    ],
}


@pytest.mark.parametrize("polls", STORIES.values(), ids=STORIES)
def test_the_notices_of_a_wait(polls):
    stepper = Stepper()
    assert [stepper.poll(at, *items, **screen) for at, items, screen, _ in polls] == [
        done for *_, done in polls
    ]


def test_the_mode_off_tells_nobody():
    stepper = Stepper("off")
    assert [stepper.poll(0, WAIT), stepper.poll(200, WAIT), stepper.poll(300)] == [""] * 3


@pytest.mark.parametrize(
    ("items", "at", "screen", "due_in"),
    [
        ([WAIT], 50, SEEN, 150),
        ([WAIT], 50, QUIET, 2),
        ([WAIT], 199, QUIET, 1),
        ([WAIT], 1, {"in_view": True}, 2),
        ([JOB], 0, AWAY, 15),
        ([WAIT], 200, SEEN, None),
        ([JOB], 0, SEEN, None),
        ([JOB], 0, {}, 3),
    ],
)
def test_when_to_decide_again(items, at, screen, due_in):
    stepper = Stepper(has_hook=screen is not SEEN)
    stepper.poll(at, *items, **screen)
    assert stepper.last.due_at == (due_in and NOW + at + due_in)


@pytest.mark.parametrize("mode", ["off", "attention"])
@pytest.mark.parametrize(
    ("aways", "is_news"),
    [
        ([True, True], True),
        ([False, True], False),
        ([True, False], False),
        ([True, False, True], False),
        ([None, None], False),
    ],
)
def test_an_item_that_came_and_ended_while_the_user_was_away_is_news(mode, aways, is_news):
    stepper = Stepper(mode)
    for away in aways[:-1]:
        stepper.poll(0, JOB, away=away, cron=[job()])
    stepper.poll(9, away=aways[-1], cron=[job()])
    told = [(each.title, each.detail, each.action) for each in stepper.listing().news]
    assert told == [("Now over: Title", "Backup", "Show the output")] * is_news


def test_what_is_over_on_a_host_names_that_hosts_job():
    stepper = Stepper()
    stepper.poll(
        0, JOB._replace(host="box"), away=True, cron=[job()], hosts=[host(cron=[job(name="Remote")])]
    )
    stepper.poll(9, away=True)
    assert [(each.host, each.detail) for each in stepper.listing().news] == [("box", "Remote")]


PLATFORM = item(id="discord", kind="platform", cause="down", title="Discord is down")
# The items of each poll, while the user is away. Then how many are told to be over.
ENDINGS = {
    "another error": ([[JOB], [JOB._replace(id="next")]], 0),
    "another cause": ([[JOB], [JOB._replace(id="next", cause="undelivered", title="Other")]], 0),
    "another job": ([[JOB], [JOB._replace(id="next", job_id="k")]], 1),
    "another error of a platform": ([[PLATFORM], [PLATFORM._replace(id="next")]], 0),
    "another platform": ([[PLATFORM], [PLATFORM._replace(id="next", title="Slack is down")]], 1),
    "a wait that ran out": ([[WAIT], [WAIT._replace(id="next", kind="turn", cause="missed")]], 0),
    "again and again": ([[JOB], [], [JOB], []], 1),
    "two platforms": ([[PLATFORM, PLATFORM._replace(id="next", title="Slack is down")], []], 2),
    "the test alert": ([[WAIT._replace(cause="test")], []], 0),
}


@table(("polls", "count"), ENDINGS)
def test_what_is_told_to_be_over(polls, count):
    stepper = Stepper()
    for seconds, items in enumerate(polls):
        stepper.poll(seconds, *items, away=True, cron=[job()])
    assert stepper.news() == [("over", False)] * count


def finished(activity="idle", goal=None, **turn):
    last = last_turn(**{"since": ago(0)} | turn)
    return {"sessions": [session(surface="cli", activity=activity, turn=last, goal=goal)]}


UNREAD, READ = [("finished", False)], [("finished", True)]
RESULT = news(id="job-result:1", cause="job-result", job_id="j")
REVIEW = news(cause="review")
WENT_QUIET = news(cause="host-quiet", host="box")

# The fields and the screen of each poll. Then the news.
NEWS = {
    "long work, out of view": ([finished()], UNREAD),
    "short work": ([finished(seconds=29)], []),
    "short turns of long work": ([finished(seconds=2, work_seconds=30)], UNREAD),
    "a subagent goes on": ([finished("working")], []),
    "in view, and then not": ([finished() | {"in_view": True}, finished()], READ),
    "not known to be in view": ([finished() | {"in_view": None}], UNREAD),
    "seen later": ([finished(), finished() | {"in_view": True}], READ),
    "its next prompt": ([finished(), finished(id="next", state="working")], READ),
    "carried on by Hermes": ([finished(), finished(state="working"), finished()], UNREAD),
    "seen, and then carried on by Hermes": (
        [
            finished(since=ago(9)),
            finished(since=ago(9)) | {"in_view": True},
            finished(state="working"),
            finished(),
        ],
        UNREAD,
    ),
    "a goal that is parked": ([finished(goal=Goal("active", 1, 20))], []),
    "a goal that is achieved": ([finished(goal=Goal("done", 2, 20))], UNREAD),
    "its session has gone": ([finished(), {"sessions": []}], UNREAD),
    "from before the first status": ([{"happenings": [RESULT._replace(at=ago(DAY + 1))]}], []),
    "a result, once": ([{"happenings": [RESULT]}, {}, {"happenings": [RESULT]}], [("job-result", False)]),
    "a job's next result": ([{"happenings": [RESULT, RESULT._replace(id="2")]}], [("job-result", False)]),
    "another job's": (
        [{"happenings": [RESULT, RESULT._replace(id="2", job_id="k")]}],
        [("job-result", False)] * 2,
    ),
    "a review that lasts": ([{"happenings": [REVIEW]}] * 2, [("review", False)]),
    "a review that is done": ([{"happenings": [REVIEW]}, {}], [("review", True)]),
    "a review that cannot be read": (
        [{"happenings": [REVIEW]}, {"problems": [problem(source="reviews")]}],
        [("review", False)],
    ),
    "a review whose root is away": ([{"happenings": [REVIEW]}, {"root": None}], [("review", False)]),
    "a quiet host": (
        [{"happenings": [WENT_QUIET]}, {"unjudged": [sources.key("host", "box")]}],
        [("host-quiet", False)],
    ),
    "its return": ([{"happenings": [WENT_QUIET]}, {"hosts": [host()]}], [("host-quiet", True)]),
    "it is forgotten": ([{"happenings": [WENT_QUIET]}, {}], [("host-quiet", True)]),
}


@table(("polls", "expected"), NEWS)
def test_what_becomes_news_and_what_reads_it(polls, expected):
    stepper = Stepper("off")
    for fields in polls:
        stepper.poll(0, **fields)
    assert stepper.news() == expected


def test_the_first_status_brings_no_news():
    stepper = Stepper("all")
    stepper.file.ledger = Ledger()
    done = [stepper.poll(seconds, happenings=[RESULT._replace(at=ago(0))]) for seconds in (0, 1)]
    assert (done, stepper.news(), stepper.file.ledger.news_since) == (["", ""], [], NOW)


@pytest.mark.parametrize(
    ("mode", "done"), [("attention", ["", ""]), ("all", ["toast raised", "withdraw ended"])]
)
def test_news_has_a_toast_only_in_the_mode_all_and_until_it_is_read(mode, done):
    stepper = Stepper(mode)
    assert [stepper.poll(0, happenings=[REVIEW]), stepper.poll(1)] == done


def test_news_is_shown_for_a_week_and_what_is_read_makes_room_first():
    def shown(*more):
        entries = [
            news(id="old", at=ago(7 * DAY)),
            *(news(id=str(age), at=ago(age)) for age in range(2, 100)),
        ]
        alerts = [raising.of_news(harness(), entry) for entry in [*entries, *more]]
        read = raising.of_news(harness(), news(id="read", at=ago(0)))._replace(read_at=NOW)
        return [each.id for each in listing.of([read, *alerts], "root", NOW).news]

    assert shown() == ["read", *map(str, range(2, 100))]
    assert shown(news(id="1", at=ago(1))) == [*map(str, range(1, 100))]


def test_a_clock_that_is_eight_days_fast_loses_no_news_and_blocks_none():
    stepper = Stepper()
    stepper.file.ledger = Ledger()
    stepper.poll(8 * DAY)
    stepper.poll(-9)
    stepper.poll(0, happenings=[RESULT, REVIEW])
    stepper.poll(8 * DAY)
    stepper.poll(1, happenings=[REVIEW])
    assert stepper.news() == [("job-result", False), ("review", False)]


def test_news_that_came_under_privacy_gets_its_words_from_the_next_status_that_has_them():
    stepper = Stepper()
    masked = {"happenings": [RESULT._replace(detail="")], "private": True}
    details = []
    for fields in (masked, {"happenings": [RESULT]}, masked):
        stepper.poll(0, **fields)
        details += [entry.detail for entry in stepper.listing().news]
    assert details == ["", "Detail", "Detail"]
