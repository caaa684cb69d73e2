import sys
import threading
from contextlib import suppress
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from hermes_harness.companion import inside, lifecycle
from tests.support.hooks import (
    EXIT,
    SETTLE,
    approval,
    end,
    error,
    finalize,
    play,
    prompt,
    reply,
    response,
    states,
    subagent,
    tool,
    tool_done,
)
from tests.support.records import DAY, NOW, table

pytestmark = pytest.mark.quick


def in_thread(name, step):
    def run(life):
        thread = threading.Thread(name=name, target=step, args=[life])
        thread.start()
        thread.join()

    return run


def retry(count, **event):
    return error(**{"retryable": True, "retry_count": count, "max_retries": 3} | event)


STATES = {
    "finished": ([prompt(), prompt("t"), end()], ["s finished", "t working"]),
    "failed": ([prompt(), end(completed=False)], ["s failed"]),
    "interrupted": ([prompt(), end(interrupted=True)], ["s interrupted"]),
    "finished, and closed": ([prompt(), end(), end(turn_id=None, interrupted=True)], ["s finished"]),
    "working, and closed": ([prompt(), end(turn_id=None, interrupted=True)], ["s interrupted"]),
    "the next prompt": ([prompt(), end(), prompt(turn_id="s:2")], ["s working"]),
    "the late end of the turn before": ([prompt(), prompt(turn_id="s:2"), end()], ["s working"]),
    "no turn ids": (
        [prompt(turn_id=None), prompt("t", turn_id=None), end(turn_id=None)],
        ["s finished", "t working"],
    ),
    "a turn that was never seen": ([reply(), error(), tool(), tool_done(), end(interrupted=True)], []),
    "no session": ([prompt(None)], []),
    "a cron job": ([prompt(platform="cron")], []),
    "the memory review": ([prompt(), end(), in_thread("bg-review", prompt())], ["s finished"]),
    "a subagent, and its own": ([prompt(), *subagent(), *subagent("next", "child")], ["s working"] * 3),
    "a subagent that has failed": ([prompt(), *subagent(), end("child", completed=False)], ["s working"]),
    "a subagent outlasts its turn": (
        [prompt(), *subagent(), prompt(turn_id="s:2"), end(turn_id=None)],
        ["s working", "s finished"],
    ),
    "a cron job's subagent": ([prompt(platform="cron"), *subagent()], []),
}
# What is in the inner list happens in a call that then returns with no hook.
RETURNS = {
    "not returned yet": ([[prompt(), error(), SETTLE]], ["s working"]),
    "a return that cannot be seen": ([prompt(), error(), SETTLE], ["s working"]),
    "returned after its hook": ([[prompt(), end()], SETTLE], ["s finished"]),
    "returned with no error": ([[prompt()], SETTLE], ["s interrupted"]),
    "returned after a refusal": ([[prompt(), error()], 60, SETTLE], ["s failed"]),
    "returned after a fallback's reply": ([[prompt(), error(), reply()], SETTLE], ["s interrupted"]),
    "returned with retries to spare": ([[prompt(), error(), retry(1)], SETTLE], ["s interrupted"]),
    "returned on its last try": ([[prompt(), retry(2)], 2, SETTLE], ["s failed"]),
    "returned well after its last try": ([[prompt(), retry(2)], 3, SETTLE], ["s interrupted"]),
    "returned on an error with no counts": ([[prompt(), error(retryable=True)], SETTLE], ["s failed"]),
    "returned on an overflow": ([[prompt(), retry(0, reason="context_overflow")], 60, SETTLE], ["s failed"]),
    "returned, and exited": ([[prompt(), error()], EXIT], ["s failed"]),
}


@table(("steps", "expected"), STATES | RETURNS)
def test_the_state_of_each_turn(steps, expected):
    assert states(play(*steps)) == expected


def measured(tokens, session="s", **event):
    return reply(session, usage={"prompt_tokens": tokens}, **event)


