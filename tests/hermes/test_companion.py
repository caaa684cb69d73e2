import time

import pytest

from tests.hermes.driver import causes_of
from tests.support import eventually, model
from tests.support.machine import kill, kinds


@pytest.fixture(autouse=True)
def companion(hermes):
    hermes.enable_companion()


def test_the_cli_through_a_turn_an_approval_a_question_and_a_failure(hermes, bare):
    assert bare.harness()["profiles"][0]["companion"] == "enabled"
    send = hermes.terminal()
    send("SLOW SECRET")
    assert hermes.reaches("working")["state"] == "working"
    assert hermes.reaches("finished")["sessions"][0]["activity"] == "idle"
    for prompt, state in (("DANGER", "approval"), ("ASK", "question")):
        send(prompt)
        harness = hermes.reaches(state)
        (item,), (session,) = harness["attention"], harness["sessions"]
        assert (item["kind"], item["reason"]) == (state, "recursive delete" if state == "approval" else None)
        assert (bool(item["deadline"]), session["yolo"], session["context"]) == (
            True,
            False,
            {"tokens": 1000, "limit": 128_000},
        )
        send("")
        assert kinds(hermes.reaches("finished")) == []
    send("FAIL")
    assert hermes.reaches("failed")["state"] == "trouble"
    send("RECOVER")
    assert hermes.reaches("finished")["state"] == "ready"
    send("/exit")
    bare.until(lambda harness: harness["sessions"][0]["activity"] == "closed")
    written = "".join(path.read_text() for path in bare.root.glob("hermes-harness/*.json"))
    assert not [word for word in ("SECRET", "rm -rf", "Mock reply", "Which one") if word in written]


@pytest.mark.parametrize("prompt", ["SLOW", "BUSY"])
def test_an_interrupt_ends_the_turn_during_a_request_or_its_retries(hermes, bare, prompt):
    send = hermes.terminal()
    send(prompt)
    hermes.reaches("working")
    eventually(
        lambda: (
            prompt == "SLOW" or b"503" in hermes.screen or "503" in str(bare.lines(".hermes/logs/agent.log"))
        ),
        60,
    )
    send("\x03", enter=False)
    harness = bare.until(lambda harness: harness["state"] != "working")
    assert (harness["sessions"][0]["activity"], kinds(harness)) == ("idle", [])


@pytest.mark.parametrize("release", ["0.13.0", "0.19.0", "0.22.2"])
def test_a_kill_ends_an_approval_and_loses_its_turn(hermes, bare, release):
    hermes.terminal()("DANGER")
    hermes.reaches("approval")
    kill(hermes.cli)
    assert (bare.harness()["state"], causes_of(bare.harness())) == ("trouble", ["lost"])


def test_a_single_query_that_fails_is_reported_after_hermes_has_gone(hermes, bare):
    hermes.start("chat", "-Q", "-q", "FAIL").wait(180)
    assert (bare.harness()["state"], kinds(bare.harness())) == ("trouble", ["turn"])


def test_a_subagent_is_counted_but_not_listed(hermes, bare):
    hermes.terminal()("DELEGATE")
    hermes.reaches("working")
    harness = bare.until(
        lambda harness: len(hermes.query("SELECT 1 FROM sessions")) == 2 and harness["state"] == "ready"
    )
    assert len(harness["sessions"]) == 1
    assert harness["usage"]["models"][0]["tokens"] == harness["sessions"][0]["tokens"]


def test_a_gateway_with_no_environment_keeps_its_sessions_apart(hermes, bare):
    hermes.with_webhook(with_chat=True)
    gateway = hermes.gateway(
        env={name: hermes.env[name] for name in ("HOME", "HERMES_STATE_DB_GUARD_BYPASS")}
    )
    hermes.say("DANGER")
    (waiting,) = hermes.reaches("approval")["sessions"]
    hermes.post("SLOW")
    hermes.reaches("approval", "working")
    hermes.post("FAIL")
    harness = hermes.reaches("approval", "finished", "failed")
    assert (kinds(harness), harness["attention"][0]["sessionId"]) == (["approval", "turn"], waiting["id"])
    assert (waiting["surface"], waiting["pid"]) == ("ntfy", gateway.pid)
    time.sleep(2)  # a kill during a write would leave a database that only a writer can open
    kill(gateway)
    assert causes_of(bare.harness()) == ["lost", "died"]


def test_two_approvals_in_one_session_are_two_items_and_each_ends_with_its_answer(hermes, bare):
    hermes.with_webhook(with_chat=True)
    hermes.gateway(env=hermes.env | model.CHAT_KEY)
    hermes.say("BOTH")
    first, second = bare.until(lambda harness: len(harness["attention"]) > 1)["attention"]
    assert (first["sessionId"], first["reason"] == second["reason"]) == (second["sessionId"], False)
    hermes.say("/deny")  # which answers the oldest
    assert bare.until(lambda harness: len(harness["attention"]) < 2)["attention"] == [second]
    hermes.say("/approve")
    bare.until(lambda harness: "approval" not in kinds(harness))


@pytest.mark.parametrize("release", ["0.22.2"])
def test_hooks_that_run_in_another_process(hermes, bare, release):
    hermes.configure(plugins={"enabled": ["hermes-harness"], "isolation": "host"})
    send = hermes.terminal()
    send("DANGER")
    (session,) = hermes.reaches("approval")["sessions"]
    (state,) = bare.root.glob("hermes-harness/*.json")
    assert not state.name.startswith(f"p{hermes.cli.pid}-")
    send("")
    hermes.reaches("finished")
    send("FAIL")
    assert [item["sessionId"] for item in hermes.reaches("failed")["attention"]] == [session["id"]]


def test_an_approval_that_times_out_is_missed_until_the_next_prompt(hermes, bare):
    hermes.configure(approvals={"mode": "manual", "timeout": 3})
    send = hermes.terminal()
    send("DANGER")
    assert [item["cause"] for item in hermes.reaches("finished")["attention"]] == ["missed"]
    send("hello")
    bare.until(lambda harness: harness["state"] == "ready")


def test_a_continued_session_with_approvals_off(hermes, bare):
    hermes.chat("hello")
    send = hermes.terminal("-c", "--yolo")
    done = bare.run("hermes-harness", "go", "--no-toast", f"--session={bare.status()['currentSessionId']}")
    assert f"as pid {hermes.cli.pid}" in done.stderr
    send("again")
    harness = bare.until(lambda harness: harness["sessions"][0]["yolo"])
    assert [row["pid"] for row in harness["sessions"]] == [hermes.cli.pid]
