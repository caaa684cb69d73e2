"""Hermes 0.22.7 and later run every turn in the gateway. Modelled from its source, as no build can be had."""

import pytest

from tests.support.machine import kinds

SESSION = f"local-{'a' * 64}"


@pytest.fixture
def store(database):
    made = database(release=23)
    made.session(SESSION, source="local", created_source="tui")
    return made


def row(machine):
    (session,) = machine.harness()["sessions"]
    assert "SECRET" not in machine.output()
    return session


def test_the_pid_is_the_clients_and_a_detached_session_has_none(machine, store):
    gateway, client = machine.gateway(), machine.process()
    machine.record_turn(SESSION, "approval", gateway.pid, platform="local")
    machine.write(
        ".hermes/runtime/active_sessions.json", {"entries": [{"session_id": SESSION, "pid": client.pid}]}
    )
    session = row(machine)
    assert (session["pid"], session["source"], session["surface"], session["turn"]["inTerminal"]) == (
        client.pid,
        "tui",
        "tui",
        True,
    )
    machine.write(".hermes/runtime/active_sessions.json", {"entries": []})
    assert (row(machine)["activity"], row(machine)["pid"]) == ("waiting", None)


def test_a_started_turn_and_the_queue_need_no_companion(machine, store):
    for status in ("started", "queued", "queued"):
        store.admit(SESSION, status)
    assert row(machine)["activity"] == "unknown"  # its gateway is gone
    machine.gateway()
    assert (row(machine)["activity"], row(machine)["queued"]) == ("working", 2)


@pytest.mark.parametrize(
    ("admissions", "causes"),
    [
        ([("terminal", "failed")], ["failed"]),
        ([("terminal", "failed"), ("terminal", "steered")], ["failed"]),
        ([("terminal", "failed"), ("terminal", "completed")], []),
        ([("terminal", "failed"), ("started", None)], []),
        ([("terminal", "interrupted")], []),
        ([("unknown", None), ("queued", None)], ["lost"]),
    ],
)
def test_failed_and_lost_turns(machine, store, admissions, causes):
    for admission in admissions:
        store.admit(SESSION, *admission)
    assert [item["cause"] for item in machine.harness()["attention"]] == causes


def test_a_failure_is_one_item_with_or_without_the_companion(machine, store):
    store.admit(SESSION, "terminal", "failed")
    before = machine.harness()["attention"]
    machine.record_turn(SESSION, "failed", machine.gateway().pid)
    assert machine.harness()["attention"] == before


def test_a_lost_turn_ends_with_a_reset_and_the_next_turn_belongs_to_the_new_session(machine, store):
    machine.gateway()
    store.admit(SESSION, "unknown")
    store.db.execute("UPDATE sessions SET ended_at = unixepoch(), end_reason = 'session_reset'")
    store.session("next", 1, source="local", created_source="tui")
    store.admit(SESSION, "started", continued_as=["next"])
    harness = machine.harness()
    activities = {session["id"]: session["activity"] for session in harness["sessions"]}
    assert (activities, kinds(harness)) == ({"next": "working", SESSION: "closed"}, [])


def test_a_lost_turn_is_listed_however_old(machine, store):
    store.admit(SESSION, "unknown")
    for number in range(20):
        store.session(f"s{number}", 1)
    assert kinds(machine.harness()) == ["turn"]
