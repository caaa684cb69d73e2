"""The prompts that fire no hook: those that are sighted, and those that are guessed."""

import sys
import threading
import time
from operator import methodcaller
from types import SimpleNamespace

import pytest

from hermes_harness.companion import prompts, waits
from tests.support.hooks import (
    approval,
    end,
    hook,
    human_input,
    play,
    prompt,
    response,
    subagent,
    tool,
    tool_done,
)
from tests.support.records import table

pytestmark = pytest.mark.quick

SKILL = tool(tool_name="skill_view")
NO_PROMPT = methodcaller("note_prompts", [])
session_prompt = hook("on_session_prompt", turn_id=None, prompt_id="p")
settled = hook("on_session_prompt_settled", turn_id=None, prompt_id="p")


def sight(function, session=None):
    """Return a step in which a thread is seen inside that function of Hermes's."""
    code = (lambda session_id, agent: None).__code__
    frame = SimpleNamespace(f_code=code, f_locals={"session_id": session}, f_back=None, identity=object())
    (found,) = [each for each in prompts.PROMPTS if function in each.functions]
    return methodcaller("note_prompts", [prompts.Sighting(found, frame)])


SECRET = sight("prompt_for_secret")
SUDO = sight("_prompt_for_sudo_password")
QUESTION = sight("_ask_clarify_question")
TWO_SESSIONS = [SKILL, prompt("t"), tool("t", tool_name="skill_view")]

# The steps after a prompt in `s`. Then the session and the label of each wait that is shown.
SIGHTED = {
    "at the first look": ([SKILL, SECRET], []),
    "at the second look": ([SKILL, SECRET, 0.25, SECRET], ["s skill secret"]),
    "and gone": ([SKILL, SECRET, 1, NO_PROMPT], []),
    "in another tool": ([tool(), SECRET, 1], []),
    "a slow tool that shows no prompt": ([SKILL, 60, NO_PROMPT], []),
    "in the session that its thread names": (
        [*TWO_SESSIONS, sight("prompt_for_secret", "s"), 1],
        ["s skill secret"],
    ),
    "else in the latest call": ([*TWO_SESSIONS, SECRET, 1], ["t skill secret"]),
    "in a subagent": (
        [*subagent(), tool("child"), sight("_prompt_for_sudo_password", "child"), 1],
        ["s sudo"],
    ),
    "after its hook": ([tool(), human_input(kind="sudo"), SUDO, 1, NO_PROMPT], ["s None"]),
    "before its hook": ([tool(), SUDO, human_input(kind="sudo"), 1, SUDO], ["s None"]),
}
UNSIGHTED = {
    "a tool that has just opened": ([SKILL, 4.9], []),
    "a tool that stays open": ([SKILL, 5], ["s skill secret?"]),
    "and closes": ([SKILL, 9, tool_done(tool_name="skill_view")], []),
    "a tool that may be slow": ([tool(), 60], []),
    "a write in a terminal": ([tool(tool_name="write_file"), 60], []),
    "a write in an editor": (
        [prompt("t", platform="acp"), tool("t", tool_name="patch"), 5],
        ["t file edit?"],
    ),
    "a subagent's tool": ([*subagent(), tool("child", tool_name="skill_view"), 60], []),
    "a gateway's prompt for a secret": ([SKILL, session_prompt(kind="secret"), 9], ["s skill secret"]),
    "and its end": ([session_prompt(kind="vault.code"), settled(kind="vault.code")], []),
    "a gateway's prompt that another hook reports": ([session_prompt(kind="approval")], []),
    "a subagent's approval, denied by a rule": ([*subagent(), approval("child"), 1], []),
    "a subagent's approval that waits": ([*subagent(), approval("child"), 1.5], ["s None"]),
}


def shown_waits(steps):
    entries = []
    play(prompt(), *steps, lambda life: entries.extend(life.snapshot()))
    return [entry for entry in entries if "request" in entry]


def labels(steps):
    return [f"{each['session']} {each['reason']}{'?' * each['guessed']}" for each in shown_waits(steps)]


@table(("steps", "expected"), SIGHTED)
def test_inside_hermes_a_prompt_is_sighted(monkeypatch, steps, expected):
    monkeypatch.setitem(sys.modules, "model_tools", None)
    assert labels(steps) == expected


@table(("steps", "expected"), UNSIGHTED)
def test_in_a_plugin_host_it_is_guessed_or_reported(steps, expected):
    assert labels(steps) == expected


def test_each_question_of_a_set_has_its_own_time():
    asked = [tool(tool_name="clarify"), QUESTION, 5, QUESTION]
    (first,), (second,) = shown_waits(asked), shown_waits([*asked, sight("_ask_clarify_question")])
    assert (second["since"] - first["since"], second["request"] == first["request"]) == (5, False)


@pytest.mark.parametrize(("asks_again", "is_missed"), [(False, True), (True, False)])
def test_an_approval_that_ran_out_in_a_transport_is_missed_unless_hermes_asks_again(asks_again, is_missed):
    again = [approval(), response(choice="once")] if asks_again else []
    (entry,) = play(prompt(), approval(), response(choice="transport_timeout"), *again, end()).snapshot()
    assert ("waited" in entry) is is_missed


def test_a_thread_is_sighted_in_the_outermost_function_that_asks():
    asking, answered = threading.Event(), threading.Event()

    def prompt_dangerous_approval():
        asking.set()
        answered.wait()

    def _prompt_inline_memory_approval(session_id):
        prompt_dangerous_approval()

    thread = threading.Thread(target=_prompt_inline_memory_approval, args=["s"])
    thread.start()
    asking.wait()
    seen = [(each.prompt.reason, each.session()) for each in prompts.sightings()]
    answered.set()
    thread.join()
    assert (seen, prompts.sightings()) == ([("memory write", "s")], [])


def test_a_sighted_wait_is_taken_to_have_begun_just_after_the_look_before():
    wait = waits.Wait(1, waits.Request("password", "s", "t", evidence="sighting"))
    assert min(time.time() - wait.since, wait.seconds()) >= waits.LOOK_SECONDS
