import pytest

from hermes_harness.alerts.findings import session_items
from hermes_harness.base.vocabulary import Holder
from hermes_harness.probes.companion import Failure, Progress, RefusedLogin
from hermes_harness.probes.config import Config
from hermes_harness.probes.error_log import ErrorLog, Refusal, Retry
from hermes_harness.probes.gateway import Traces
from hermes_harness.probes.home import UNREAD_DATABASE
from hermes_harness.probes.state_db.last_message import LastMessage
from hermes_harness.rules import attention, halts, sessions, sources
from hermes_harness.rules.coverage import Running
from hermes_harness.rules.sources import Unjudged
from tests.support.records import DAY, HOUR, NOW, admissions, ago, env, evidence, goal, reporter, table, turn

pytestmark = pytest.mark.quick

LOST = turn(state="failed", cause="lost", closed_at=NOW - 5)
FINISHED = turn(state="finished")
AT_LIMIT = turn(state="failed", reason="max_iterations_reached")
REFUSED = turn(state="failed", reason="auth")
UNWATCHED = {"processes": [Running(8, watched=False, started_at=NOW - HOUR)]}
LEASED = {"working": {"s": Holder(8, "cli")}, "leases": ["pid=8:turn=t"]}
ABANDONED = {"abandoned": {"first": NOW - 60}}
SHOWN = {"reporters": [reporter(session_id="s")]}
EARLIER = Failure(NOW - 20, NOW - 30, "turn_liveness_watchdog")
GOAL = {"goals": {"s": [goal()]}}


def ending(kind, age=2):
    return {"last_messages": {"s": LastMessage(NOW - age, kind)}, "last_message_at": NOW - age}


def retry(seconds, age=2):
    return {"retries": {"s": Retry(NOW - age, NOW - age + seconds)}}


def working(quiet_for, step=600, awake_for=None, **fields):
    progress = Progress(NOW - quiet_for, HOUR - (awake_for or quiet_for), step)
    return turn(progress=progress, started_at=NOW - DAY, **fields)


def admitted(age=0, **fields):
    return {"admissions": {"s": admissions(**fields)}, "last_active_at": NOW - age}


