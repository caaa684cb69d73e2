"""A wait's sound and reminder, Do Not Disturb, the hook's events, and the life of news."""

import pytest

from hermes_harness.rules.alerts import decision, news_life
from hermes_harness.rules.alerts import news as news_rules
from hermes_harness.rules.alerts.lifecycle import Memory, Screen, Toast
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

pytestmark = pytest.mark.quick

WAIT = item(id="wait", kind="approval", cause="approval", session_id="s", since=ago(0), deadline=ago(-300))
ENDLESS = WAIT._replace(deadline=None)
SECOND = WAIT._replace(id="second")
JOB = item(id="job", cause="failed", job_id="j")
TERMINAL = [session(surface="cli")]


class Notifier:
    """Goes through the steps that the real one does, and keeps a log of what it would do."""

    def __init__(self, mode="attention"):
        self.mode = mode
        self.memory = Memory.empty()._replace(news_since=NOW - DAY)

    def poll(self, seconds, *items, in_view=False, away=False, quiet=False, fails=False, **fields):
        now = NOW + seconds
        status = harness(**{"attention": list(items), "observed_at": now, "sessions": TERMINAL} | fields)
        screen = Screen(lambda _: in_view, lambda: away, lambda: quiet)
        self.decided = decided = decision.decide(self.memory, status, self.mode, now, screen)
        memory = decision.after_storing_news(decided.memory)
        for send in [] if fails else decided.send:
            toast = Toast("", 1, "", send.notice.stays, private=False)
            memory = decision.after_sending(memory, send, toast, status, now)
        self.memory = decision.after_asking(memory, decided, screen)
        done = (
            ["withdraw"] * len(decided.withdraw) + ["toast"] * len(decided.send) + ["sound"] * decided.sound
        )
        return " ".join(done + [event.name for event in decided.events])

    def news(self):
        return [(entry.cause, entry.read) for entry in self.memory.news]


RAISED = (0, [WAIT], {}, "toast sound raised")
REMINDED = "toast sound reminder"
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
    "none for a hidden wait": [RAISED, (200, [WAIT._replace(hidden=True)], {}, "withdraw")],
    "two at once make one sound": [(0, [WAIT, SECOND], {}, "toast toast sound raised raised")],
    "and so do two in a row": [RAISED, (2, [WAIT, SECOND], {}, "toast raised")],
    "a later one has its own": [RAISED, (3, [WAIT, SECOND], {}, "toast sound raised")],
    "no sound for another item": [(0, [JOB], QUIET, "toast raised"), (900, [JOB], {}, "")],
    "nothing while it is in view": [
        (0, [WAIT], {"in_view": True}, ""),
        (2, [WAIT], {}, "toast sound raised"),
    ],
    "Do Not Disturb holds all but the hook": [
        (0, [WAIT], QUIET, "raised"),
        (200, [WAIT], QUIET, "reminder"),
        (210, [WAIT], {}, "toast sound"),
        (220, [WAIT], {}, ""),
    ],
    "answered under Do Not Disturb": [(0, [WAIT], QUIET, "raised"), (9, [], {}, "ended")],
    "a failed send repeats only the toast": [
        (0, [WAIT], {"fails": True}, "toast sound raised"),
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
        (20, [WAIT], {}, ""),
        (20, [WAIT], {}, "toast"),
        (30, [WAIT], {}, ""),
    ],
}


@pytest.mark.parametrize("polls", STORIES.values(), ids=STORIES)
def test_the_notices_of_a_wait(polls):
    notifier = Notifier()
    assert [notifier.poll(at, *items, **screen) for at, items, screen, _ in polls] == [
        done for *_, done in polls
    ]


def test_the_mode_off_tells_nobody():
    notifier = Notifier("off")
    assert [notifier.poll(0, WAIT), notifier.poll(200, WAIT), notifier.poll(300)] == [""] * 3


