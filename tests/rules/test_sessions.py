import time

import pytest

from hermes_harness.base.vocabulary import Holder
from hermes_harness.probes.companion import Context
from hermes_harness.probes.config import Config
from hermes_harness.probes.gateway import Live, Traces
from hermes_harness.probes.registry import Opening
from hermes_harness.rules import sessions
from tests.support.records import (
    DAY,
    NOW,
    admissions,
    ago,
    conversation,
    env,
    evidence,
    fields_of,
    home,
    session,
    stored,
    table,
    turn,
    waited,
)

pytestmark = pytest.mark.quick

HELD = {"working": {"first": Holder(9, "desktop")}}
OPEN = {"openings": {"first": Opening(Holder(8, "tui"), since=NOW - 60)}}
VIA_GATEWAY = {"via_gateway": True, "source": "tui"}
GATEWAY_UP = {"gateway": Traces(live=Live(5, 5, NOW - 900))}
STARTED = {"admissions": {"first": admissions(started=True)}}
FINISHED = turn(state="finished")


def described(*turns, **facts):
    return sessions.describe(env(), evidence(*turns, **facts))


# The companion's turns and the other facts. Then the activity, and the holder's pid and surface.
ACTIVITIES = {
    "nothing": ([], {}, ("unknown", None, None)),
    "ended": ([], {"ended_at": NOW}, ("closed", None, None)),
    "open": ([], OPEN, ("idle", 8, "tui")),
    "ended since it was opened": ([], OPEN | {"ended_at": NOW}, ("closed", None, None)),
    "opened since it ended": ([], OPEN | {"ended_at": NOW - 90}, ("idle", 8, "tui")),
    "a lease": ([], HELD, ("working", 9, "desktop")),
    "a turn, after it ended": ([turn()], {"ended_at": NOW}, ("working", 7, "cli")),
    "a turn, with no database": ([turn()], {"state_db": None}, ("working", 7, "cli")),
    "a turn, and a lease": ([turn()], HELD, ("working", 7, "cli")),
    "a turn, and open elsewhere": ([turn()], OPEN, ("working", 8, "tui")),
    "a wait, and open elsewhere": ([turn(state="question")], HELD | OPEN, ("waiting", 7, "cli")),
    "a wait, and a later turn": ([turn(state="approval"), turn(since=NOW)], {}, ("waiting", 7, "cli")),
    "finished": ([FINISHED], {}, ("idle", 7, "cli")),
    "finished, then ended": ([FINISHED], {"ended_at": NOW}, ("closed", None, None)),
    "finished, after it ended": ([FINISHED], {"ended_at": NOW - 90}, ("idle", 7, "cli")),
    "failed, then closed": ([turn(state="failed", closed_at=NOW)], {}, ("closed", None, None)),
    "in the gateway, with a client": ([turn()], VIA_GATEWAY | OPEN, ("working", 8, "tui")),
    "in the gateway, with no client": ([turn()], VIA_GATEWAY, ("working", None, "tui")),
    "finished in the gateway, with no client": ([FINISHED], VIA_GATEWAY, ("closed", None, None)),
    "started by the gateway": ([], STARTED | GATEWAY_UP, ("working", None, None)),
    "started by a gateway that is gone": ([], STARTED, ("unknown", None, None)),
    "only queued": ([], GATEWAY_UP | {"admissions": {"s": admissions(queued=1)}}, ("unknown", None, None)),
}


@table(("turns", "facts", "expected"), ACTIVITIES)
def test_activity_and_holder(turns, facts, expected):
    row = described(*turns, **facts)
    assert (row.activity, row.pid, row.surface) == expected


def measured(tokens, limit=None, age=6):
    return turn(context=Context(tokens, limit), started_at=NOW - age)


LIMITS = {"config": Config(model="big", context_length=4000), "context_lengths": {"big": 1, "small": 2000}}
TEXTS = {"title": "Plan", "source": "cli", "model": "big", "cwd": "/srv"}

FIELDS = {
    "its newest id, and its texts": ([], TEXTS, TEXTS | {"id": "s"}),
    "no texts": ([], {}, {"source": None, "model": None, "cwd": None}),
    "queued prompts": ([], {"admissions": {"s": admissions(queued=2)}}, {"queued": 2}),
    "not in the gateway": ([], {}, {"detached": False}),
    "in the gateway, closed": ([], VIA_GATEWAY, {"detached": True}),
    "in the gateway, with no client": ([turn()], VIA_GATEWAY, {"detached": True}),
    "in the gateway, with a client": ([turn()], VIA_GATEWAY | OPEN, {"detached": False}),
    "no context": ([turn()], LIMITS, {"context": None}),
    "the latest measured context": (
        [measured(20, 500), measured(10, age=60), turn(started_at=NOW)],
        LIMITS | {"model": "big", "context_tokens": 30},
        {"context": (20, 500)},
    ),
    "the configured model's limit": ([measured(20)], LIMITS | {"model": "big"}, {"context": (20, 4000)}),
    "another model's limit": ([], LIMITS | {"model": "small", "context_tokens": 30}, {"context": (30, 2000)}),
    "yolo, as stored": ([turn(yolo=False)], {"yolo": True}, {"yolo": True}),
    "yolo, as configured": ([], {"config": Config(approvals_off=True)}, {"yolo": True}),
    "yolo in one of two processes": ([turn(yolo=False), turn(yolo=True)], {}, {"yolo": True}),
    "no yolo": ([turn(yolo=False)], {}, {"yolo": False}),
    "yolo only in a closed process": ([turn(), turn(yolo=True, closed_at=NOW)], {}, {"yolo": None}),
    "a wait that ran out": (
        [turn(waited=(waited(timed_out=True, reason="sudo"),))],
        {},
        {"missed": ("approval", ago(40), "sudo")},
    ),
}