# The companion's turns and the other facts. Then the cause of the halt.
HALTS = {
    "nothing": ([], {}, None),
    "finished": ([FINISHED], {}, None),
    "failed": ([turn(state="failed", reason="overloaded")], {}, "failed"),
    "failed a day ago": ([turn(state="failed", since=NOW - DAY)], {}, None),
    "failed, and gone on unwatched": ([turn(state="failed", closed_at=NOW - 4)], ending("reply"), None),
    "failed, and Hermes has begun a turn": ([turn(failed_before=EARLIER)], {}, "failed"),
    "failed, and Hermes has finished a turn": ([FINISHED._replace(failed_before=EARLIER)], {}, "failed"),
    "failed before, and left": ([FINISHED._replace(failed_before=EARLIER, closed_at=NOW)], {}, None),
    "a refused login": ([REFUSED], {}, "login"),
    "the limit, by the hook": ([AT_LIMIT], {}, "limit"),
    "the limit, by the messages": ([turn(state="failed")], ending("limit"), "limit"),
    "an earlier turn's limit": ([turn(state="failed")], ending("limit", age=60), "failed"),
    "the limit, under a goal": ([AT_LIMIT], GOAL, None),
    "the limit, after a goal": ([AT_LIMIT], {"goals": {"s": [goal(status="done")]}}, "limit"),
    "the limit, unwatched": ([], UNWATCHED | ending("limit"), "limit"),
    "the limit, unwatched, under a goal": ([], UNWATCHED | ending("limit") | GOAL, None),
    "the limit, and its process is gone": ([], ending("limit"), None),
    "the limit, before that process": ([], UNWATCHED | ending("limit", age=HOUR + 1), None),
    "the limit, and the session has ended": ([], UNWATCHED | ending("limit") | {"ended_at": NOW}, None),
    "a refused login, unwatched": ([], UNWATCHED | ending("login"), "login"),
    "failed, unwatched": ([], UNWATCHED | ending("failed"), "failed"),
    "interrupted, unwatched": ([], UNWATCHED | ending("interrupted"), None),
    "killed": ([LOST], ending("open"), "lost"),
    "killed hours ago": (
        [LOST._replace(since=NOW - HOUR, closed_at=NOW - HOUR, started_at=NOW - DAY)],
        {},
        "lost",
    ),
    "killed after its reply": ([LOST], ending("reply"), None),
    "killed, after an earlier reply": ([LOST], ending("reply", age=60), "lost"),
    "killed after its lease was given up": ([LOST._replace(lease="t")], {"leases": []}, None),
    "killed, and resumed": ([LOST], SHOWN, None),
    "killed, and ended": ([LOST], {"ended_at": NOW}, None),
    "killed, with no database to tell": ([LOST], {"state_db": UNREAD_DATABASE}, None),
    "perhaps alive out of sight": ([LOST], {"gateway": Traces(out_of_sight=True)}, None),
    "killed, and a later turn": ([LOST, turn(state="finished", since=NOW)], {}, None),
    "an abandoned lease": ([], ABANDONED | ending("open"), "lost"),
    "an abandoned lease, and a reply": ([], ABANDONED | ending("reply"), None),
    "an abandoned lease, over a day old": ([], {"abandoned": {"s": NOW - DAY - 1}}, None),
    "an abandoned lease of a long turn": (
        [],
        {"abandoned": {"s": NOW - DAY - 1}, "last_active_at": NOW - 9},
        "lost",
    ),
    "a long retry": ([working(3)], retry(61), "rate-limited"),
    "a short retry": ([working(3)], retry(60), None),
    "a retry that is due": ([working(400)], retry(300, age=315), "rate-limited"),
    "a retry that is past": ([working(400)], retry(300, age=316), None),
    "a retry, and progress": ([working(0.5)], retry(300), None),
    "a retry of an earlier turn": ([turn()], retry(300, age=60), None),
    "a retry, interrupted": ([turn(state="interrupted")], retry(300), None),
    "a retry, under a lease": ([], LEASED | retry(300), "rate-limited"),
    "a retry, and no lease": ([], UNWATCHED | retry(300) | {"leases": []}, None),
    "a retry in an unwatched 0.19": ([], UNWATCHED | retry(300), "rate-limited"),
    "a retry, and a later message": ([], UNWATCHED | retry(300) | ending("open", age=0), None),
    "a retry, and its process is gone": ([], retry(300), None),
    "a retry as long as a step": ([working(601)], retry(600, age=601), "rate-limited"),
    "within its step": ([working(600)], {}, None),
    "past its step": ([working(601)], {}, "silent"),
    "a slow but honest tool": ([working(1800, step=1860)], {}, None),
    "suspended": ([working(900, awake_for=9)], {}, None),
    "quiet while it waits": ([working(900), turn(state="question")], {}, None),
    "quiet while a subagent works": ([working(900), working(900, step=999, delegated=True)], {}, None),
    "a quiet lease": ([], LEASED | {"last_active_at": NOW - 601}, "silent"),
    "a lively lease": ([], LEASED | {"last_active_at": NOW - 600}, None),
    "a quiet lease, and a subagent": (
        [],
        LEASED | {"last_active_at": NOW - 900, "subagents": {"s": [Holder(8, None)]}},
        None,
    ),
    "admitted as failed": ([turn(state="failed")], admitted(DAY - 1, failed=3), "failed"),
    "admitted as failed, by a login": ([], admitted(failed=3) | ending("login"), "login"),
    "admitted as failed long ago": ([], admitted(DAY, failed=3), None),
    "admitted as failed, and the next has started": ([], admitted(failed=3, started=True), None),
    "admitted as failed, and the companion sees the next": ([turn()], admitted(failed=3), None),
    "admitted as lost long ago": ([], admitted(9 * DAY, lost=2, failed=3), "lost"),
    "admitted as lost, and reset": ([], admitted(lost=2) | {"ended_at": NOW}, None),
    "admitted, and only the companion says failed": ([turn(state="failed")], admitted(), None),
}


@table(("turns", "facts", "cause"), HALTS)
def test_whether_a_turn_has_halted(turns, facts, cause):
    halt = halts.of_session(env(), evidence(*turns, **facts))
    assert (halt and halt.cause) == cause


