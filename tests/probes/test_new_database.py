"""A refresh can come between two of the statements with which Hermes creates its database."""

import sqlite3
from contextlib import closing

import pytest

VERSION = "CREATE TABLE schema_version (version);"
SESSIONS = "CREATE TABLE sessions (id, source, started_at);"


def create(machine, script):
    machine.root.mkdir(exist_ok=True)
    with closing(sqlite3.connect(machine.root / "state.db")) as db:
        db.executescript(script)


@pytest.mark.parametrize("script", [VERSION, VERSION + SESSIONS])
def test_one_that_is_half_created_is_no_problem(machine, script):
    create(machine, script)
    harness = machine.harness()
    assert (harness["problems"], harness["sessions"]) == ([], [])


def test_one_that_has_lost_its_messages_is_a_problem(machine):
    create(machine, VERSION + SESSIONS + "INSERT INTO sessions VALUES ('s', 'cli', 1);")
    (problem,) = machine.harness()["problems"]
    assert "state.db" in problem["message"]