@table(("turns", "facts", "expected"), FIELDS)
def test_the_fields_of_a_session(turns, facts, expected):
    assert fields_of(described(*turns, **facts), expected) == expected


@pytest.mark.parametrize(
    ("facts", "title"),
    [
        ({}, "Session"),
        ({"source": "cli", "cwd": "/srv/website/"}, "CLI in website"),
        ({"source": "telegram", "cwd": "/home/user"}, "Telegram in ~"),
        ({"source": "tui", "started_at": time.mktime((2026, 12, 5, 9, 14, 0, 0, 0, -1))}, "TUI, Dec 5 09:14"),
    ],
)
def test_a_session_with_no_title_is_named_by_its_source_folder_and_start(facts, title):
    assert described(**facts).title == title


DEADLINES = {
    "an approval": (turn(state="approval"), {}, ago(5 - 60)),
    "a password": (turn(state="question", cause="password"), {}, ago(5 - 45)),
    "a question": (turn(state="question"), {"source": "tui"}, ago(5 - 120)),
    "a question through the gateway": (turn(state="question"), VIA_GATEWAY, ago(5 - 300)),
    "waiting past its time": (turn(state="approval", since=NOW - 60), {}, None),
    "no limit": (turn(state="approval"), {"config": Config(approval_timeout=0)}, None),
    "no wait": (turn(), {}, None),
}


@table(("reported", "facts", "deadline"), DEADLINES)
def test_a_waits_deadline(reported, facts, deadline):
    assert described(reported, release=19, **facts).turn.deadline == deadline


@pytest.mark.parametrize(
    ("state", "is_noted", "unseen"),
    [("finished", True, True), ("finished", False, False), ("failed", True, False)],
)
def test_only_a_finished_turn_is_marked_unseen(state, is_noted, unseen):
    row = evidence(turn(state=state))
    noted = [sessions.describe(env(), row).turn.id] if is_noted else []
    assert sessions.describe(env(), row, noted).turn.unseen is unseen


@pytest.mark.parametrize(
    ("activity", "detached", "held"),
    [("idle", False, True), ("working", True, False), ("unknown", False, False)],
)
def test_a_session_is_held_if_it_is_open_and_not_detached(activity, detached, held):
    assert session(activity=activity, detached=detached).is_held() is held


def joined(*turns):
    """Return the rows for three profiles: one with the session `s`, one with `s` and `w`, and one unread."""
    of_work = [conversation(ids=["s"]), conversation(ids=["w"], last_active_at=NOW)]
    homes = [
        home(state_db=stored(conversations=[conversation(last_active_at=NOW - 60)], unlisted={"archived"})),
        home(name="work", state_db=stored(conversations=of_work)),
        home(name="unread"),
    ]
    return sessions.join(env(), {each.name: each for each in homes}, list(turns))


# The companion's turns. Then the profile and the id of the row that takes them all, if any does.
JOINS = {
    "an earlier link of a chain": ([turn(session_id="first")], ("default", "s")),
    "an id that two profiles have": ([turn(profile="work")], ("work", "s")),
    "recorded by a multiplexer": ([turn(session_id="w")], ("work", "w")),
    "not stored, and working": ([turn(session_id="new", profile="unread")], ("unread", "new")),
    "not stored, in an unknown profile": ([turn(session_id="new", profile="gone")], ("default", "new")),
    "not stored, and failed": ([turn(session_id="new", state="failed")], ("default", "new")),
    "not stored, and failed long ago": ([turn(session_id="new", state="failed", since=NOW - DAY)], None),
    "not stored, and finished": ([turn(session_id="new", state="finished")], None),
    "not stored, and finished after a wait": (
        [turn(session_id="new", state="finished", waited=(waited(),))],
        ("default", "new"),
    ),
    "archived, and working": ([turn(session_id="archived")], None),
    "archived, and waiting": (
        [turn(session_id="archived"), turn(session_id="archived", state="approval")],
        ("default", "archived"),
    ),
}


@table(("turns", "expected"), JOINS)
def test_which_row_takes_a_turn(turns, expected):
    takers = [((row.home.name, row.stored.ids[0]), len(row.turns)) for row in joined(*turns) if row.turns]
    assert takers == ([(expected, len(turns))] if expected else [])


@pytest.mark.parametrize(("surface", "source"), [("cli", "cli"), (None, "")])
def test_a_session_that_is_not_stored_takes_its_source_and_its_place_from_its_turn(surface, source):
    rows = joined(turn(session_id="new", holder=Holder(7, surface)))
    assert [row.stored.ids for row in rows] == [["w"], ["new"], ["s", "first"], ["s"]]
    assert rows[1].stored.source == source
