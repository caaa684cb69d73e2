"""Our sums against those of Hermes itself, and through its own ways of moving sessions."""

import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.hermes.driver import MODEL_PORT
from tests.support import eventually
from tests.support.machine import validated

CALLS = "SELECT DISTINCT model, task FROM session_model_usage"


def insights(hermes):
    """The total and each model's tokens, as `hermes insights` prints them."""
    report = hermes.run("insights", "--days", "7")
    total = re.search(r"Total tokens: +([\d,]+)", report)[1]
    models = re.findall(r"^ +(\S+-model) +\d+ +([\d,]+)$", report, re.MULTILINE)
    return int(total.replace(",", "")), {model: int(tokens.replace(",", "")) for model, tokens in models}


def test_tokens_equal_insights_after_a_switch_a_fallback_a_compression_and_a_subagent(hermes, bare):
    def turn(prompt):
        before = replies()
        send(prompt)
        eventually(lambda: replies() > before and bare.harness()["state"] == "ready", 60)

    def replies():
        newest = "SELECT ifnull(max(id), 0) FROM messages WHERE content = 'Mock reply'"
        return hermes.query(newest)[0][0]

    endpoint = {"provider": "custom", "base_url": f"http://127.0.0.1:{MODEL_PORT}/v1", "api_key": "dummy"}
    hermes.configure(
        fallback_providers=[endpoint | {"model": "spare-model"}],
        auxiliary={"compression": endpoint | {"model": "small-model", "context_length": 128_000}},
        compression={"protect_first_n": 0, "protect_last_n": 1},
    )
    hermes.enable_companion()
    hermes.chat("hello", "-m", "broke")
    send = hermes.terminal()
    for number in range(4):
        turn(f"SECRET zebra{number} 部署计划 " + "padding " * 100)
    turn("FULL")  # Hermes records no usage for a compression by `/compress`
    assert ("small-model", "compression") in hermes.query(CALLS)
    send("/model other-model")
    eventually(
        lambda: b"other-model" in hermes.screen.rpartition(b"witched")[2] and b"witched" in hermes.screen, 60
    )
    turn("VERBOSE")
    turn("DELEGATE")
    eventually(lambda: hermes.query("SELECT 1 FROM sessions WHERE source = 'subagent' AND ended_at"), 120)
    send("/exit")
    hermes.cli.wait(120)

    usage = bare.harness()["usage"]
    ours = {row["model"]: row["tokens"] for row in usage["models"]}
    assert {"mock-model", "spare-model", "small-model", "other-model"} <= set(ours)
    assert (sum(day["tokens"] for day in usage["days"]), ours) == insights(hermes)
    harness = bare.harness()
    month = harness["usage"]["month"]
    assert sum(row["tokens"] for row in month["top"]) == month["tokens"]
    ((cost,),) = hermes.query("SELECT total(estimated_cost_usd) FROM session_model_usage")
    for parts in (month["top"], harness["sessions"], [month]):
        assert sum(row["costUsd"] or 0 for row in parts) == pytest.approx(cost, abs=1e-5) != 0
    assert sum(row["tokens"] for row in harness["sessions"]) == month["tokens"]


def test_a_session_counts_once_through_a_deletion_an_import_and_the_life_of_a_profile(hermes, bare):
    def after(*args):
        hermes.container = ["unshare", "--pid", "--kill-child", "--mount-proc"]  # some stop gateways
        hermes.start(*args).wait(180)  # 0.22 deletes a profile, and then fails to tidy it
        bare.notify_here()
        month = bare.harness()["usage"]["month"]
        return month["costUsd"], month["removedUsd"]

    hermes.chat("hello", "-m", "other-model")
    ((session, cost),) = hermes.query("SELECT session_id, total(estimated_cost_usd) FROM session_model_usage")
    there, gone = pytest.approx((cost, 0)), pytest.approx((0, cost))
    assert cost > 0
    assert after("backup", "-o", "backup.zip") == there
    assert after("sessions", "delete", "--yes", session) == gone
    assert after("import", "--force", "backup.zip") == there
    after("profile", "create", "work", "--no-alias")
    with closing(sqlite3.connect(bare.root / "state.db")) as db:
        (bare.root / "profiles/work/state.db").unlink(missing_ok=True)
        db.execute("VACUUM INTO ?", [str(bare.root / "profiles/work/state.db")])
    assert after("profile", "rename", "work", "old") == there
    assert after("sessions", "delete", "--yes", session) == there
    assert after("profile", "delete", "--yes", "old") == gone


