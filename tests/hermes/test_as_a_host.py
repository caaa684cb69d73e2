import subprocess

from tests.support.machine import kinds


def test_an_approval_and_its_answer_reach_another_machine(hermes, bare, far):
    hermes.enable_companion()
    watch = bare.spawn(*bare.command("hermes-status", "--watch", "--repeat"), stdout=subprocess.PIPE)
    far.spawn(*far.command("hermes-harness", "receive", "box"), stdin=watch.stdout)
    send = hermes.terminal()
    send("DANGER SECRET")
    (item,) = far.until(kinds)["attention"]
    assert (item["kind"], item["reason"], item["host"]) == ("approval", "recursive delete", "box")
    send("")
    harness = far.until(lambda harness: harness["state"] == "ready")
    (host,) = harness["hosts"]
    assert (harness["problems"], host["problems"], host["usage"]["month"]["tokens"] > 0) == ([], [], True)
    assert "SECRET" not in "".join(far.lines(".local/state/hermes-harness/hosts/box.json"))
