import json
import os
import threading
import time

import pytest

from tests.support import eventually
from tests.support.machine import kill, kinds
from tests.support.plugin import Plugin


def states(harness):
    return {row["id"]: row["turn"]["state"] for row in harness["sessions"] if row["turn"]}


def reaches(machine, **expected):
    return machine.until(lambda harness: states(harness) == expected)


@pytest.fixture(autouse=True)
def stored(database):
    store = database(release=19)
    store.session("s", title="Plan")
    return store


def test_a_turn_from_prompt_to_close(machine, plugin):
    plugin.turn("pre_llm_call")
    assert reaches(machine, s="working")["state"] == "working"
    plugin.approval()
    harness = reaches(machine, s="approval")
    (item,) = harness["attention"]
    assert (harness["state"], item["kind"], item["sessionId"], item["detail"]) == (
        "waiting",
        "approval",
        "s",
        "Plan",
    )
    plugin.approval("post_approval_response")
    assert kinds(reaches(machine, s="working")) == []
    plugin.approval()
    assert reaches(machine, s="approval")["attention"][0]["id"] != item["id"]
    plugin.turn("on_session_end", completed=True)
    assert reaches(machine, s="finished")["sessions"][0]["activity"] == "idle"
    plugin.fire("on_session_finalize", session_id="s")
    machine.until(lambda harness: harness["sessions"][0]["activity"] == "closed")


def test_a_question_lasts_as_long_as_its_tool_call(machine, plugin):
    plugin.turn("pre_llm_call")
    plugin.turn("pre_tool_call", tool_name="clarify", tool_call_id="q")
    plugin.turn("post_tool_call", tool_name="read_file", tool_call_id="other")
    assert kinds(reaches(machine, s="question")) == ["question"]
    plugin.turn("post_tool_call", tool_name="clarify", tool_call_id="q")
    assert kinds(reaches(machine, s="working")) == []


def test_sessions_in_one_gateway_do_not_mix_and_smart_verdicts_do_not_wait(machine, plugin):
    for session in ("s", "t", "u"):
        plugin.turn("pre_llm_call", session, platform="telegram")
    plugin.approval(session="u", surface="smart")
    plugin.approval(session="t", surface="gateway")
    harness = reaches(machine, s="working", t="approval", u="working")
    assert [item["sessionId"] for item in harness["attention"]] == ["t"]


def test_before_turn_ids_an_approval_follows_its_tool_call(machine, plugin):
    for session in ("s", "t"):
        plugin.fire("pre_llm_call", session_id=session, platform="telegram")
    plugin.fire("pre_tool_call", session_id="s", tool_name="terminal")
    plugin.fire("pre_approval_request", session_key="agent:main:dm:42")
    assert kinds(reaches(machine, s="approval", t="working")) == ["approval"]


def test_a_subagent_speaks_for_its_parent_but_cannot_end_its_turn(machine, plugin):
    plugin.turn("pre_llm_call")
    plugin.fire("subagent_start", parent_session_id="s", child_session_id="child")
    plugin.turn("pre_llm_call", "child", platform="subagent")
    plugin.approval(session="child")
    assert reaches(machine, s="approval")["sessions"][0]["surface"] == "cli"
    plugin.turn("on_session_end", "child", completed=False)
    assert kinds(reaches(machine, s="working")) == []


def test_cron_and_the_memory_review_are_not_the_users_turns(machine, plugin):
    plugin.turn("pre_llm_call", "job", platform="cron")
    review = threading.Thread(name="bg-review", target=plugin.turn, args=["pre_llm_call"])
    review.start()
    review.join()
    plugin.turn("pre_llm_call", "t")
    assert len(reaches(machine, t="working")["sessions"]) == 2


def test_an_interrupt_ends_a_wait_even_without_a_turn_id(machine, plugin):
    plugin.turn("pre_llm_call")
    plugin.approval()
    reaches(machine, s="approval")
    plugin.fire("on_session_end", session_id="s", completed=False, interrupted=True)
    assert reaches(machine, s="interrupted")["state"] == "ready"


@pytest.mark.parametrize(("erred", "outcome"), [(True, "failed"), (False, "interrupted")])
def test_a_turn_that_returns_without_a_hook_is_ended(machine, plugin, erred, outcome):
    def run_conversation():
        plugin.turn("pre_llm_call")
        if erred:
            plugin.turn("api_request_error", retryable=False)
        time.sleep(0.6)
        reaches(machine, s="working")  # a fallback model may still save it

    run_conversation()
    assert kinds(reaches(machine, s=outcome)) == (["turn"] if erred else [])