READ = tool(tool_name="read_file", tool_call_id="d")
# The steps after a prompt. Then some fields of the last turn's entry.
ENTRIES = {
    "working": (
        [],
        {"platform": "cli", "delegated": False, "closedAt": None, "lease": "s:1", "waited": None},
    ),
    "ended": ([tool(), 9, end()], {"startedAt": NOW, "since": NOW + 9, "tool": None, "lease": None}),
    "watched, so with no need of a lease": ([[prompt()]], {"lease": None}),
    "an error": ([retry(2, reason="busy")], {"reason": "busy", "erredAt": NOW, "failsUntil": NOW + 2}),
    "a long reason": ([error(reason="x" * 99)], {"reason": "x" * 80}),
    "an empty reason": ([error(reason="")], {"reason": None}),
    "a reason that is no text": ([error(reason=429)], {"reason": None}),
    "a reply after an error": ([error(reason="busy"), reply()], {"reason": None, "erredAt": None}),
    "two tools": ([tool(), READ], {"tool": "read_file"}),
    "two tools, and the later is done": ([tool(), READ, tool_done(tool_call_id="d")], {"tool": "terminal"}),
    "a tool with no name": ([READ, tool(tool_name=None)], {"tool": "read_file"}),
    "too many tools": (
        [*(tool(tool_call_id=str(call)) for call in range(lifecycle.MAX_TOOLS)), READ],
        {"tool": "terminal"},
    ),
    "a context": ([measured(9, context_length=99), reply()], {"context": {"tokens": 9, "limit": 99}}),
    "the context of the turn before": (
        [measured(9, context_length="big"), prompt(turn_id="s:2")],
        {"context": {"tokens": 9, "limit": None}},
    ),
    "a subagent": (
        [*subagent(), measured(9, "child")],
        {"platform": "cli", "delegated": True, "context": None},
    ),
}


@table(("steps", "expected"), ENTRIES)
def test_what_is_recorded_of_a_turn(steps, expected):
    entry = play(prompt(), *steps).snapshot()[-1]
    assert {name: entry.get(name) for name in expected} == expected


def test_a_turn_is_left_to_its_lease_if_python_shows_a_running_call_as_returned(monkeypatch):
    monkeypatch.setattr(inside, "gc", SimpleNamespace(is_tracked=lambda frame: True))
    (entry,) = play([prompt(), SETTLE]).snapshot()
    assert (entry["state"], entry["lease"]) == ("working", "s:1")


def test_a_turn_keeps_the_time_at_which_it_was_first_closed():
    life = play(prompt(), prompt("t"), 1, finalize(), 1, EXIT)
    assert [entry["closedAt"] for entry in life.snapshot()] == [NOW + 1, NOW + 2]


@pytest.mark.parametrize(
    ("steps", "watching", "last_error_at"),
    [([], False, 0), ([prompt(), error(), [prompt("t"), 1, error("t")], prompt("u")], True, NOW + 1)],
)
def test_the_publisher_learns_of_any_watched_turn_and_the_last_error(steps, watching, last_error_at):
    life = play(*steps)
    assert (life.is_watching(), life.last_error_at()) == (watching, last_error_at)


APPROVALS = SimpleNamespace(is_session_yolo_enabled=lambda session: session == "s")


@pytest.mark.parametrize(
    ("variable", "module", "session", "platform", "yolo"),
    [
        ("True", None, "s", "telegram", True),
        ("0", None, "s", "cli", None),
        ("", APPROVALS, "s", "cli", True),
        ("", APPROVALS, "t", "cli", False),
        ("", APPROVALS, "s", "telegram", None),
    ],
)
def test_whether_approvals_are_off(monkeypatch, variable, module, session, platform, yolo):
    monkeypatch.setenv("HERMES_YOLO_MODE", variable)
    monkeypatch.setitem(sys.modules, "tools.approval", module)
    assert inside.approvals_are_off(session, platform) is yolo


FAILED = [prompt(), end(completed=False)]
FINISHED = [prompt("t"), end("t")]
# Two turns, before a third comes in `u`. Then the sessions that stay, and when news was last dropped.
CROWDS = {
    "finished before working": ([prompt(), *FINISHED], "su", None),
    "interrupted before finished": ([*FINISHED, prompt(), end(interrupted=True)], "tu", None),
    "finished before a missed wait": (
        [prompt(), approval(), response(choice="timeout"), end(), *FINISHED],
        "su",
        None,
    ),
    "an old failure before working": ([*FAILED, DAY, prompt("t")], "tu", None),
    "working before failed": ([*FAILED, prompt("t")], "su", NOW),
}


@table(("steps", "kept", "dropped_at"), CROWDS)
def test_beyond_the_limit_the_least_pressing_turn_is_dropped(monkeypatch, steps, kept, dropped_at):
    monkeypatch.setattr(lifecycle, "MAX_TURNS", 2)
    life = play(*steps, prompt("u"))
    assert ([entry["session"] for entry in life.snapshot()], life.dropped_at()) == (list(kept), dropped_at)


