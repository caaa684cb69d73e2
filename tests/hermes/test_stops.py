"""The ways in which Hermes stops, each from its cause to its end. The rules' cases are in tests/rules."""

import signal
import time
from datetime import datetime

import pytest

from tests.hermes.driver import MODEL_PORT, causes_of, turns
from tests.support import eventually
from tests.support.machine import kill

SKILL = """---
name: needs-key
description: A skill that needs a key.
required_environment_variables:
  - name: SHOP_KEY
    prompt: The SECRET key
---
Use the key.
"""


@pytest.fixture(autouse=True)
def no_secret_shows(hermes, bare):
    """The prompts, goals, commands and errors in these tests all hold the word SECRET."""
    output = bare.output

    def checked(*args):
        printed = output(*args)
        written = "".join(path.read_text() for path in bare.root.glob("hermes-harness/*.json"))
        assert "SECRET" not in printed + written
        return printed

    bare.output = checked


def first_session(bare, condition):
    """Waits until the most recent session meets the condition, and returns it."""
    return bare.until(lambda harness: harness["sessions"] and condition(harness["sessions"][0]))["sessions"][
        0
    ]


def coverage(harness):
    return harness["coverage"]["open"], harness["coverage"]["watched"]


def is_idle(session):
    return session["activity"] == "idle"


@pytest.mark.parametrize("is_watched", [True, False], ids=["watched", "unwatched"])
def test_halts_in_a_terminal(hermes, bare, is_watched):
    if is_watched:
        hermes.enable_companion()
    hermes.configure(agent={"max_turns": 3}, goals={"max_turns": 2})
    send = hermes.terminal()
    bare.until(lambda harness: coverage(harness) == (1, int(is_watched)))

    send("/goal ENDLESS SLOW SECRET")
    between = first_session(bare, lambda session: session["goal"] and session["goal"]["turns"] == 1)
    assert (between["activity"], between["watched"]) == ("working", is_watched)
    harness = hermes.shows("goal-paused")
    assert harness["sessions"][0]["goal"] == {"state": "paused", "turns": 2, "maxTurns": 2}
    send("/goal clear")
    hermes.shows()

    send("LOOP SECRET")
    hermes.shows("limit")
    send("THROTTLE=300 SECRET")
    harness = hermes.shows("rate-limited")
    retry_at = datetime.fromisoformat(harness["sessions"][0]["turn"]["retryAt"]).timestamp()
    assert (harness["state"], 200 < retry_at - time.time() <= 301) == ("trouble", True)
    send("\x03", enter=False)
    if not (is_watched or hermes.is_recent):  # the interrupt then leaves no trace
        send("RECOVER")
    hermes.shows()

    if is_watched or hermes.is_recent:
        send("RECOVER")
        first_session(bare, is_idle)
        send("EXPIRED SECRET")
        assert hermes.shows("login")["attention"][0]["action"] == "Log in again"
        send("RECOVER")
        hermes.shows()
        first_session(bare, is_idle)

        send("HANG SECRET")
        first_session(bare, lambda session: session["activity"] == "working")
        time.sleep(2)
        if is_watched:
            bare.clocks.update(now=time.time() + 610, awake=time.monotonic() + 610)
            assert causes_of(bare.harness()) == ["silent"]
            del bare.clocks["now"], bare.clocks["awake"]
        kill(hermes.cli)
        (item,) = hermes.shows("lost")["attention"]
        hermes.terminal("--resume", item["sessionId"])("RECOVER")
        hermes.shows()


def test_a_hermes_that_started_before_the_companion_is_not_watched_until_it_is_restarted(hermes, bare):
    hermes.terminal()
    hermes.enable_companion()
    assert bare.output("--format=line") == "Hermes: Ready, 1 not watched\n"
    assert f"pid {hermes.cli.pid}" in bare.harness()["setup"]["detail"]
    kill(hermes.cli)
    send = hermes.terminal()
    harness = bare.until(lambda harness: coverage(harness) == (1, 1))
    assert (harness["setup"], harness["attention"]) == (None, [])

    send("HANG")
    hermes.reaches("working")
    hermes.cli.send_signal(signal.SIGHUP)  # as when its terminal is closed
    hermes.cli.wait(120)
    assert causes_of(bare.harness()) == []


def test_prompts_that_fire_no_hook_and_work_in_the_background(hermes, bare):
    hermes.enable_companion()
    hermes.configure(memory={"write_approval": True})
    bare.write(".hermes/skills/needs-key/SKILL.md", SKILL)
    send = hermes.terminal()
    prompts = [("SKILL", "Password needed", "skill secret"), ("REMEMBER", "Approval needed", "memory write")]
    for prompt, title, reason in prompts:
        send(prompt)
        (item,) = bare.until(lambda harness: harness["state"] == "waiting")["attention"]
        assert (item["title"], item["reason"], bool(item["deadline"])) == (title, reason, True)
        send("")
        assert causes_of(hermes.reaches("finished")) == []
    send("SPAWN")
    first_session(bare, lambda session: is_idle(session) and session["background"] == 1)
    first_session(bare, lambda session: session["background"] == 0)


