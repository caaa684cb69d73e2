"""Plays a list of Hermes's hooks to the companion's `Lifecycle`, in process and on a clock of its own."""

from operator import methodcaller
from types import SimpleNamespace
from unittest.mock import patch

from hermes_harness.companion import computer, lifecycle, turn, waits
from tests.support.records import NOW


def hook(name, **usual):
    """Return a maker of steps that fire the hook, by default in the first turn of the session `s`."""

    def step(session="s", **event):
        names = {"session_id": session, "turn_id": session and f"{session}:1"}
        return methodcaller(name, names | usual | event)

    return step


prompt = hook("pre_llm_call", platform="cli")
reply = hook("post_api_request")
error = hook("api_request_error")
tool = hook("pre_tool_call", tool_name="terminal", tool_call_id="c")
tool_done = hook("post_tool_call", tool_name="terminal", tool_call_id="c")
approval = hook("pre_approval_request", tool_call_id="c")
response = hook("post_approval_response", tool_call_id="c")
human_input = hook("on_human_input_request", kind="approval", request_id="r")
resolved = hook("on_human_input_resolved", request_id="r")
end = hook("on_session_end", completed=True)
finalize = hook("on_session_finalize")
SETTLE = methodcaller("settle")
EXIT = methodcaller("at_exit")


def subagent(child="child", parent="s"):
    """Return the steps that start a subagent and its turn."""
    start = methodcaller("subagent_start", {"parent_session_id": parent, "child_session_id": child})
    return start, prompt(child, platform="subagent")


def play(*steps):
    """Return the lifecycle after the steps, which start at NOW.

    A number lets so many seconds pass. A list is played inside a call named as Hermes's `run_conversation`.
    """
    life = lifecycle.Lifecycle()
    clock = SimpleNamespace(passed=0, time=lambda: NOW + clock.passed, monotonic=lambda: 100 + clock.passed)

    def run_conversation(inner):
        run(inner)

    def run(some):
        for step in some:
            if isinstance(step, list):
                run_conversation(step)
            elif callable(step):
                step(life)
            else:
                clock.passed += step

    with (
        patch.object(lifecycle, "time", clock),
        patch.object(computer, "time", clock),
        patch.object(turn, "time", clock),
        patch.object(waits, "time", clock),
    ):
        run(steps)
    return life


def states(life):
    """Return the session and the state of each turn, and then of each wait."""
    return [f"{entry['session']} {entry['state']}" for entry in life.snapshot()]
