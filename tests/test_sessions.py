import json
import os
import re
import time

import pytest

from hermes_harness.base.environment import Environment
from hermes_harness.probes.state_db.high_water import STEP
from hermes_harness.probes.state_db.history import History
from hermes_harness.probes.state_db.lineage import Lineage
from hermes_harness.probes.state_db.schema import Schema
from tests.support.machine import kill

DAY = 86_400


def listed(machine):
    return [row["id"] for row in machine.harness()["sessions"]]


def activities(machine):
    return {row["id"]: row["activity"] for row in machine.harness()["sessions"]}


@pytest.mark.parametrize("release", [13, 16, 19, 20, 22])
@pytest.mark.parametrize("journal", ["wal", "delete"])
def test_every_schema_gives_its_sessions(machine, database, release, journal):
    counters = {"input_tokens": 600, "output_tokens": 50, "cache_read_tokens": 400, "cache_write_tokens": 7}
    database(release=release, journal=journal).session("one", title="Plan", reasoning_tokens=10, **counters)
    harness = machine.harness()
    assert [(row["title"], row["model"], row["tokens"]) for row in harness["sessions"]] == [
        ("Plan", "demo", 1057)
    ]
    assert harness["problems"] == []


def test_a_database_in_an_oddly_named_home_is_found(machine, database):
    machine.env["HERMES_HOME"] = str(machine.home / "é ?#%41")
    database(machine.home / "é ?#%41").session("one")
    assert listed(machine) == ["one"]


def test_the_last_message_decides_the_order(machine, database):
    store = database()
    store.session("old", 3 * DAY, 1)
    store.session("new", 600)
    store.session("touched", 2 * DAY, last_activity_at=time.time() - 300)
    assert listed(machine) == ["old", "touched", "new"]


def test_what_is_not_a_conversation_is_not_listed(machine, database):
    store = database()
    store.session("parent", 600)
    for number in range(12):
        store.session(f"child{number}", parent_session_id="parent")
    store.session("orphan", model_config='{"_delegate_from": "gone"}')
    for source in ("cron", "kanban", "tool", "oneshot"):
        store.session(source, source=source)
    store.session("empty", None)
    for column in ("archived", "auto_archived", "hidden"):
        store.session(column, **{column: 1})
    assert listed(machine) == ["parent"]


def test_branches_and_resets_are_conversations(machine, database):
    store = database()
    store.session("trunk", 9, end_reason="branched")
    store.session("old-branch", 8, parent_session_id="trunk")
    store.session("other", 7, model_config="not json")
    store.session("branch", 6, parent_session_id="other", model_config='{"_branched_from": "other"}')
    store.session("reset", 5, parent_session_id="other", model_config='{"_reset_from": "other"}')
    store.session("chat", 4, end_reason="idle", session_key="dm")
    store.session("old-reset", 3, parent_session_id="chat", session_key="dm")
    assert listed(machine) == ["old-reset", "chat", "reset", "branch", "other", "old-branch", "trunk"]


def test_a_compressed_chain_is_its_newest_link(machine, database):
    store = database()
    store.session("first", 900, end_reason="compression", title="Plan")
    store.session("helper", 800, parent_session_id="first", end_reason="compression")
    store.session("helper2", 700, parent_session_id="helper")
    store.session("second", 600, parent_session_id="first", end_reason="compression", title=None)
    store.session("third", None, parent_session_id="second", title=None)
    store.lease("first", machine.process().pid)
    (row,) = machine.harness()["sessions"]
    assert (row["id"], row["title"], row["activity"]) == ("third", "Plan", "working")


def test_a_cycle_of_parents_does_no_harm(machine, database):
    store = database()
    store.session("a", parent_session_id="b", end_reason="compression")
    store.session("b", parent_session_id="a", end_reason="compression")
    store.session("sound")
    assert listed(machine) == ["sound"]