@pytest.mark.parametrize(
    ("items", "at", "screen", "due_in"),
    [
        ([WAIT], 50, {}, 150),
        ([WAIT], 50, QUIET, 5),
        ([WAIT], 198, QUIET, 2),
        ([WAIT], 200, {}, None),
        ([JOB], 0, {}, None),
    ],
)
def test_when_to_decide_again(items, at, screen, due_in):
    notifier = Notifier()
    notifier.poll(at, *items, **screen)
    assert notifier.decided.due_in == due_in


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
    notifier = Notifier(mode)
    for away in aways[:-1]:
        notifier.poll(0, JOB, away=away)
    assert decision.looks_at_screen(notifier.memory, harness()) is bool(aways[-2] and all(aways[:-1]))
    notifier.poll(9, away=aways[-1], cron=[job()])
    told = [(each.title, each.detail, each.action) for each in notifier.memory.news]
    assert told == [("Now over: Title", "Backup", "Show the output")] * is_news


def test_what_is_over_on_a_host_names_that_hosts_job():
    notifier = Notifier()
    notifier.poll(0, JOB._replace(host="box"), away=True)
    notifier.poll(9, away=True, cron=[job()], hosts=[host(cron=[job(name="Remote")])])
    assert [(each.host, each.detail) for each in notifier.memory.news] == [("box", "Remote")]


PLATFORM = item(id="discord", kind="platform", cause="down", title="Discord is down")
# The items of each poll, while the user is away. Then how many are told to be over.
ENDINGS = {
    "another error": ([[JOB], [JOB._replace(id="next")]], 0),
    "another cause": ([[JOB], [JOB._replace(id="next", cause="undelivered", title="Other")]], 0),
    "another job": ([[JOB], [JOB._replace(id="next", job_id="k")]], 1),
    "another error of a platform": ([[PLATFORM], [PLATFORM._replace(id="next")]], 0),
    "another platform": ([[PLATFORM], [PLATFORM._replace(id="next", title="Slack is down")]], 1),
    "a wait that ran out": ([[WAIT], [WAIT._replace(id="next", kind="turn", cause="missed")]], 1),
    "again and again": ([[JOB], [], [JOB], []], 1),
    "two platforms": ([[PLATFORM, PLATFORM._replace(id="next", title="Slack is down")], []], 2),
    "the test alert": ([[WAIT._replace(cause="test")], []], 0),
}


@table(("polls", "count"), ENDINGS)
def test_what_is_told_to_be_over(polls, count):
    notifier = Notifier()
    for seconds, items in enumerate(polls):
        notifier.poll(seconds, *items, away=True)
    assert notifier.news() == [("over", False)] * count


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
    "in view, and then not": ([finished() | {"in_view": True}, finished()], []),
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
    "a quiet host": ([{"happenings": [WENT_QUIET]}, {"hosts": [host(fresh=False)]}], [("host-quiet", False)]),
    "its return": ([{"happenings": [WENT_QUIET]}, {"hosts": [host()]}], [("host-quiet", True)]),
    "it is forgotten": ([{"happenings": [WENT_QUIET]}, {}], [("host-quiet", True)]),
}


@table(("polls", "expected"), NEWS)
def test_what_becomes_news_and_what_reads_it(polls, expected):
    notifier = Notifier("off")
    for fields in polls:
        notifier.poll(0, **fields)
    assert notifier.news() == expected


def test_the_first_status_brings_no_news():
    notifier = Notifier("all")
    notifier.memory = Memory.empty()
    done = [notifier.poll(seconds, happenings=[RESULT._replace(at=ago(0))]) for seconds in (0, 1)]
    assert (done, notifier.news(), notifier.memory.news_since) == (["", ""], [], NOW)


@pytest.mark.parametrize(
    ("mode", "done"), [("attention", ["", ""]), ("all", ["toast raised", "withdraw ended"])]
)
def test_news_has_a_toast_only_in_the_mode_all_and_until_it_is_read(mode, done):
    notifier = Notifier(mode)
    assert [notifier.poll(0, happenings=[REVIEW]), notifier.poll(1)] == done


def test_news_is_kept_for_a_week_and_what_is_read_makes_room_first():
    read = news(id="read", read=True, at=ago(0))
    entries = [read, news(id="old", at=ago(7 * DAY))] + [
        news(id=str(age), at=ago(age)) for age in range(1, 100)
    ]
    assert [each.id for each in news_rules.current(entries, NOW)] == ["read", *map(str, range(1, 100))]
    assert read not in news_life.added(entries, news(id="new"), NOW)
