"""Our sums against those of Hermes itself, and a search through its own index."""

import json
import re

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

    for word in ("zebra1", "部署计划", "部署", "line00999"):
        found = bare.run("hermes-harness", "find", word).stdout
        assert ([row["id"] for row in json.loads(found)], "SECRET" in found) == (
            [bare.status()["currentSessionId"]],
            False,
        )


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
