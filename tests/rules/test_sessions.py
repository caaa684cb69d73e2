import pytest

from hermes_harness.base.vocabulary import Holder
from hermes_harness.probes.registry import Opening
from hermes_harness.probes.state_db.activity import ClosingRow
from hermes_harness.probes.state_db.listing import Conversation
from hermes_harness.rules import sessions
from tests.support.records import NOW, env, home, stored, turn

pytestmark = pytest.mark.quick

HELD = {"first": Holder(8, "tui")}
OPEN = {"first": Opening(Holder(8, "tui"), since=NOW - 60)}


def joined(turns, ended_at=None, last_message_at=None, openings=None, **state_db):
    conversation = Conversation(["s", "first"], tokens=0, ended_at=ended_at, last_message_at=last_message_at)
    found = home(state_db=stored(conversations=[conversation], **state_db), openings=openings or {})
    return [sessions.describe(env(), each) for each in sessions.join(env(), {"default": found}, turns)]


@pytest.mark.parametrize(
    ("turns", "evidence", "expected"),
    [
        ([], {}, ("unknown", None)),
        ([], {"ended_at": NOW}, ("closed", None)),
        ([], {"openings": OPEN}, ("idle", 8)),
        ([], {"openings": OPEN, "ended_at": NOW}, ("closed", None)),
        ([], {"openings": OPEN, "ended_at": NOW - 90}, ("idle", 8)),
        ([], {"working": HELD}, ("working", 8)),
        ([turn()], {"ended_at": NOW}, ("working", 7)),
        ([turn(state="question", session_id="first")], {"working": HELD}, ("waiting", 7)),
        ([turn(state="approval"), turn(since=NOW)], {}, ("waiting", 7)),
        ([turn(state="finished")], {}, ("idle", 7)),
        ([turn(state="finished")], {"ended_at": NOW}, ("closed", None)),
        ([turn(state="failed", closed_at=NOW)], {}, ("closed", None)),
    ],
)
def test_activity_and_holder(turns, evidence, expected):
    (row,) = joined(turns, **evidence)
    assert (row.activity, row.pid) == expected


ERRED = {"erred_at": NOW - 4}
GONE = {"leases": []}


@pytest.mark.parametrize(
    ("reported", "evidence", "state"),
    [
        ({}, {"leases": None}, "working"),
        (ERRED | {"fails_until": NOW + 9}, {"leases": ["pid=7:turn=t:platform=cli"]}, "working"),
        ({}, GONE, "interrupted"),
        (ERRED, GONE, "interrupted"),
        (ERRED | {"fails_until": NOW - 2}, GONE, "failed"),
        (ERRED | {"fails_until": NOW - 2}, GONE | {"last_message_at": NOW}, "interrupted"),
        (
            ERRED | {"fails_until": NOW + 9},
            GONE | {"closing_rows": {"s": ClosingRow(NOW, failed=False)}},
            "interrupted",
        ),
        ({}, GONE | {"closing_rows": {"s": ClosingRow(NOW, failed=True)}}, "failed"),
        ({}, GONE | {"closing_rows": {"s": ClosingRow(NOW - 60, failed=True)}}, "interrupted"),
        (ERRED | {"fails_until": NOW + 9, "closed_at": NOW - 3}, {"leases": None}, "failed"),
        (ERRED | {"fails_until": NOW + 9, "closed_at": NOW + 5}, GONE, "interrupted"),
        ({"delegated": True}, GONE, None),
    ],
)
def test_a_turn_that_may_have_ended_without_a_hook(reported, evidence, state):
    (row,) = joined([turn(lease="t", **reported)], **evidence)
    assert (row.turn and row.turn.state) == state


@pytest.mark.parametrize(
    ("state", "listed"), [("approval", True), ("working", True), ("failed", True), ("finished", False)]
)
def test_a_session_that_is_not_stored_yet(state, listed):
    assert ("new" in [row.id for row in joined([turn(session_id="new", state=state)])]) == listed