def test_beyond_the_limit_the_oldest_subagent_is_forgotten(monkeypatch):
    monkeypatch.setattr(lifecycle, "MAX_SUBAGENTS", 1)
    start_old, prompt_old = subagent("old")
    life = play(prompt(), start_old, *subagent("new"), prompt_old)
    assert [entry["lease"] for entry in life.snapshot()] == ["s:1", "new:1"]


MISSED = [prompt(), approval(), response(choice="timeout"), end()]


@pytest.mark.parametrize(
    ("message", "stays"),
    [
        ("[Continuing toward your standing goal]", True),
        ("[Ann] [IMPORTANT: Background process proc_1 completed", True),
        ("[ASYNC DELEGATION COMPLETE]", True),
        ("[/loop wakeup #3]", True),
        ("[Heartbeat]", True),
        ("[IMPORTANT: The user has invoked the skill", False),
        ("go on", False),
    ],
)
def test_only_the_users_own_prompt_ends_a_missed_wait(message, stays):
    (entry,) = play(*MISSED, prompt(turn_id="s:2", user_message=message)).snapshot()
    assert ("waited" in entry) is stays


@pytest.mark.parametrize(("length", "is_kept"), [(8, True), (7, False)])
def test_the_context_is_forgotten_once_the_history_is_shorter(length, is_kept):
    first = [prompt(conversation_history=[{}] * 8), reply(usage={"prompt_tokens": 9}), end()]
    (entry,) = play(*first, prompt(turn_id="s:2", conversation_history=[{}] * length)).snapshot()
    assert bool(entry["context"]) is is_kept


@pytest.mark.parametrize(
    ("given", "reason"),
    [("max_iterations_reached(3/3)", "max_iterations_reached"), ("an error: SECRET", None), (None, None)],
)
def test_of_an_early_end_only_the_label_is_kept(given, reason):
    assert play(prompt(), end(completed=False, turn_exit_reason=given)).snapshot()[0]["reason"] == reason


INTERRUPTED = {"completed": False, "interrupted": True}
# Hermes's reason, and the hook's other keywords. Then the state and the reason that are recorded.
ENDINGS = {
    "a reply": ("text_response(finish_reason=stop)", {}, ("finished", None)),
    "empty replies": ("empty_response_exhausted", {}, ("failed", "empty_response_exhausted")),
    "an apology": ("local_processing_error(SECRET)", {}, ("failed", "local_processing_error")),
    "a reason of a later release": ("novel", {}, ("failed", "novel")),
    "the user's interrupt": ("interrupted_during_api_call", INTERRUPTED, ("interrupted", None)),
    "an interrupt with no reason": ("unknown", INTERRUPTED, ("interrupted", None)),
    "a stop of the gateway": ("interrupted_by_system(gateway_shutdown)", INTERRUPTED, ("interrupted", None)),
    "a watchdog": (
        "interrupted_during_api_call(turn_liveness_watchdog)",
        INTERRUPTED,
        ("failed", "turn_liveness_watchdog"),
    ),
    "a part of a later release": ("interrupted_by_system(novel)", INTERRUPTED, ("failed", "novel")),
}


@table(("reason", "event", "expected"), ENDINGS)
def test_a_turn_ends_by_its_reason(reason, event, expected):
    (entry,) = play(prompt(), end(turn_exit_reason=reason, **event)).snapshot()
    assert (entry["state"], entry["reason"]) == expected


@pytest.mark.parametrize(
    ("message", "state"), [("Execution timed out (inactivity)", "failed"), ("Stop requested", "interrupted")]
)
def test_an_interrupt_of_0_19_is_told_by_the_turns_result(message, state):
    def finalize_turn(life, result):
        end(**INTERRUPTED)(life)

    result = {"turn_exit_reason": "interrupted_during_api_call", "interrupt_message": message}
    assert states(play(prompt(), lambda life: finalize_turn(life, result))) == [f"s {state}"]


@pytest.mark.parametrize(
    ("calls", "interrupt", "raises", "state"),
    [
        (4, None, False, "failed"),
        (4, "Operation interrupted", False, "interrupted"),
        (4, None, True, "interrupted"),
        (0, None, False, "interrupted"),
    ],
    ids=["given up", "interrupted", "Ctrl+C", "run by Codex"],
)
def test_a_return_with_no_hook_and_no_error(calls, interrupt, raises, state):
    def run_conversation(life, api_call_count, _interrupt_text):
        prompt()(life)
        if raises:
            raise KeyboardInterrupt

    def converse(life):
        with suppress(KeyboardInterrupt):
            run_conversation(life, calls, interrupt)

    assert states(play(converse, SETTLE)) == [f"s {state}"]


