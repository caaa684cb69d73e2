import pytest

from hermes_harness.base.vocabulary import Holder
from hermes_harness.probes.home import UNREAD_DATABASE
from hermes_harness.probes.state_db.last_message import LastMessage
from hermes_harness.rules import turns
from tests.support.records import (
    DAY,
    NOW,
    ago,
    conversation,
    env,
    evidence,
    fields_of,
    table,
    turn,
)

pytestmark = pytest.mark.quick


def most_pressing(*reported, **facts):
    row = evidence(*reported, **facts)
    return turns.most_pressing(row.turns, row.stored, row.home.state_db)


def test_waits_come_first_then_working_turns_the_oldest_first_then_ended_turns_the_latest_first():
    ages = [("question", 2), ("approval", 1), ("working", 4), ("working", 3), ("finished", 5), ("failed", 6)]
    ranked = [turn(state=state, since=NOW - age) for state, age in ages]
    assert [most_pressing(*reversed(ranked[place:])) for place in range(len(ranked))] == ranked


@pytest.mark.parametrize(("state", "shown"), [("working", True), ("failed", False)])
def test_a_subagent_is_shown_only_while_it_is_busy(state, shown):
    assert bool(most_pressing(turn(state=state, delegated=True))) is shown


def erred(fails_for, **fields):
    """Return a turn with a lease and an error 4 s ago. To leave within so many seconds of that is to fail."""
    return turn(lease="t", erred_at=NOW - 4, fails_until=NOW - 4 + fails_for, **fields)


def closed_by_hermes(age, failed):
    return GONE | {"last_messages": {"s": LastMessage(NOW - age, "failed" if failed else "interrupted")}}


LEASED = turn(lease="t")
GONE = {"leases": ["pid=7:turn=other:platform=cli"]}
STILL_WORKING = ("working", 5)

# The turn, which started 6 s ago, and the other facts. Then its state, and the age of that state.
ENDS = {
    "a Hermes with no leases": (LEASED, {"leases": None}, STILL_WORKING),
    "no database": (LEASED, {"state_db": UNREAD_DATABASE}, STILL_WORKING),
    "a session that is not stored": (LEASED, GONE | {"tokens": None}, STILL_WORKING),
    "a turn that the companion watches": (turn(), GONE, STILL_WORKING),
    "a turn that a hook has ended": (turn(lease="t", state="finished"), GONE, ("finished", 5)),
    "the lease is held": (
        erred(60),
        {"leases": [*GONE["leases"], "pid=7:turn=t:platform=cli"]},
        STILL_WORKING,
    ),
    "the lease is gone": (LEASED, GONE, ("interrupted", 6)),
    "gone, with retries to spare": (turn(lease="t", erred_at=NOW - 4), GONE, ("interrupted", 4)),
    "gone, after its last try": (erred(2), GONE, ("failed", 4)),
    "gone, with a later message": (erred(2), GONE | {"last_message_at": NOW}, ("interrupted", 0)),
    "stored as interrupted": (erred(60), closed_by_hermes(1, failed=False), ("interrupted", 1)),
    "stored as failed": (LEASED, closed_by_hermes(1, failed=True), ("failed", 1)),
    "an earlier turn is stored as failed": (LEASED, closed_by_hermes(60, failed=True), ("interrupted", 6)),
    "exited on the failure": (erred(60, closed_at=NOW + 1), {"state_db": UNREAD_DATABASE}, ("failed", 4)),
    "left after seeing the failure": (erred(60, closed_at=NOW + 2), GONE, ("interrupted", 4)),
    "left after it finished": (turn(state="finished", closed_at=NOW + 2), {}, ("finished", 5)),
}


@table(("reported", "facts", "expected"), ENDS)
def test_a_turn_that_may_have_ended_without_a_hook(reported, facts, expected):
    settled = most_pressing(reported, **facts)
    assert (settled.state, NOW - settled.since) == expected


def test_a_turn_keeps_its_closing_time_when_the_database_ends_its_session_later():
    assert most_pressing(turn(state="finished", closed_at=NOW - 2), ended_at=NOW).closed_at == NOW - 2


@pytest.mark.parametrize(
    ("reported", "expected"),
    [
        (turn(), "7-1799999994000"),
        (turn(state="failed", since=NOW), "7-1799999994000"),
        (turn(state="approval", request=3), "7-1799999995000-3"),
    ],
)
def test_a_turns_id_goes_by_its_start_and_a_waits_by_its_own_time_and_number(reported, expected):
    assert turns.turn_id(reported) == expected


@pytest.mark.parametrize(
    ("state", "age", "closed_at", "is_news"),
    [
        ("approval", 2 * DAY, None, True),
        ("working", 0, NOW, False),
        ("finished", DAY - 1, None, True),
        ("finished", DAY, None, False),
        ("failed", 599, NOW, True),
        ("failed", 600, NOW, False),
    ],
)
def test_how_long_a_turn_is_shown(state, age, closed_at, is_news):
    reported = turn(state=state, since=NOW - age, closed_at=closed_at)
    assert turns.is_news(env(), reported) is is_news


WORDS = {"reason": "rate_limit", "tool": "terminal"}
SUMMARIES = {
    "working": (turn(**WORDS), {}, {"since": ago(5), "seconds": 1, "reason": None, "tool": "terminal"}),
    "waiting": (turn(state="approval", **WORDS), {}, WORDS),
    "failed": (turn(state="failed", **WORDS), {}, {"reason": "rate_limit", "tool": None}),
    "the clock was set back": (turn(started_at=NOW), {}, {"seconds": 0}),
    "resumed in a terminal": (turn(), {"source": "telegram"}, {"in_terminal": True}),
    "in a chat": (turn(holder=Holder(7, "telegram")), {"source": "cli"}, {"in_terminal": False}),
    "in the gateway, for a chat": (
        turn(),
        {"source": "telegram", "via_gateway": True},
        {"in_terminal": False},
    ),
}


@table(("reported", "facts", "expected"), SUMMARIES)
def test_the_summary_of_a_turn(reported, facts, expected):
    assert fields_of(turns.summary(reported, conversation(**facts)), expected) == expected