@pytest.mark.parametrize(
    ("asleep", "seconds_awake", "cause"),
    [(300, 9, None), (299, 0, "silent"), (9000, 600, None), (9000, 601, "silent")],
)
def test_a_quiet_lease_counts_only_the_time_that_was_surely_awake(asleep, seconds_awake, cause):
    row = evidence(**LEASED, last_active_at=NOW - 900, seconds_awake=seconds_awake)
    halt = halts.of_session(env(asleep=asleep), row)
    assert (halt and halt.cause) == cause


@pytest.mark.parametrize(("installed_ago", "is_lost"), [(0, False), (3000, True)])
def test_what_is_from_before_the_install_is_history(installed_ago, is_lost):
    row = evidence(abandoned={"s": NOW - HOUR})
    assert bool(halts.of_session(env(installed_at=NOW - installed_ago), row)) is is_lost


# Then the session's activity, its turn's state, cause and retry, and the overall state.
SHOWN_AS = {
    "lost": ([LOST], {}, ("closed", "failed", "lost", None, "trouble")),
    "lost, unwatched": ([], ABANDONED, ("unknown", "failed", "lost", None, "trouble")),
    "lost, and resumed": ([LOST], SHOWN, ("idle", None, None, None, "ready")),
    "failed": ([turn(state="failed")], {}, ("idle", "failed", None, None, "trouble")),
    "failed, as only the companion says": (
        [turn(state="failed")],
        admitted(),
        ("idle", None, None, None, "ready"),
    ),
    "the limit": ([AT_LIMIT], {}, ("idle", "failed", "limit", None, "trouble")),
    "the limit, and a subagent": (
        [AT_LIMIT, turn(delegated=True)],
        {},
        ("working", "working", None, None, "working"),
    ),
    "rate-limited": ([working(3)], retry(300), ("working", "working", "rate-limited", ago(-298), "trouble")),
    "rate-limited, unwatched": (
        [],
        UNWATCHED | retry(300),
        ("working", "working", "rate-limited", ago(-298), "trouble"),
    ),
    "silent": ([working(601)], {}, ("working", "working", "silent", None, "trouble")),
}


@table(("turns", "facts", "expected"), SHOWN_AS)
def test_how_a_halt_is_shown(turns, facts, expected):
    row = evidence(*turns, **facts)
    session = sessions.describe(env(), row)
    state = attention.overall_state(True, [session], list(session_items.of_session(env(), row, session)))
    last = (session.turn.state, session.turn.cause, session.turn.retry_at) if session.turn else (None,) * 3
    assert (session.activity, *last, state) == expected


def test_a_failure_stays_one_item_through_a_turn_that_hermes_starts():
    failed = turn(state="failed", since=EARLIER.at, started_at=EARLIER.started_at, reason=EARLIER.reason)
    rows = [evidence(failed), evidence(turn(failed_before=EARLIER))]
    first, second = ([*session_items.of_session(env(), row, sessions.describe(env(), row))] for row in rows)
    assert first == second != []


def test_a_halt_keeps_the_reason_that_the_companion_has_given():
    assert sessions.describe(env(), evidence(turn(state="failed", reason="billing"))).turn.reason == "billing"


@pytest.mark.parametrize(("quiet_for", "activity"), [(599, "working"), (600, "idle")])
def test_a_goal_goes_on_for_as_long_as_its_session_is_active(quiet_for, activity):
    row = evidence(FINISHED, goals={"s": [goal(at=NOW - HOUR)]}, last_active_at=NOW - quiet_for)
    assert sessions.describe(env(), row).activity == activity


def paused(**fields):
    return {"goals": {"s": [goal(status="paused", **{"pause": "out of turns"} | fields)]}}


GOALS = {
    "out of turns": ([FINISHED], paused(), ["Goal paused"]),
    "for a reason that is not known": ([FINISHED], paused(pause=None), ["Goal paused"]),
    "a loop": ([FINISHED], paused(kind="loop"), ["Loop paused"]),
    "by the user": ([FINISHED], paused(pause="user"), []),
    "active": ([FINISHED], GOAL, []),
    "long ago, and still open": ([FINISHED], paused(at=NOW - 2 * DAY), ["Goal paused"]),
    "perhaps open": ([], paused(), ["Goal paused"]),
    "perhaps open, but long ago": ([], paused(at=NOW - 2 * DAY), []),
    "and then left": ([], paused() | {"ended_at": NOW}, []),
}


