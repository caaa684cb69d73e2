import pytest

from hermes_harness.base.vocabulary import Holder
from hermes_harness.probes.ledger.listing import Conversation
from hermes_harness.rules import sessions
from tests.support.records import NOW, env, home, stored, turn

pytestmark = pytest.mark.quick

HELD = {"first": Holder(8, "tui")}


def joined(turns, ended_at=None, leases=None, holders=None):
    conversation = Conversation(["s", "first"], title="Plan", ended_at=ended_at)
    found = home(ledger=stored(conversations=[conversation], leases=leases or {}), holders=holders or {})
    return sessions.join(env(), {"default": found}, turns)


@pytest.mark.parametrize(
    ("turns", "evidence", "expected"),
    [
        ([], {}, ("unknown", None)),
        ([], {"ended_at": NOW}, ("closed", None)),
        ([], {"holders": HELD}, ("idle", 8)),
        ([], {"leases": HELD}, ("working", 8)),
        ([turn()], {"ended_at": NOW}, ("working", 7)),
        ([turn(state="question", session_id="first")], {"leases": HELD}, ("waiting", 7)),
        ([turn(state="approval"), turn(since=NOW)], {}, ("waiting", 7)),
        ([turn(state="finished")], {}, ("idle", 7)),
        ([turn(state="finished")], {"ended_at": NOW}, ("closed", None)),
        ([turn(state="failed", is_open=False)], {}, ("closed", None)),
    ],
)
def test_activity_and_holder(turns, evidence, expected):
    (row,) = joined(turns, **evidence)
    assert (row.activity, row.pid) == expected


@pytest.mark.parametrize(
    ("state", "listed"), [("approval", True), ("working", True), ("failed", True), ("finished", False)]
)
def test_a_session_that_is_not_stored_yet(state, listed):
    assert ("new" in [row.id for row in joined([turn(session_id="new", state=state)])]) == listed
