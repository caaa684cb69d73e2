import pytest

from tests.support.machine import kill, kinds


@pytest.fixture(autouse=True)
def companion(hermes):
    hermes.enable_companion()


def reaches(machine, *states):
    """Waits until the sessions' turns are in these states."""
    return machine.until(
        lambda harness: (
            sorted(row["turn"]["state"] for row in harness["sessions"] if row["turn"]) == sorted(states)
        )
    )


def test_the_cli_through_a_turn_an_approval_a_question_and_a_failure(hermes, bare):
    assert bare.harness()["profiles"][0]["companion"] == "enabled"
    send = hermes.terminal()
    send("SLOW SECRET")
    assert reaches(bare, "working")["state"] == "working"
    assert reaches(bare, "finished")["sessions"][0]["activity"] == "idle"
    for prompt, state in (("DANGER", "approval"), ("ASK", "question")):
        send(prompt)
        assert kinds(reaches(bare, state)) == [state]
        send("")
        assert kinds(reaches(bare, "finished")) == []
    send("FAIL")
    assert reaches(bare, "failed")["state"] == "trouble"
    send("RECOVER")
    assert reaches(bare, "finished")["state"] == "ready"
    send("/exit")
    bare.until(lambda harness: harness["sessions"][0]["activity"] == "closed")
    written = "".join(path.read_text() for path in bare.root.glob("hermes-harness/*.json"))
    assert not [word for word in ("SECRET", "rm -rf", "Mock reply", "Which one") if word in written]


@pytest.mark.parametrize("prompt", ["SLOW", "BUSY"])
def test_an_interrupt_ends_the_turn_during_a_request_or_its_retries(hermes, bare, prompt):
    send = hermes.terminal()
    send(prompt)
    reaches(bare, "working")
    send("\x03", enter=False)
    harness = bare.until(lambda harness: harness["state"] != "working")
    assert harness["sessions"][0]["activity"] == "idle"


@pytest.mark.parametrize("release", ["0.13.0", "0.19.0"])
def test_a_kill_clears_an_approval(hermes, bare, release):
    hermes.terminal()("DANGER")
    reaches(bare, "approval")
    kill(bare.children[0])
    assert (bare.harness()["state"], kinds(bare.harness())) == ("ready", [])


def test_a_single_query_that_fails_is_reported_after_hermes_has_gone(hermes, bare):
    hermes.start("chat", "-Q", "-q", "FAIL").wait(180)
    assert (bare.harness()["state"], kinds(bare.harness())) == ("trouble", ["turn"])


def test_a_subagent_is_counted_but_not_listed(hermes, bare):
    hermes.terminal()("DELEGATE")
    reaches(bare, "working")
    harness = bare.until(
        lambda harness: len(hermes.query("SELECT 1 FROM sessions")) == 2 and harness["state"] == "ready"
    )
    assert len(harness["sessions"]) == 1
    assert harness["usage"]["models"][0]["tokens"] > harness["sessions"][0]["tokens"]


def test_a_gateway_with_no_environment_keeps_its_sessions_apart(hermes, bare):
    hermes.with_webhook()
    gateway = hermes.gateway(env={name: hermes.env[name] for name in ("HOME", "HTTPS_PROXY", "NO_PROXY")})
    hermes.post("DANGER")
    (waiting,) = reaches(bare, "approval")["sessions"]
    hermes.post("SLOW")
    reaches(bare, "approval", "working")
    hermes.post("FAIL")
    harness = reaches(bare, "approval", "finished", "failed")
    assert (kinds(harness), harness["attention"][0]["sessionId"]) == (["approval", "turn"], waiting["id"])
    assert (waiting["surface"], waiting["pid"]) == ("webhook", gateway.pid)
    kill(gateway)
    assert kinds(bare.harness()) == ["gateway"]