@pytest.mark.parametrize(
    ("messages", "stands"),
    [
        (["Turn made no progress for 600s"], True),
        (["[Heartbeat]", "[Heartbeat]"], True),
        (["[Heartbeat]", "go on"], False),
        (["[Continuing toward"], False),
    ],
)
def test_a_failure_stands_until_the_user_or_a_goal_goes_on(messages, stands):
    later = [prompt(turn_id=f"s:{n}", user_message=message) for n, message in enumerate(messages, 2)]
    assert ("failedBefore" in play(*FAILED, *later).snapshot()[0]) is stands


@pytest.mark.parametrize(
    ("activity", "noted"), [("receiving stream response", [0, 6, 12]), ("waiting for stream response", [0])]
)
def test_a_stream_is_progress_every_few_seconds(monkeypatch, activity, noted):
    agent = Mock(_last_activity_desc=activity)
    context = SimpleNamespace(get_active_subagent_parent=lambda: agent)
    monkeypatch.setitem(sys.modules, "agent.subagent_lifecycle", context)
    seen = []

    def stream(life):
        agent._last_activity_ts = float(NOW + len(seen) + 1)
        life.settle()
        seen.append(life.snapshot()[0]["progress"]["at"] - NOW)

    play(prompt(), *[1, stream] * 15)
    assert sorted(set(seen)) == noted


# The steps after a prompt. Then the seconds from the prompt to the last progress, and those of the step.
PROGRESS = {
    "a request": ([9], (0, 600)),
    "a reply": ([9, reply()], (9, 600)),
    "an error": ([9, error()], (9, 600)),
    "a command": ([9, tool()], (9, 240)),
    "a command with its own limit": ([tool(args={"timeout": 1800})], (0, 1860)),
    "a command with a limit that is no number": ([tool(args={"timeout": "long"})], (0, 600)),
    "another tool": ([tool(tool_name="web_search", args={"timeout": 5})], (0, 600)),
    "a tool that is done": ([tool(), 9, tool_done()], (9, 600)),
    "an answer": ([approval(), 9, response(choice="once")], (9, 600)),
    "a subagent's reply": ([*subagent(), 9, reply("child")], (9, 600)),
}


@table(("steps", "expected"), PROGRESS)
def test_a_turns_progress(monkeypatch, steps, expected):
    monkeypatch.delenv("TERMINAL_TIMEOUT", raising=False)
    progress = play(prompt(), *steps).snapshot()[0]["progress"]
    assert (progress["at"] - NOW, progress["stepSeconds"]) == expected


@pytest.mark.parametrize(
    ("hooks", "turn_id", "state"),
    [
        ({"pre_llm_call"}, "s:1", "interrupted"),
        ({"pre_llm_call"}, "t:1", "working"),
        ({"on_human_input_request"}, "s:1", "working"),
    ],
    ids=["0.20 and 0.21", "another turn's call", "0.22"],
)
def test_a_turn_whose_hooks_run_on_another_thread(monkeypatch, hooks, turn_id, state):
    monkeypatch.setitem(sys.modules, "hermes_cli.plugins", SimpleNamespace(VALID_HOOKS=hooks))

    def run_conversation(agent, life):
        thread = threading.Thread(target=prompt(), args=[life])
        thread.start()
        thread.join()

    life = play(lambda life: run_conversation(SimpleNamespace(_current_turn_id=turn_id), life), SETTLE)
    assert states(life) == [f"s {state}"]


@pytest.mark.parametrize(
    ("message", "began"),
    [("[Continuing toward", NOW), ("[ASYNC DELEGATION", NOW), ("[/loop wakeup #2]", None), ("go on", None)],
)
def test_a_goals_turn_and_a_subagents_result_carry_the_work_on(message, began):
    (entry,) = play(prompt(), end(), 9, prompt(turn_id="s:2", user_message=message)).snapshot()
    assert entry.get("workStartedAt") == began