def test_an_untitled_session_gets_a_label_and_bad_bytes_are_replaced(machine, database):
    store = database()
    store.session("untitled", 1, title=None, cwd="/srv/website")
    store.session("damaged", 2, title=b"caf\xe9\n" + b"x" * 1000)
    untitled, damaged = (row["title"] for row in machine.harness()["sessions"])
    assert re.fullmatch(r"CLI, \w{3} \d+ \d\d:\d\d", untitled)
    assert (damaged[:6], len(damaged)) == ("caf\ufffd x", 200)


def test_colour_codes_take_no_room_in_a_title(machine, database):
    database().session("coloured", title="\x1b[31mab\x1b[0m" * 50)
    assert machine.harness()["sessions"][0]["title"] == "ab" * 50


def test_activity_comes_from_evidence_alone(machine, database):
    store, alive, dead = database(), machine.process(), machine.process()
    kill(dead)
    store.session("month-old", 30 * DAY)
    store.session("just-replied", 5)
    store.session("ended", ended_at=time.time())
    for name in ("leased", "expired", "crashed", "open", "left", "reused"):
        store.session(name)
    store.lease("leased", alive.pid)
    store.lease("expired", alive.pid, expires_in=-1)
    store.lease("crashed", dead.pid)
    uptime = time.clock_gettime(time.CLOCK_BOOTTIME)
    started = time.time() - uptime + machine.start_ticks(alive.pid) / os.sysconf("SC_CLK_TCK")
    entries = [
        ("open", alive.pid, started),
        ("left", dead.pid, started),
        ("reused", alive.pid, started - 500),
    ]
    fields = ("session_id", "pid", "process_start_time")
    registry = {"entries": [dict(zip(fields, entry, strict=True)) for entry in entries]}
    machine.write(".hermes/runtime/active_sessions.json", json.dumps(registry))
    known = {name: activity for name, activity in activities(machine).items() if activity != "unknown"}
    assert (known, len(listed(machine))) == ({"ended": "closed", "leased": "working", "open": "idle"}, 9)
    assert machine.harness()["state"] == "working"


def test_the_cap_never_cuts_a_busy_session(machine, database):
    store, pid = database(), machine.process().pid
    store.session("leased", 40 * DAY)
    store.session("waiting", 50 * DAY)
    for number in range(40):
        store.session(f"s{number}")
    store.lease("leased", pid)
    machine.record_turn("waiting", "approval", pid)
    assert listed(machine)[15:] == ["leased", "waiting"]


@pytest.mark.parametrize("messages_since", [0, STEP + 1])
def test_a_long_history_is_ranked_exactly_through_the_shortlist(machine, database, messages_since):
    store = database()
    store.db.execute("BEGIN")
    for number in range(700):
        store.session(f"s{number}", *[(800 - number) * DAY] * 3)
        store.session(f"cron{number}", 20 * DAY, source="cron")
        store.session(f"helper{number}", 20 * DAY, parent_session_id="s5")
    store.db.execute("COMMIT")
    assert listed(machine) == [f"s{number}" for number in range(699, 684, -1)]
    store.message("s0")
    store.session("fresh", 30)
    for _ in range(messages_since):
        store.message("s1", 900 * DAY)  # as an import of old history does
    assert listed(machine)[:3] == ["s0", "fresh", "s699"]


@pytest.mark.parametrize("release", [16, 22])
@pytest.mark.parametrize("crowd", [{"source": "kanban"}, {"archived": 1}, {"parent_session_id": "s0"}])
def test_no_crowd_keeps_the_users_sessions_out(machine, database, release, crowd):
    store = database(release=release)
    store.db.execute("BEGIN")
    for number in range(20):
        store.session(f"s{number}", (30 + number) * DAY)
    for number in range(400):
        store.session(f"crowd{number}", 9 * DAY, **crowd)
    store.db.execute("COMMIT")
    for _cold_then_cached in range(2):
        assert listed(machine) == [f"s{number}" for number in range(15)]


