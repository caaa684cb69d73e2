import time

import pytest

from hermes_harness.base.vocabulary import Holder
from hermes_harness.probes.companion import Context
from hermes_harness.probes.config import Config
from hermes_harness.probes.gateway import Live, Traces
from hermes_harness.probes.home import UNREAD_DATABASE
from hermes_harness.probes.registry import Opening
from hermes_harness.rules import sessions
from hermes_harness.rules.coverage import Running
from hermes_harness.rules.evidence import join
from tests.support.records import (
    DAY,
    NOW,
    admissions,
    ago,
    around,
    conversation,
    env,
    evidence,
    fields_of,
    goal,
    home,
    reporter,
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
CLI_VIA_GATEWAY = {"via_gateway": True, "source": "cli"}
UNWATCHED = {"processes": [Running(8, watched=False, started_at=NOW - 900)]}
GATEWAY_UP = {"gateway": Traces(live=Live(5, 5, NOW - 900))}
STARTED = {"admissions": {"first": admissions(started=True)}}
FINISHED = turn(state="finished")


def with_goal(**fields):
    return {"goals": {"s": [goal(**fields)]}}


def leased(pid, after_the_end):
    return {"working": {"s": Holder(pid, "cli")}, "leased_at": {"s": FINISHED.since + after_the_end}}


def shown_in(session, **fields):
    return {"reporters": [reporter(pid=8, session_id=session, **fields)]}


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
    "a turn, with no database": ([turn()], {"state_db": UNREAD_DATABASE}, ("working", 7, "cli")),
    "a turn, and a lease": ([turn()], HELD, ("working", 7, "cli")),
    "a turn, and open elsewhere": ([turn()], OPEN, ("working", 8, "tui")),
    "a wait, and open elsewhere": ([turn(state="question")], HELD | OPEN, ("waiting", 7, "cli")),
    "a wait, and a later turn": ([turn(state="approval"), turn(since=NOW)], {}, ("waiting", 7, "cli")),
    "finished": ([FINISHED], {}, ("idle", 7, "cli")),
    "finished, with its lease still held": ([FINISHED], leased(7, -1), ("idle", 7, "cli")),
    "finished, and leased since": ([FINISHED], leased(7, 1), ("working", 7, "cli")),
    "finished, and leased elsewhere": ([FINISHED], leased(9, -1), ("working", 7, "cli")),
    "finished, then ended": ([FINISHED], {"ended_at": NOW}, ("closed", None, None)),
    "finished, after it ended": ([FINISHED], {"ended_at": NOW - 90}, ("idle", 7, "cli")),
    "failed, then closed": ([turn(state="failed", closed_at=NOW)], {}, ("closed", None, None)),
    "in the gateway, with a client": ([turn()], VIA_GATEWAY | OPEN, ("working", 8, "tui")),
    "in the gateway, with no client": ([turn()], VIA_GATEWAY, ("working", None, "tui")),
    "finished in the gateway, with no client": ([FINISHED], CLI_VIA_GATEWAY, ("closed", None, None)),
    "finished in the gateway, for a TUI": ([FINISHED], VIA_GATEWAY, ("unknown", None, None)),
    "shown in a terminal": ([], shown_in("first"), ("idle", 8, "cli")),
    "in the registry, but its terminal has left it": ([], OPEN | shown_in("other"), ("unknown", None, None)),
    "a subagent": ([FINISHED], {"subagents": {"s": [Holder(9, None)]}}, ("working", 7, "cli")),
    "between a goal's turns": ([FINISHED], with_goal(), ("working", 7, "cli")),
    "a goal, interrupted": ([turn(state="interrupted")], with_goal(), ("idle", 7, "cli")),
    "a goal, after a failure": ([turn(state="failed")], with_goal(), ("idle", 7, "cli")),
    "a parked goal": ([FINISHED], with_goal(parked=True), ("idle", 7, "cli")),
    "a paused goal": ([FINISHED], with_goal(status="paused"), ("idle", 7, "cli")),
    "a goal that has not gone on": ([FINISHED], with_goal(at=NOW - 600), ("idle", 7, "cli")),
    "a loop between its runs": ([FINISHED], with_goal(kind="loop"), ("idle", 7, "cli")),
    "a goal in an unwatched Hermes": ([], with_goal() | UNWATCHED, ("working", None, None)),
    "a goal that outlived its process": ([], with_goal(), ("unknown", None, None)),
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
    "in the gateway, closed": ([], CLI_VIA_GATEWAY, {"detached": True}),
    "in the gateway, with no client": ([turn()], CLI_VIA_GATEWAY, {"detached": True}),
    "in the gateway, for a TUI that is in no registry": ([turn()], VIA_GATEWAY, {"detached": False}),
    "not open": ([], {}, {"watched": None, "goal": None, "background": 0}),
    "open, and not watched": ([], OPEN | {"reporters": [reporter()]}, {"watched": False}),
    "watched before its first turn": ([], OPEN | {"reporters": [reporter(pid=8)]}, {"watched": True}),
    "watched, by its turn": ([turn()], {}, {"watched": True}),
    "watched in the gateway": (
        [],
        VIA_GATEWAY | OPEN | GATEWAY_UP | {"reporters": [reporter(pid=5)]},
        {"watched": True},
    ),
    "a goal": ([], with_goal(status="done"), {"goal": ("done", 7, 20)}),
    "a cleared goal": ([], with_goal(status="cleared"), {"goal": None}),
    "a loop": ([], with_goal(kind="loop"), {"goal": None}),
    "commands, by session and by chat": (
        [],
        {"routing_key": "chat", "commands": {"a": "first", "b": "chat", "c": "other"}},
        {"background": 2},
    ),
    "a chat's next session has a command": (
        [],
        {"routing_key": "chat", "ended_at": NOW, "commands": {"b": "chat"}},
        {"background": 0},
    ),
    "a command with no key": ([], {"commands": {"a": ""}}, {"background": 0}),
    "subagents that two sources know": (
        [turn(delegated=True), turn(delegated=True), turn(delegated=True, closed_at=NOW)],
        {"subagents": {"s": [Holder(7, None)]}},
        {"background": 2},
    ),
    "no database to count by": ([], {"state_db": UNREAD_DATABASE}, {"background": None}),
    "compressed since it was measured": (
        [measured(20, 500)._replace(state="finished")],
        {"last_active_at": NOW},
        {"context": None},
    ),
    "stored as it ended": (
        [measured(20, 500)._replace(state="finished")],
        {"last_active_at": NOW - 4.5},
        {"context": (20, 500)},
    ),
    "yolo turned off in its terminal": ([], shown_in("s", yolo=False) | {"yolo": True}, {"yolo": False}),
    "in the gateway, with a client": ([turn()], VIA_GATEWAY | OPEN, {"detached": False}),
    "in the gateway, which has gone": (
        [],
        VIA_GATEWAY | OPEN | {"reporters": [reporter(pid=5)]},
        {"watched": False},
    ),
    "in the gateway, with its CLI": ([turn()], CLI_VIA_GATEWAY | OPEN, {"detached": False}),
    "no cost": ([], {}, {"cost_usd": None, "cost_partial": False}),
    "a subagent that has finished": ([turn(delegated=True, state="finished")], {}, {"background": 0}),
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
        ({"source": "cli", "cwd": "/srv/website/"}, "CLI"),
        ({"source": "telegram"}, "Telegram"),
        ({"source": "tui", "started_at": time.mktime((2026, 12, 5, 9, 14, 0, 0, 0, -1))}, "TUI, Dec 5 09:14"),
    ],
)
def test_a_session_with_no_title_is_named_by_its_source_and_start(facts, title):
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
    ("fields", "held"),
    [
        ({}, True),
        ({"pid": None}, True),
        ({"activity": "working", "detached": True}, False),
        ({"activity": "unknown"}, False),
        ({"via_gateway": True}, True),
        ({"via_gateway": True, "pid": None}, False),
    ],
)
def test_a_session_is_held_if_a_process_other_than_the_gateway_has_it_open(fields, held):
    assert session(**fields).is_held() is held


def joined(*turns):
    """Return the rows for three profiles: one with the session `s`, one with `s` and `w`, and one unread."""
    of_work = [conversation(ids=["s"]), conversation(ids=["w"], last_active_at=NOW)]
    homes = [
        home(state_db=stored(conversations=[conversation(last_active_at=NOW - 60)], unlisted={"archived"})),
        home(name="work", state_db=stored(conversations=of_work)),
        home(name="unread"),
    ]
    return join(env(), {each.name: each for each in homes}, list(turns), around())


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


@pytest.mark.parametrize(
    ("shown", "state", "is_closed"),
    [
        ("w", "finished", True),
        ("w", "working", False),
        ("first", "finished", False),
        (None, "finished", False),
    ],
)
def test_a_turn_is_closed_once_its_terminal_shows_another_session(shown, state, is_closed):
    homes = {"default": home(state_db=stored(conversations=[conversation()]))}
    (row,) = join(env(), homes, [turn(state=state)], around(reporters=[reporter(session_id=shown)]))
    assert bool(row.turns[0].closed_at) is is_closed


def test_a_goals_finished_turn_is_shown_as_working():
    assert described(FINISHED, **with_goal()).turn.state == "working"