FALLBACKS = {
    "another model answers": ([error(model="a"), reply(model="b")], "b"),
    "a third one does": ([error(model="a"), error(model="b"), reply(model="b")], "b"),
    "and the next turn has begun": ([error(model="a"), reply(model="b"), prompt(turn_id="s:2")], "b"),
    "a retry": ([error(model="a"), reply(model="a")], None),
    "the user's own choice": (
        [error(model="a"), prompt(turn_id="s:2"), reply(turn_id="s:2", model="b")],
        None,
    ),
}


@table(("steps", "model"), FALLBACKS)
def test_a_fallback(steps, model):
    assert play(prompt(), *steps).snapshot()[0].get("fallback", {}).get("model") == model


HEARTBEAT = prompt(user_message="[Heartbeat]")
# Then the mark of each turn, and of each wait.
AUTOMATIC = {
    "the user's prompt": ([prompt(user_message="go on"), approval()], [False, False]),
    "Hermes's own": ([HEARTBEAT, end()], [True]),
    "its subagent and its wait": ([HEARTBEAT, *subagent(), approval()], [True] * 3),
    "the user's next": ([HEARTBEAT, end(), prompt(turn_id="s:2")], [False]),
}


@table(("steps", "marks"), AUTOMATIC)
def test_a_turn_that_hermes_starts_is_marked(steps, marks):
    assert [entry["automatic"] for entry in play(*steps).snapshot()] == marks


def click(session="s", call="k"):
    """Return the steps that begin and end a call of `computer_use`."""
    names = {"tool_name": "computer_use", "tool_call_id": call}
    return tool(session, **names), tool_done(session, **names)


BEGIN, DONE = click()
# The steps after a prompt. Then whether each turn, and each wait, names `computer_use` as its tool.
COMPUTER = {
    "another tool": ([tool()], [False]),
    "a long call": ([BEGIN, 99], [True]),
    "just after a call": ([BEGIN, DONE, 3], [True]),
    "later": ([BEGIN, DONE, 3.1], [False]),
    "beside a later tool": ([BEGIN, READ, 9], [True]),
    "a later tool just after it": ([BEGIN, DONE, READ], [True]),
    "beside too many tools": ([*(tool(tool_call_id=str(call)) for call in range(40)), BEGIN, 9], [True]),
    "one of two has ended": ([BEGIN, *click(call="l"), 9], [True]),
    "with no call ids": ([click(call=None)[0], tool_done(tool_call_id=None), 9], [True]),
    "beside a wait": ([BEGIN, approval()], [True, True]),
    "in another session": ([prompt("t"), *click("t")], [False, True]),
    "a subagent's": ([tool(), *subagent(), *click("child")], [True, True]),
    "of a subagent that has just ended": ([*subagent(), click("child")[0], 9, end("child"), 3], [True]),
    "of a subagent that ended earlier": ([*subagent(), click("child")[0], end("child"), 4], [False]),
    "in a turn that has ended": ([BEGIN, end()], [False]),
    "left open by the turn before": ([BEGIN, prompt(turn_id="s:2"), 4], [False]),
}


@table(("steps", "expected"), COMPUTER)
def test_the_use_of_the_computer_shows_until_just_after_its_call(steps, expected):
    entries = play(prompt(), *steps, SETTLE).snapshot()
    assert [entry.get("tool") == "computer_use" for entry in entries] == expected


REFUSED = [prompt(), error(reason="auth"), end(completed=False), 9]
NEXT = prompt(turn_id="s:2")
REFUSALS = {
    "the next prompt": ([*REFUSED, NEXT], NOW),
    "and the one after": ([*REFUSED, NEXT, prompt(turn_id="s:3")], NOW),
    "a reply": ([*REFUSED, NEXT, reply(turn_id="s:2")], None),
    "another error": ([prompt(), error(reason="billing"), end(completed=False), NEXT], None),
    "an interrupt": ([prompt(), error(reason="auth"), end(interrupted=True), NEXT], None),
}


@table(("steps", "refused_at"), REFUSALS)
def test_a_refused_login_is_carried_on_until_a_reply(steps, refused_at):
    assert play(*steps).snapshot()[0].get("refusedAt") == refused_at


@pytest.mark.parametrize(("last", "failures"), [(error(), 2), (end(), None)], ids=["fails", "succeeds"])
def test_the_failures_of_a_request_that_is_repeated_are_counted(last, failures):
    request = prompt(platform="api_server")
    (entry,) = play(request, end(completed=False), request, last, request).snapshot()
    assert entry.get("failedBefore", {}).get("failures") == failures
