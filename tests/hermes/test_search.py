"""A search of what real Hermes stores."""

import json

LATE = "SELECT instr(content, 'line00999') FROM messages WHERE role = 'tool'"


def test_a_prompt_a_command_and_the_end_of_a_long_result_are_found(hermes, bare):
    def found(*words):
        done = bare.run("hermes-harness", "find", *words)
        assert (done.returncode, done.stderr, "SECRET" in done.stdout) == (0, "", False)
        return [row["id"] for row in json.loads(done.stdout)]

    hermes.chat("SECRET zebra 部署计划 VERBOSE")
    (ran,) = found("zebra")
    hermes.chat("SECRET line00999")
    assert hermes.query(LATE)[0][0] > 8192
    assert not hermes.query("SELECT 1 FROM messages WHERE content LIKE '%seq %'")
    assert found("seq") == found("部署") == found("zebra", "seq", "line00999") == [ran]
    assert found("line00999")[1:] == [ran]
    assert found("ine00998") == []
