"""What the companion sees of the TUI, of Desktop, and of a gateway's local clients."""

import sys
from contextvars import ContextVar
from types import SimpleNamespace

import pytest

from hermes_harness.companion import inside, lifecycle
from tests.support.hooks import approval, finalize, hook, human_input, play, prompt, tool
from tests.support.plugin import Plugin
from tests.support.records import NOW, table

opens = hook("on_session_open", turn_id=None, platform="tui")
asks = hook("on_session_prompt", turn_id=None, prompt_id="p", kind="secret")
settles = hook("on_session_prompt_settled", turn_id=None, prompt_id="p", kind="secret")
SKILL = tool(tool_name="skill_view")
BOTH_IN_A_SKILL = [SKILL, prompt("t"), tool("t", tool_name="skill_view")]
IN_TUI = {"platform": "tui", "since": 5.0, "folder": "/site"}

# How Hermes's record of a session differs from the usual one. Then what is recorded.
RECORDS = {
    "in the TUI": ({}, {"s": IN_TUI}),
    "in Desktop": ({"source": "desktop"}, {"s": IN_TUI | {"platform": "desktop", "folder": ""}}),
    "compressed": ({"agent": SimpleNamespace(session_id="next")}, {"next": IN_TUI}),
    "being closed": ({"_finalized": True}, {}),
    "with a time that is no number": ({"created_at": object()}, {"s": IN_TUI | {"since": None}}),
}


@pytest.mark.quick
@table(("fields", "expected"), RECORDS)
def test_the_back_ends_open_sessions(monkeypatch, fields, expected):
    record = {"session_key": "s", "source": "tui", "cwd": "/site", "created_at": 5.0} | fields
    monkeypatch.setitem(sys.modules, "tui_gateway.server", SimpleNamespace(_sessions={"a": record, "b": 7}))
    assert inside.open_sessions() == expected


ANNOUNCED = {
    "opened": ([opens()], ["s"]),
    "and closed": ([opens(), opens("t"), finalize()], ["t"]),
    "in the classic CLI": ([opens(platform="cli")], []),
    "too many": ([opens(), opens("t"), opens("u")], ["t", "u"]),
}


@pytest.mark.quick
@table(("steps", "expected"), ANNOUNCED)
def test_the_sessions_that_a_hook_announces(monkeypatch, steps, expected):
    monkeypatch.setattr(lifecycle, "MAX_TURNS", 2)
    assert play(*steps).opened == {session: {"platform": "tui", "since": NOW} for session in expected}


LIMITED = {"params": {"timeout_s": 90}}
# The steps after a prompt in `s`. Then the session of each wait, and the seconds that it may last.
GATEWAY_PROMPTS = {
    "under another id": ([SKILL, prompt("t"), tool("t"), asks("live")], [("s", None)]),
    "under the id of one of two": ([*BOTH_IN_A_SKILL, asks()], [("s", None)]),
    "with no tool open": ([asks("live")], [("live", None)]),
    "a secret's limit": ([SKILL, asks(**LIMITED)], [("s", 90)]),
    "a limit that is no number": ([SKILL, asks(params={"timeout_s": "90"})], [("s", None)]),
    "an approval's limit": ([tool(), approval(), asks("live", kind="approval", **LIMITED)], [("s", 90)]),
    "a question's limit": ([tool(tool_name="clarify"), asks(kind="clarify", **LIMITED)], [("s", 90)]),
    "sudo's limit": ([tool(), human_input(kind="sudo"), asks(kind="sudo", **LIMITED)], [("s", 90)]),
}


@pytest.mark.quick
@table(("steps", "expected"), GATEWAY_PROMPTS)
def test_a_gateways_prompt_finds_its_turn_and_gives_its_limit(steps, expected):
    entries = play(prompt(), *steps).snapshot()
    waits = [entry for entry in entries if "request" in entry and not entry["guessed"]]
    assert [(entry["session"], entry["allowedSeconds"]) for entry in waits] == expected


@pytest.mark.quick
def test_a_gateways_prompt_under_another_id_runs_out_in_its_turn():
    (entry,) = play(
        prompt(), SKILL, asks("live", **LIMITED), 90, settles("live", reason="timeout")
    ).snapshot()
    waited = entry["waited"]["password"]
    assert (waited["timedOut"], waited["allowedSeconds"]) == (True, 90)


def test_a_gateways_limit_gives_the_deadline(machine, monkeypatch):
    hermes = SimpleNamespace(VALID_HOOKS=["pre_llm_call", "on_session_prompt"])
    monkeypatch.setitem(sys.modules, "hermes_cli.plugins", hermes)
    plugin = Plugin(machine.root, installed_for=machine)
    plugin.turn("pre_llm_call", platform="telegram")
    plugin.fire("on_session_prompt", session_id="s", kind="secret", prompt_id="p", **LIMITED)
    assert machine.until(lambda harness: harness["attention"])["attention"][0]["deadline"]


def test_approvals_are_off_by_a_routing_key_that_is_not_written(machine, plugin, monkeypatch):
    key = ContextVar("key")
    key.set("agent:main:dm:42")
    approvals = SimpleNamespace(_approval_session_key=key, is_session_yolo_enabled=key.get().__eq__)
    monkeypatch.setitem(sys.modules, "tools.approval", approvals)
    plugin.turn("pre_llm_call")
    key.set("agent:main:dm:43")
    plugin.turn("pre_llm_call", "t")
    rows = machine.until(lambda harness: len(harness["sessions"]) == 2)["sessions"]
    assert {row["id"]: row["yolo"] for row in rows} == {"s": True, "t": False}
    (state,) = machine.root.glob("hermes-harness/*.json")
    assert "agent:main" not in state.read_text()