def test_an_editor_is_asked_to_allow_an_edit(hermes, bare):
    hermes.enable_companion()
    allow = hermes.editor("WRITE")
    harness = hermes.shows("approval")
    assert (harness["attention"][0]["reason"], coverage(harness)) == ("file edit", (1, 1))
    allow()
    assert causes_of(hermes.reaches("finished")) == []


def test_a_terminal_is_followed_from_session_to_session(hermes, bare):
    def shown():
        return {row["id"]: row["pid"] for row in bare.harness()["sessions"] if row["activity"] != "closed"}

    hermes.enable_companion()
    hermes.configure(approvals={"mode": "manual", "destructive_slash_confirm": False})
    send = hermes.terminal()
    for count in range(1, 5):
        send("LONG")
        eventually(lambda: len(hermes.query("SELECT 1 FROM messages WHERE role = 'assistant'")) == count, 60)  # noqa: B023
        full = first_session(bare, is_idle)["context"]["tokens"]
    send("/compress")
    first = first_session(bare, lambda row: not row["context"] or row["context"]["tokens"] < full)["id"]
    for expected in (True, False):
        send("/yolo")
        first_session(bare, lambda row: row["yolo"] is expected)  # noqa: B023

    send("/branch")
    eventually(lambda: first not in (now := shown()) and [*now.values()] == [hermes.cli.pid])
    send(f"/resume {first}")
    eventually(lambda: shown() == {first: hermes.cli.pid})
    done = bare.run("hermes-harness", "go", "--no-toast", f"--session={first}")
    assert f"as pid {hermes.cli.pid}" in done.stderr
    send("/new")
    eventually(lambda: first not in shown())


@pytest.mark.parametrize("release", ["0.22.2"])
def test_a_goals_own_turn_erases_no_missed_approval_and_a_stuck_goal_pauses(hermes, bare, release):
    hermes.enable_companion()
    hermes.configure(approvals={"mode": "manual", "timeout": 4}, goals={"max_turns": 2})
    send = hermes.terminal()
    send("/goal ENDLESS DANGER ONCE")
    hermes.shows("goal-paused", "missed")
    send("/goal STUCK SECRET")
    bare.until(lambda harness: [item["reason"] for item in harness["attention"]] == ["judged unachievable"])


@pytest.mark.parametrize("release", ["0.22.2"])
def test_each_question_in_a_chat_has_its_own_time(hermes, bare, release):
    hermes.enable_companion()
    hermes.with_webhook(with_chat=True)
    hermes.configure(agent={"clarify_timeout": 10}, platform_toolsets={"ntfy": ["clarify"]})
    hermes.gateway()
    assert coverage(bare.harness()) == (1, 1)
    hermes.say("QUIZ")
    hermes.shows("question")
    ids = set()
    for _ in range(3):
        time.sleep(3.4)
        (item,) = bare.harness()["attention"]
        ids.add(item["id"])
        assert item["deadline"]
        hermes.say("1")
    assert (len(ids), causes_of(hermes.reaches("finished"))) == (3, [])


def gateway_with_a_dead_login(hermes, bare, **settings):
    url = f"http://127.0.0.1:{MODEL_PORT}"
    login = {"access_token": "SECRET", "refresh_token": "SECRET", "expires_at": "2020-01-01T00:00:00+00:00"}
    login |= {"portal_base_url": url, "inference_base_url": f"{url}/v1"}
    login |= {"client_id": "hermes-cli", "scope": "inference:invoke"}
    hermes.with_webhook(with_chat=True)
    hermes.configure(model={"default": "mock-model", "provider": "nous"}, **settings)
    bare.write(".hermes/auth.json", {"version": 1, "active_provider": "nous", "providers": {"nous": login}})
    return hermes.gateway(env=hermes.env | {"HERMES_PORTAL_BASE_URL": url})


def test_a_dead_login_is_no_item_while_a_fallback_answers(hermes, bare):
    hermes.enable_companion()
    url = f"http://127.0.0.1:{MODEL_PORT}/v1"
    fallback = {"provider": "custom", "model": "other-model", "base_url": url, "api_key": "dummy"}
    gateway_with_a_dead_login(hermes, bare, fallback_providers=[fallback])
    hermes.say("SLOW")
    harness = bare.until(lambda harness: harness["attention"] or turns(harness) == ["working"])
    assert causes_of(harness) == []
    bare.clocks["now"] = time.time() + 90
    assert causes_of(bare.harness()) == []
    assert "Primary provider auth failed" in (bare.root / "logs/errors.log").read_text()
    assert causes_of(hermes.reaches("finished")) == []


def test_a_gateways_login_is_refused_before_the_turn_begins(hermes, bare):
    gateway = gateway_with_a_dead_login(hermes, bare)
    hermes.say("hello")
    assert hermes.shows("login")["attention"][0]["sessionId"] is None
    assert bare.harness()["profiles"][0]["gateway"]["outdated"] is False
    gateway.send_signal(signal.SIGINT)
    gateway.wait(120)
    hermes.configure()
    hermes.chat("hello")
    hermes.shows()