@table(("turns", "facts", "titles"), GOALS)
def test_a_paused_goal(turns, facts, titles):
    row = evidence(*turns, **facts)
    assert [
        item.title for item in session_items.of_session(env(), row, sessions.describe(env(), row))
    ] == titles


def logged(age=None, tries_another=False, changed_ago=99 * DAY):
    refusals = [] if age is None else [Refusal(NOW - age, tries_another)]
    return {"errors": ErrorLog({}, refusals, NOW - changed_ago)}


def told(age=5, session="s", tries_another=False):
    return [RefusedLogin(session, "default", "p7.json", NOW - age, tries_another)]


def replied(age):
    return {"replied_at": NOW - age}


STORED = {"refused_at": {"first": NOW - 30 * DAY}}
UNREAD = {"state_db": UNREAD_DATABASE}
# The companion's refusals and the other facts. Then the session of each item.
LOGINS = {
    "before any turn": ([], logged(9), [None]),
    "in a turn": (told(), {}, ["s"]),
    "in a turn, and in the log": (told(), logged(9), ["s"]),
    "in a session that is not listed": (told(session="t"), {}, [None]),
    "a model has answered since": ([], logged(9) | replied(2), []),
    "a model had answered before": ([], logged(9) | replied(10), [None]),
    "noted by Hermes in its files": ([], logged(9, changed_ago=5), [None]),
    "logged in again": ([], logged(9, changed_ago=3), []),
    "logged in again after a turn": (told(9), logged(changed_ago=3), []),
    "another provider may yet answer": (told(60, tries_another=True), logged(60, tries_another=True), []),
    "no other provider has answered": ([], logged(61, tries_another=True), [None]),
    "long ago, in the log": ([], logged(30 * DAY), [None]),
    "long ago, in a turn": (told(30 * DAY), {}, ["s"]),
    "long ago, in a message": ([], STORED, ["s"]),
    "long ago, and answered": (told(30 * DAY), logged(30 * DAY) | STORED | replied(29 * DAY), []),
    "with no database to tell": ([], logged(9) | UNREAD, []),
    "in a turn, with no database to tell": (told(), UNREAD, ["s"]),
    "long ago, with no database to tell": (told(30 * DAY), UNREAD, []),
    "long ago, with no log to tell": (told(30 * DAY), {"errors": None}, []),
}


@table(("reported", "facts", "expected"), LOGINS)
def test_a_profile_has_one_item_for_its_login(reported, facts, expected):
    row = evidence(**facts)
    listed = [(row, sessions.describe(env(), row))] * 2
    found = session_items.of_login(env(), row.home, listed, reported)
    assert [item.session_id for item in found if not isinstance(item, Unjudged)] == expected


FALLBACK = {"config": Config(has_fallback=True)}
# The companion's turns and the other facts. Then whether the login is an item.
FALLBACKS = {
    "about to be tried": ([], logged(1) | FALLBACK, False),
    "slow to answer": ([turn(started_at=NOW - 89)], logged(90) | FALLBACK, False),
    "taken in mid-turn": ([turn(started_at=NOW - 99)], logged(90) | FALLBACK, False),
    "interrupted": ([turn(state="interrupted", started_at=NOW - 89)], logged(90) | FALLBACK, False),
    "dead too": ([FINISHED._replace(started_at=NOW - 99)], logged(90) | FALLBACK, True),
}


@table(("turns", "facts", "is_item"), FALLBACKS)
def test_a_dead_login_with_a_fallback(turns, facts, is_item):
    row = evidence(*turns, **facts)
    listed = [(row, sessions.describe(env(), row))]
    (finding,) = session_items.of_login(env(), row.home, listed, [])
    assert (finding == Unjudged(sources.key("login", "default"))) is not is_item


def test_a_refused_login_is_no_item_of_its_session():
    row = evidence(REFUSED)
    assert list(session_items.of_session(env(), row, sessions.describe(env(), row))) == []
