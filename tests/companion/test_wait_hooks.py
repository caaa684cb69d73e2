import pytest

from hermes_harness.companion import lifecycle, waits
from tests.support.hooks import (
    EXIT,
    SETTLE,
    approval,
    end,
    finalize,
    human_input,
    play,
    prompt,
    resolved,
    response,
    states,
    subagent,
    tool,
    tool_done,
)
from tests.support.records import NOW, table

pytestmark = pytest.mark.quick

QUESTION = tool(tool_name="clarify")
ANSWER = tool_done(tool_name="clarify")
PASSWORD = human_input(kind="sudo")


def open_waits(*steps):
    """Return the entries of the waits after a prompt in `s` and the steps."""
    return [entry for entry in play(prompt(), *steps).snapshot() if "request" in entry]


ONE = ["s approval"]
BEGINNINGS = {
    "an approval": ([approval()], ONE),
    "a question": ([QUESTION], ["s question"]),
    "another tool": ([tool()], []),
    "a verdict by a model": ([approval(surface="smart")], []),
    "an approval that shares a prompt": ([approval(coalesced=True)], []),
    "a question, by the human-input hook": ([human_input(kind="clarify")], []),
}
ENDS = {
    "a response": ([approval(), response()], []),
    "a response to another call": ([approval(), response(tool_call_id="d")], ONE),
    "a response in another turn": ([approval(), response("t")], ONE),
    "a response by a model": ([approval(), response(surface="smart")], ONE),
    "one response to two alike": ([approval(), approval(), response()], ONE),
    "a response that names only the session": ([approval(), response(turn_id=None)], []),
    "its tool is done": ([approval(), tool_done()], []),
    "an answer": ([approval(), QUESTION, ANSWER], ONE),
    "resolved": ([PASSWORD, resolved()], []),
    "another is resolved": ([PASSWORD, resolved(request_id="other")], ["s question"]),
    "the turn ends": ([approval(), approval("t"), end(turn_id=None)], ["t approval"]),
    "a turn that was never seen ends": ([approval(), approval("t"), end("t")], ONE),
    "the turn has not returned": ([[prompt(), approval(), SETTLE]], ONE),
    "the turn has returned": ([[prompt(), approval()], SETTLE], []),
    "the turn had ended before": ([end(), approval(), SETTLE], ONE),
    "the next prompt": ([approval(), approval("t"), prompt(turn_id="s:2")], ["t approval"]),
    "the next prompt, while a subagent waits": ([*subagent(), approval("child"), prompt(turn_id="s:2")], ONE),
    "the session closes": ([approval(), approval("t"), finalize()], ["t approval"]),
    "the process exits": ([approval(), EXIT], []),
}
PAIRS = {
    "both hooks": ([approval(), 4, human_input()], ONE),
    "both hooks, and only resolved": ([human_input(), approval(), resolved()], ONE),
    "both hooks, and a response": ([approval(), human_input(), response()], []),
    "both hooks, far apart": ([approval(), 5, human_input()], ONE * 2),
    "both hooks, then the tool's again": ([human_input(), approval(), approval()], ONE * 2),
    "both hooks, then the other again": ([human_input(), approval(), human_input()], ONE * 2),
    "both hooks, in two sessions": ([approval(), human_input("t")], [*ONE, "t approval"]),
    "both hooks, with one session key": ([human_input("t", session_key="k"), approval(session_key="k")], ONE),
    "an approval and a password": ([approval(), PASSWORD], [*ONE, "s question"]),
}
SESSIONS = {
    "only a turn id": ([approval(None, turn_id="t:1")], ["t approval"]),
    "only a session id": ([approval("t", turn_id=None)], ["t approval"]),
    "only a session key": ([prompt("t"), approval(None, session_key="s")], ONE),
    "no names, after a prompt": ([approval(None)], ONE),
    "no names, after a tool call": ([prompt("t"), tool(), tool(None), approval(None)], ONE),
    "a subagent whose turn is over": ([*subagent(), end("child"), approval("child")], ONE),
}


@table(("steps", "expected"), BEGINNINGS | ENDS | PAIRS | SESSIONS)
def test_which_waits_are_open(steps, expected):
    assert [f"{entry['session']} {entry['state']}" for entry in open_waits(*steps)] == expected


@pytest.mark.parametrize(("key", "session"), [("t", "t"), ("agent:main:dm:42", "unknown"), (None, "unknown")])
def test_with_no_turn_a_session_key_names_the_session_unless_it_is_a_gateways(key, session):
    assert states(play(approval(None, session_key=key))) == [f"{session} approval"]


ENTRIES = {
    "in a turn": (
        [9, approval(platform="tui")],
        {"platform": "cli", "startedAt": NOW, "since": NOW + 9, "cause": None},
    ),
    "in no known turn": ([9, approval("t", platform="tui")], {"platform": "tui", "startedAt": NOW + 9}),
    "the second": ([approval(), response(), PASSWORD], {"request": 2, "cause": "password"}),
    "a rule of Hermes": ([approval(pattern_key="sudo")], {"reason": "sudo"}),
    "a rule with a colon": ([approval(pattern_key="fork bomb: shell")], {"reason": "fork bomb: shell"}),
    "a rule of the scanner": ([approval(pattern_key="tirith:homograph")], {"reason": "tirith:homograph"}),
    "a plugin's rule": ([approval(pattern_key="plugin_rule:terminal:SECRET")], {"reason": "plugin_rule"}),
}


@table(("steps", "expected"), ENTRIES)
def test_what_is_recorded_of_a_wait(steps, expected):
    (entry,) = open_waits(*steps)
    assert {name: entry[name] for name in expected} == expected


def lasting(seconds, choice):
    return approval(), seconds, response(choice=choice)


# The steps after a prompt. Then, for each kind, the kept wait's seconds and whether it timed out.
OUTCOMES = {
    "granted": (lasting(60, "once"), {}),
    "denied": (lasting(0.5, "deny"), {"approval": (0.5, False)}),
    "denied at once by a rule": (lasting(0.25, "deny"), {}),
    "the longest denial": (
        [*lasting(5, "deny"), *lasting(9, "deny"), *lasting(7, "deny")],
        {"approval": (9, False)},
    ),
    "a timeout, between longer denials": (
        [*lasting(9, "deny"), *lasting(5, "timeout"), *lasting(9, "deny")],
        {"approval": (5, True)},
    ),
    "two kinds": (
        [QUESTION, 9, ANSWER, PASSWORD, 5, resolved(outcome="timed_out")],
        {"question": (9, False), "password": (5, True)},
    ),
    "a subagent's": ([*subagent(), approval("child"), 5, response("child")], {"approval": (5, False)}),
    "another session's": ([approval("t"), 5, response("t")], {}),
}


@table(("steps", "expected"), OUTCOMES)
def test_a_turn_keeps_the_wait_that_most_likely_ran_out(steps, expected):
    kept = play(prompt(), *steps).snapshot()[0].get("waited", {})
    assert {kind: (wait["seconds"], wait["timedOut"]) for kind, wait in kept.items()} == expected


def test_beyond_the_limit_the_oldest_wait_is_dropped_and_the_last_loss_is_dated(monkeypatch):
    monkeypatch.setattr(lifecycle, "MAX_TURNS", 1)
    monkeypatch.setattr(waits, "MAX_WAITS", 2)
    life = play(prompt(), prompt("t"), 9, approval("a"), approval("b"), approval("c"))
    assert (states(life), life.dropped_at()) == (["t working", "b approval", "c approval"], NOW + 9)