def test_a_nonsense_price_and_a_reply_with_no_counts_are_unknown(hermes, bare):
    for model in ("router", "uncounted"):
        hermes.chat("hello", "-m", model)
    assert hermes.query("SELECT min(estimated_cost_usd) < 0, min(input_tokens) FROM sessions") == [(1, 0)]
    harness = bare.harness()
    assert [each["costUsd"] for each in (*harness["sessions"], harness["usage"]["month"])] == [None] * 3


def test_a_chat_that_goes_on_with_no_counts_has_a_minimum_cost(hermes, bare):
    def are_minimums():
        harness = bare.harness()
        return [each["costPartial"] for each in (*harness["sessions"], harness["usage"]["month"])]

    hermes.chat("hello", "-m", "other-model")
    assert are_minimums() == [False, False]
    hermes.chat("VERBOSE 1", "-m", "uncounted", "--resume", bare.status()["currentSessionId"])
    assert are_minimums() == [True, True]


def test_the_copies_in_a_compression_and_a_branch_cost_nothing(hermes, bare):
    def after(prompt, query):
        before = hermes.query(query)
        send(prompt)
        eventually(lambda: hermes.query(query) != before, 60)

    hermes.configure(compression={"protect_first_n": 0, "protect_last_n": 4})
    send = hermes.terminal("-m", "other-model")
    for prompt in ("VERBOSE 1", "VERBOSE 2", "turn 3", "turn 4"):
        after(prompt, "SELECT max(id) FROM messages WHERE content = 'Mock reply'")
    after("/compress", "SELECT count(*) FROM messages WHERE compacted")
    after("/branch", "SELECT count(DISTINCT session_id) FROM messages WHERE content = 'Mock reply'")
    month = bare.harness()["usage"]["month"]
    assert (month["costUsd"] > 0, month["costPartial"]) == (True, False)


def test_last_months_chat_that_is_resumed_and_compressed_brings_only_what_it_adds(hermes, bare):
    def tokens():
        counters = "input_tokens + output_tokens + cache_read_tokens + cache_write_tokens"
        return hermes.query(f"SELECT sum({counters}) FROM session_model_usage")[0][0]

    def month():
        return bare.harness()["usage"]["month"]["tokens"]

    def chat(prompts, *args):
        send = hermes.terminal(*args)
        for prompt in prompts:
            before = hermes.query(replies)
            send(prompt)
            eventually(lambda: hermes.query(replies) != before, 60)  # noqa: B023
        send("/exit")
        hermes.cli.wait(120)

    replies = "SELECT max(id) FROM messages WHERE content = 'Mock reply'"
    hermes.configure(compression={"protect_first_n": 0, "protect_last_n": 4})
    chat(["VERBOSE 1", "VERBOSE 2", "turn 3", "turn 4"])  # six calls
    with closing(sqlite3.connect(bare.root / "state.db")) as db:
        db.executescript("""
            UPDATE messages SET timestamp = timestamp - 3e6;
            UPDATE sessions SET started_at = started_at - 3e6;
            UPDATE session_model_usage SET first_seen = first_seen - 3e6, last_seen = last_seen - 3e6""")
    bare.notify_here()
    last_month = tokens()
    assert month() == 0

    chat(["again", "/compress", "once more"], "--continue")
    assert hermes.query("SELECT 1 FROM messages WHERE compacted")
    assert month() == tokens() - last_month
    shutil.rmtree(bare.home / ".local/state")  # which leaves the estimate: each call's equal share
    ((calls,),) = hermes.query("SELECT api_call_count FROM sessions")
    assert month() == pytest.approx(tokens() * (calls - 6) / calls, rel=0.15)


def test_hermes_usage_gives_the_providers_limits_where_it_exists(hermes, bare):
    url = f"http://127.0.0.1:{MODEL_PORT}/v1"
    hermes.configure(model={"default": "mock-model", "provider": "openrouter", "base_url": url})
    bare.write(".hermes/.env", f"OPENROUTER_API_KEY=SECRET-key\nOPENROUTER_BASE_URL={url}\n")

    def answered():
        harness = validated(bare.run("hermes-status", "--quota", prefix=hermes.offline).stdout)["harness"]
        return (harness["limits"] or harness["problems"]) and harness

    harness = eventually(answered, 90)
    figures = [(row["label"], row["usedPercent"], row["remainingUsd"]) for row in harness["limits"]]
    assert figures == ([("API key quota", 40, None), ("Balance", None, 12.5)] if hermes.is_recent else [])
    assert len(harness["problems"]) == (not hermes.is_recent)
