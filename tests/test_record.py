import os

import pytest

from tests.support.machine import RECORD


def test_foreign_fields_pass_through_and_ours_are_replaced(machine):
    foreign = {"id": "hermes", "snake_case": {"a": [1, None, 2.5]}, "foreign": 1, "padding": "é" * 140_000}
    machine.write(RECORD, foreign | {"installed": "no", "version": 3, "harness": "theirs"})
    status = machine.status()
    assert {name: status[name] for name in foreign} == foreign
    assert (status["installed"], status["harness"]["problems"]) == (True, [])


def test_wrong_types_are_named_and_the_rest_is_kept(machine):
    machine.write(RECORD, {"nodesTotal": "many", "nodes": "aaaa", "activeModel": "kept"})
    status = machine.status()
    assert (status["nodes"], status["nodesTotal"], status["activeModel"]) == ({}, 0, "kept")
    assert machine.problem("record").endswith("in nodes, nodesTotal")


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({}, (1, 2)),
        ({"nodesOnline": 3, "nodesTotal": 5.0}, (3, 5)),
        ({"nodesOnline": True, "nodesTotal": -1}, (1, 2)),
        ({"nodesOnline": 9, "nodesTotal": 2}, (1, 2)),
    ],
)
def test_node_counts_are_the_records_or_counted(machine, counts, expected):
    nodes = {"a": {"online": True, "host": "pi"}, "b": {"online": False}}
    machine.write(RECORD, {"nodes": nodes} | counts)
    status = machine.status()
    assert (status["nodes"], status["harness"]["nodesSource"]) == (nodes, "record")
    assert (status["nodesOnline"], status["nodesTotal"]) == expected


def test_its_age_is_its_own_word_or_else_the_files(machine):
    machine.write(RECORD, b'\xef\xbb\xbf{\r\n"updatedAt": "2026-01-02T03:04:05Z"}\r\n')
    machine.env["TZ"] = "UTC"
    assert '"recordUpdatedAt":"2026-01-02T03:04:05+00:00"' in machine.run("hermes-status").stdout
    os.utime(machine.write(RECORD, {}), (1e9, 1e9))
    assert '"recordUpdatedAt":"2001-09-09T01:46:40+00:00"' in machine.run("hermes-status").stdout


def test_it_is_looked_for_under_xdg_state_home(machine):
    machine.env["XDG_STATE_HOME"] = str(machine.home / "state")
    machine.write("state/omarchy/agents/usage/hermes.json", {"name": "Hermes"})
    assert machine.status()["name"] == "Hermes"


@pytest.mark.parametrize("number", ["NaN", "-Infinity", "1e999", "9" * 5000])
def test_a_number_that_would_spoil_the_output_is_refused(machine, number):
    machine.write(RECORD, f'{{"n": {number}}}')
    assert "number" in machine.problem("record")


def test_a_symlink_is_not_followed(machine):
    record = machine.write(RECORD, "")
    record.unlink()
    record.symlink_to(machine.write("elsewhere.json", {"name": "Hermes"}))
    assert "name" not in machine.status()
    assert "symlink" in machine.problem("record")


def test_either_half_of_its_session_beats_the_database(machine, database):
    database().session("stored")
    assert machine.status()["currentSessionId"] == "stored"
    machine.write(RECORD, {"currentSessionTitle": "Theirs"})
    status = machine.status()
    assert (status["currentSessionId"], status["currentSessionTitle"]) == ("", "Theirs")
    assert status["harness"]["sessionSource"] == "record"
