import pytest

from hermes_harness.alerts.findings import session_items
from hermes_harness.probes.companion import Recorded
from hermes_harness.probes.home import UNREAD_DATABASE
from hermes_harness.rules import sessions, sources
from tests.support.records import NOW, admissions, ago, env, evidence, home, outcome, table, turn, waited

pytestmark = pytest.mark.quick

APPROVAL = turn(state="approval", reason="sudo", file="p7.json")
FAILED = turn(state="failed", reason="rate_limit", file="p7.json")
LOST = {"admissions": {"s": admissions(lost=2)}, "last_active_at": NOW - 9}

FILE = sources.key("companion", "p7.json")
COMPANION = {sources.COMPANION_FOLDER, FILE}
DATABASE = sources.key("sessions", "default")
CONFIG = sources.key("config", "default")


def items(*turns, **facts):
    row = evidence(*turns, **facts)
    return list(session_items.of_session(env(), row, sessions.describe(env(), row)))


def missed(kind="approval", **wait):
    return turn(
        state="finished", file="p7.json", waited=(waited(kind=kind, timed_out=True, reason="sudo", **wait),)
    )


TITLES = {
    "no turn": ([], []),
    "working": ([turn()], []),
    "two waits, the oldest first": (
        [APPROVAL, turn(state="question", since=NOW - 9)],
        ["Question for you", "Approval needed"],
    ),
    "a password": ([turn(state="question", cause="password")], ["Password needed"]),
    "a wait in a closed session": ([APPROVAL._replace(closed_at=NOW)], []),
    "failed, while a subagent works": ([FAILED, turn(delegated=True)], ["Turn failed"]),
    "failed, while a subagent waits": ([FAILED, APPROVAL], ["Approval needed", "Turn failed"]),
    "a missed approval": ([missed()], ["Approval missed"]),
    "a missed password": ([missed("password")], ["Password missed"]),
    "a missed question": ([missed("question")], ["Question missed"]),
}


@table(("turns", "titles"), TITLES)
def test_which_items_a_session_has(turns, titles):
    assert [item.title for item in items(*turns)] == titles


# The turns and the other facts. Then the item's cause, age, reason and deadline, and its sources.
ITEMS = {
    "a wait": ([APPROVAL], {"release": 19}, ("approval", ago(5), "sudo", ago(-55)), COMPANION),
    "a failure": ([FAILED], {}, ("failed", ago(5), "rate_limit", None), {*COMPANION, DATABASE}),
    "a lost turn": ([], LOST, ("lost", ago(9), None, None), {DATABASE}),
    "a lost turn that the companion saw fail": ([FAILED], LOST, ("lost", ago(9), None, None), {DATABASE}),
    "a missed wait": ([missed()], {}, ("missed", ago(40), "sudo", None), {*COMPANION, DATABASE, CONFIG}),
}


@table(("turns", "facts", "expected", "its_sources"), ITEMS)
def test_what_an_item_says(turns, facts, expected, its_sources):
    (item,) = items(*turns, title="Plan", **facts)
    assert (item.cause, item.since, item.reason, item.deadline) == expected
    assert (item.session_id, item.detail, set(item.sources)) == ("s", "Plan", its_sources)


@pytest.mark.parametrize("reported", [APPROVAL, FAILED, missed()])
def test_an_item_keeps_its_id_when_the_database_gives_its_session_another_name(reported):
    (unread,), (read,) = (
        items(reported, state_db=UNREAD_DATABASE),
        items(reported, ids=["next", "s"], name="work"),
    )
    assert (read.id, read.profile, read.session_id) == (unread.id, "work", "next")


def test_each_wait_failure_and_missed_wait_is_an_alert_of_its_own():
    turns = [
        APPROVAL,
        APPROVAL._replace(request=2),
        FAILED,
        FAILED._replace(started_at=NOW),
        missed(),
        missed(until=NOW),
    ]
    assert len({item.id for each in turns for item in items(each)}) == len(turns)


@pytest.mark.parametrize(
    ("folder_is_read", "unread_files", "unjudged"),
    [
        (True, [], set()),
        (False, [], {sources.COMPANION_FOLDER}),
        (True, ["p7.json"], {sources.COMPANION_FILES, FILE}),
    ],
)
def test_the_companions_unread_files_are_unjudged(folder_is_read, unread_files, unjudged):
    assert outcome(session_items.of_companion(Recorded([], folder_is_read, unread_files))) == ([], unjudged)


@pytest.mark.parametrize(
    ("found", "unjudged"),
    [
        (home(config_is_read=True), set()),
        (home(config_is_read=True, state_db=UNREAD_DATABASE), {DATABASE}),
        (home(config_is_read=False), {CONFIG, sources.SETUP}),
    ],
)
def test_a_homes_unread_database_and_config_are_unjudged(found, unjudged):
    assert outcome(session_items.of_home(found)) == ([], unjudged)