def test_archiving_and_activity_without_a_message_reach_past_the_shortlist(machine, database):
    store = database()
    for number in range(300):
        store.session(f"s{number}", (30 + number) * DAY)
    assert listed(machine)[0] == "s0"
    store.db.execute("UPDATE sessions SET last_activity_at = ? WHERE id = 's299'", [time.time()])
    assert listed(machine)[:2] == ["s299", "s0"]
    store.db.execute("UPDATE sessions SET archived = 1 WHERE rowid <= 250")
    assert listed(machine) == ["s299", *(f"s{number}" for number in range(250, 264))]
    store.db.execute("UPDATE sessions SET archived = 0 WHERE id = 's7'")
    assert listed(machine)[:2] == ["s299", "s7"]


def test_a_title_that_is_a_prompt_gives_way_to_a_label(machine, database):
    store = database()
    store.session("derived", title="Mail SECRET to…", title_source="derived")
    store.session("imported", title="Imported from Codex: SECRET", title_source="user")
    for name, title in (("branch", "Mail SECRET to… #2"), ("named", "Plan #2")):
        store.session(name, title=title, title_source="user")
        store.message(name, 100, role="user", content="Mail SECRET to the team")
    titles = sorted(row["title"][:4] for row in machine.harness()["sessions"])
    assert (titles, "SECRET" in machine.output()) == (["CLI,"] * 3 + ["Plan"], False)


@pytest.mark.parametrize("evidence", ["lease", "delegation"])
def test_a_subagent_in_the_background_keeps_its_parent_working(machine, database, evidence):
    store, child = database(), machine.process()
    store.session("parent")
    store.session("child", source="subagent", parent_session_id="parent")
    if evidence == "lease":
        store.lease("child", child.pid, platform="subagent")
    else:
        row = [child.pid, machine.start_ticks(child.pid)]
        store.db.execute("INSERT INTO async_delegations VALUES ('parent', 'running', ?, ?, '')", row)
    assert activities(machine) == {"parent": "working"}
    kill(child)
    assert activities(machine) == {"parent": "unknown"}


def test_a_database_that_is_a_symlink_to_credentials_is_refused(machine):
    (machine.root / "state.db").symlink_to(machine.write(".hermes/auth.json", "{}"))
    assert "credentials" in machine.problem("sessions")


def test_a_row_in_the_wal_is_seen_and_the_sidecars_stay(machine, database):
    store = database()
    store.db.execute("PRAGMA wal_autocheckpoint = 0")
    store.session("only-in-wal")

    def inodes():
        return [os.stat(f"{store.path}-{name}").st_ino for name in ("wal", "shm")]

    before = inodes()
    assert store.path.stat().st_size <= 4096
    assert "only-in-wal" in machine.run("hermes-status").stdout
    assert all(listed(machine) == ["only-in-wal"] for _ in range(100))
    assert inodes() == before


def test_a_locked_database_costs_only_its_profile(machine, database):
    locked = database(journal="delete")
    locked.session("mine")
    database(machine.profile("work")).session("theirs", input_tokens=5)
    locked.db.execute("BEGIN EXCLUSIVE")
    harness = machine.harness()
    assert ([row["id"] for row in harness["sessions"]], harness["usage"]["incomplete"]) == (["theirs"], True)
    assert "locked" in machine.problem("sessions")


def test_a_query_past_its_deadline_is_given_up(machine, database, monkeypatch):
    monkeypatch.setattr("hermes_harness.safe_io.QUERY_SECONDS", 0)
    store = database()
    for number in range(3000):
        store.session(f"s{number}")
    assert "took more than" in machine.problem("sessions")


def test_ranking_does_less_work_than_a_pass_over_the_sessions(machine, database):
    """Counted in SQLite's own steps, since its releases plan one query differently."""
    store, env, steps = database(), Environment(machine.env), []
    store.db.execute("BEGIN")
    for number in range(1000):
        store.session(f"s{number}", *[(1010 - number) * DAY] * 50)
    store.db.execute("COMMIT")
    schema = Schema(store.db)

    def latest():
        history = History(env, store.db, str(store.path), schema)
        chains = history.latest(Lineage(store.db, schema))
        history.store()
        return chains

    first = latest()
    store.db.set_progress_handler(lambda: steps.append(100), 100)
    assert (latest(), len(first)) == (first, 15)
    assert sum(steps) < 10_000