@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        ({"retry_count": 0}, "interrupted"),
        ({"retry_count": 2}, "failed"),
        ({"reason": "context_overflow"}, "failed"),
    ],
)
def test_leaving_with_retries_to_spare_is_an_interrupt(machine, plugin, error, outcome):
    def run_conversation():
        plugin.turn("pre_llm_call")
        plugin.turn("api_request_error", retryable=True, max_retries=3, **error)

    run_conversation()
    assert states(reaches(machine, s=outcome)) == {"s": outcome}


def test_where_the_return_cannot_be_seen_only_the_lease_ends_the_turn(machine, plugin, database):
    store = database(machine.profile("work"), release=22)
    store.session("t")
    store.lease("t", os.getpid(), turn="t:1", expires_in=-1)
    plugin.turn("pre_llm_call", "t")
    plugin.turn("api_request_error", "t", retryable=False)
    plugin.approval(session="t")
    reaches(machine, t="approval")
    plugin.approval("post_approval_response", session="t")
    assert kinds(reaches(machine, t="working")) == []
    store.db.execute("DELETE FROM session_turn_leases")
    (item,) = reaches(machine, t="failed")["attention"]
    plugin.turn("on_session_end", "t")
    time.sleep(0.3)
    assert [each["id"] for each in machine.harness()["attention"]] == [item["id"]]


def test_a_wait_counts_in_a_turn_that_was_never_seen_or_is_over(machine, plugin):
    plugin.turn("pre_llm_call", "t")
    plugin.turn("on_session_end", "t")
    for session in ("s", "t"):
        plugin.approval(session=session)
    reaches(machine, s="approval", t="approval")
    plugin.turn("on_session_end", "s", completed=True)
    plugin.turn("pre_llm_call", "t", turn_id="t:2")
    assert kinds(reaches(machine, t="working")) == []


def test_a_password_is_a_question_and_two_reports_of_an_approval_are_one_wait(machine, plugin):
    def human(hook, kind):
        plugin.fire(f"on_human_input_{hook}", kind=kind, request_id="r", session_id="s")

    plugin.turn("pre_llm_call")
    human("request", "sudo")
    assert reaches(machine, s="question")["attention"][0]["cause"] == "password"
    human("resolved", "sudo")
    human("request", "approval")
    items = reaches(machine, s="approval")["attention"]
    plugin.approval()
    human("resolved", "approval")
    time.sleep(0.3)
    assert machine.harness()["attention"] == items
    plugin.approval("post_approval_response")
    reaches(machine, s="working")


def test_six_failures_in_one_millisecond_are_six_items(machine):
    pid, since = machine.process().pid, time.time()
    for number in range(6):
        machine.record_turn(f"s{number}", "failed", pid, since=since, startedAt=since)
    assert kinds(machine.harness()) == ["turn"] * 6


def test_nothing_of_a_conversation_is_written_and_the_file_is_private(machine, plugin):
    words = dict.fromkeys(
        ["user_message", "conversation_history", "args", "command", "description", "error"], "SECRET"
    )
    plugin.turn("pre_llm_call", **words)
    plugin.turn("api_request_error", **words)
    plugin.approval(session_key="SECRET", **words)
    reaches(machine, s="approval")
    (path,) = machine.root.glob("hermes-harness/*.json")
    assert "SECRET" not in path.read_text()
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)


def test_a_profiles_companion_writes_under_the_root(machine):
    home = machine.profile("work")
    machine.run("hermes-companion", "install", "--profile", "work")
    Plugin(home).turn("pre_llm_call", "t")
    assert reaches(machine, t="working")["sessions"][0]["profile"] == "work"


@pytest.mark.parametrize("state", ["approval", "failed"])
def test_neither_a_wait_nor_a_failure_survives_a_kill(machine, state):
    child = machine.process()
    machine.record_turn("s", state, child.pid)
    assert states(machine.harness()) == {"s": state}
    kill(child)
    assert (states(machine.harness()), machine.harness()["state"]) == ({}, "ready")


@pytest.mark.parametrize(
    ("is_open", "age", "expected"),
    [(True, 3600, ["turn"]), (True, 90_000, []), (False, 60, ["turn"]), (False, 700, [])],
)
def test_a_failure_is_news_for_a_while(machine, is_open, age, expected):
    machine.record_turn(
        "s", "failed", machine.process().pid, age=age, closedAt=None if is_open else time.time() - age
    )
    assert kinds(machine.harness()) == expected


