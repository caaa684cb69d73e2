"""A turn's end has its true cause, and an item stands for a cause. The rules' cases are in tests/rules."""

import json
import time

import pytest

from tests.hermes.driver import causes_of
from tests.support import eventually


def progress(bare):
    """Seconds from the start of the working turn to its last progress, as the companion has written them."""
    states = [json.loads(path.read_text()) for path in bare.root.glob("hermes-harness/*.json")]
    working = [turn for state in states for turn in state["turns"] if "progress" in turn]
    return working[0]["progress"]["at"] - working[0]["startedAt"] if working else 0


def test_a_slow_reply_finishes_and_one_that_is_broken_or_empty_fails(hermes, bare):
    hermes.enable_companion()
    send = hermes.terminal()
    send("DRIP")
    eventually(lambda: progress(bare) > 10, 60)
    bare.clocks.update(now=time.time() + 592, awake=time.monotonic() + 592)
    assert causes_of(bare.harness()) == []
    del bare.clocks["now"], bare.clocks["awake"]
    hermes.reaches("finished")

    send("MUTE")
    assert hermes.shows("failed")["attention"][0]["reason"] == "empty_response_exhausted"
    send("SNAP")
    bare.until(lambda harness: [item["reason"] for item in harness["attention"]] == [None])
    send("RECOVER")
    assert causes_of(hermes.reaches("finished")) == []


@pytest.mark.parametrize("release", ["0.19.0"])
def test_a_chats_turn_that_the_gateway_times_out_has_failed(hermes, bare, release):
    hermes.enable_companion()
    hermes.with_webhook(with_chat=True)
    hermes.configure(agent={"gateway_timeout": 4})
    hermes.gateway()
    hermes.say("HANG")
    assert hermes.shows("failed")["attention"][0]["reason"] == "gateway_inactivity_watchdog"
    hermes.say("RECOVER")
    assert causes_of(hermes.reaches("finished")) == []


def test_failed_requests_to_the_api_are_one_item_until_one_succeeds(hermes, bare):
    hermes.enable_companion()
    hermes.with_api()
    hermes.gateway()
    for prompt in ("FAIL one", "FAIL two", "FAIL two"):
        hermes.request(prompt)
    harness = bare.until(lambda harness: [item["count"] for item in harness["attention"]] == [3])
    assert (causes_of(harness), harness["sessions"]) == (["api-failed"], [])
    hermes.request("hello")
    bare.until(lambda harness: harness["attention"] == harness["sessions"] == [])


@pytest.mark.parametrize("release", ["0.19.0"])
def test_a_reply_that_the_chat_refuses_is_an_item_until_one_arrives(hermes, bare, release):
    hermes.with_webhook(with_chat=True)
    hermes.gateway()
    hermes.say("BOUNCE")
    assert hermes.shows("reply-undelivered")["attention"][0]["reason"] == "ntfy"
    hermes.say("RECOVER")
    hermes.shows()