def test_a_session_that_the_database_has_ended_is_not_open(machine, stored):
    machine.record_turn("s", "finished", machine.process().pid, age=5)
    stored.db.execute("UPDATE sessions SET ended_at = ?", [time.time()])
    assert machine.harness()["sessions"][0]["activity"] == "closed"


def test_an_unknown_format_is_a_problem_not_a_guess(machine):
    machine.write(".hermes/hermes-harness/1.json", {"version": 3})
    assert "format version" in machine.problem("companion")


@pytest.mark.parametrize(("state", "listed"), [("failed", 0), ("working", 0), ("approval", 1)])
def test_an_archived_session_comes_back_only_while_it_waits(machine, stored, state, listed):
    stored.db.execute("UPDATE sessions SET archived = 1")
    machine.record_turn("s", state, machine.process().pid)
    harness = machine.harness()
    assert (len(harness["sessions"]), len(harness["attention"])) == (listed, listed)


def test_a_tool_call_is_recorded_but_rings_no_bell(machine, plugin):
    machine.write(".hermes/config.yaml", "model: {default: demo, context_length: 4000}")
    plugin.turn("pre_llm_call")
    bell = machine.root / "hermes-harness/bell"
    eventually(bell.read_text)
    bell.write_text("")
    plugin.turn("post_api_request", usage={"prompt_tokens": 1000})
    plugin.turn("pre_tool_call", tool_name="terminal", tool_call_id="c")
    (row,) = machine.until(lambda harness: harness["sessions"][0]["turn"]["tool"])["sessions"]
    assert (row["turn"]["tool"], row["context"], bell.read_text()) == (
        "terminal",
        {"tokens": 1000, "limit": 4000},
        "",
    )
    plugin.approval(pattern_key="recursive delete")
    assert reaches(machine, s="approval")["attention"][0]["reason"] == "recursive delete"
    eventually(bell.read_text)


@pytest.mark.parametrize(("choice", "causes"), [("deny", ["missed"]), ("timeout", ["missed"]), ("once", [])])
def test_an_approval_that_ran_out_is_an_item_until_the_next_prompt(machine, plugin, choice, causes):
    machine.write(".hermes/config.yaml", "approvals: {timeout: 1}")
    plugin.turn("pre_llm_call")
    plugin.approval(pattern_key="plugin_rule:terminal:SECRET")
    time.sleep(1)
    plugin.approval("post_approval_response", choice=choice)
    plugin.turn("on_session_end", completed=True)
    harness = reaches(machine, s="finished")
    assert ([item["cause"] for item in harness["attention"]], "SECRET" in str(harness)) == (causes, False)
    plugin.turn("pre_llm_call", turn_id="s:2")
    assert kinds(reaches(machine, s="working")) == []


def test_context_and_approvals_off_without_a_turn(machine, database):
    anchor = {"_usage_anchor": {"prompt_tokens": 900}, "yolo_mode": True}
    database(machine.profile("work"), release=22).session("t", 1, model_config=json.dumps(anchor))
    rows = [(row["context"], row["yolo"]) for row in machine.harness()["sessions"]]
    assert rows == [({"tokens": 900, "limit": None}, True), (None, None)]
    machine.write(".hermes/config.yaml", "approvals: {mode: off}")
    assert [row["yolo"] for row in machine.harness()["sessions"]] == [True, True]


def test_the_shortest_use_of_the_computer_rings_as_it_begins_and_when_it_is_over(machine, plugin):
    def tool_at_the_next_ring():
        eventually(bell.read_text)
        bell.write_text("")
        return machine.harness()["sessions"][0]["turn"]["tool"]

    bell = machine.root / "hermes-harness/bell"
    plugin.turn("pre_llm_call")
    reaches(machine, s="working")
    assert tool_at_the_next_ring() is None
    began = time.monotonic()
    for hook in ("pre_tool_call", "post_tool_call"):
        plugin.turn(hook, tool_name="computer_use", tool_call_id="c")
    assert tool_at_the_next_ring() == "computer_use"
    assert tool_at_the_next_ring() is None
    assert time.monotonic() - began >= 3


def test_a_turn_that_hermes_started_is_marked_here_and_on_a_host(machine, far, plugin):
    plugin.turn("pre_llm_call", user_message="[Heartbeat]")
    assert reaches(machine, s="working")["sessions"][0]["turn"]["automatic"] is True
    far.receive(machine.output("--private"))
    assert far.harness()["hosts"][0]["sessions"][0]["turn"]["automatic"] is True
