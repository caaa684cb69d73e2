import json

import jsonschema
import pytest

from hermes_harness import safe_io
from hermes_harness.base.environment import Environment
from hermes_harness.base.errors import SourceError
from hermes_harness.probes.state_db import search
from tests.support.machine import CLOSED_DEFINITIONS, SCHEMA

SESSIONS = jsonschema.Draft202012Validator(
    CLOSED_DEFINITIONS | SCHEMA["$defs"]["harness"]["properties"]["sessions"]
)


def find(machine, *words):
    done = machine.run("hermes-harness", "find", *words)
    assert (done.returncode, done.stderr, "SECRET" in done.stdout) == (0, "", False)
    SESSIONS.validate(found := json.loads(done.stdout))
    return found


def ids(machine, *words):
    return [row["id"] for row in find(machine, *words)]


@pytest.fixture(params=[True, False], ids=["indexed", "no index"])
def store(database, request):
    return database(searchable=request.param)


def said(store, name, text, age=60, **columns):
    store.session(name, age, **{"title": None} | columns)
    store.message(name, age, "user", f"SECRET {text}")


def test_by_title_folder_and_text_in_every_profile(machine, database, store):
    said(store, "titled", "", 300, title="Deploy plan")
    said(store, "placed", "", 200, cwd="/srv/deployment")
    said(store, "other", "nothing of the kind", 50)
    said(database(machine.profile("work"), searchable=True), "spoken", "how do I deploy it?", 100)
    found = find(machine, "DEPLOY")
    assert [(row["profile"], row["id"]) for row in found] == [
        ("work", "spoken"),
        ("default", "placed"),
        ("default", "titled"),
    ]
    assert found == [row for row in machine.harness()["sessions"] if row["id"] != "other"]


def test_every_word_must_be_there(machine, store):
    said(store, "mixed", "renew the certificate", cwd="/srv/website")
    said(store, "elsewhere", "renew the certificate")
    said(store, "silent", "", cwd="/srv/website")
    assert ids(machine, "website", "certif") == ids(machine, "certif website") == ["mixed"]


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ('"quoted', 'a "quoted word'),
        ("it's", "it's here"),
        ("%", "up 5% today"),
        ("100%", "is 100% sure"),
        ("_", "snake_case"),
        ("AND", "this and that"),
        ("NOT", "not this"),
        ("NEAR(", "near( it"),
        ("content:x", "content:x"),
        ("*", "2 * 3"),
        ("-rf", "rm -rf"),
        ("部署计划", "请写一个部署计划吧"),
        ("部署", "请写一个部署计划吧"),
        ("デプロイ web", "webをデプロイする"),
        ("café", "au café"),
    ],
)
def test_what_is_typed_stays_text(machine, store, typed, text):
    said(store, "spoken", text, 10)
    said(store, "titled", "", 20, title=text)
    said(store, "other", "1000 plain words", 30, title="plain words")
    assert ids(machine, "--", typed) == ["spoken", "titled"]


def test_a_match_is_the_conversation_that_it_belongs_to(machine, store):
    said(store, "first", "needle", 900, end_reason="compression")
    said(store, "continued", "", 800, parent_session_id="first")
    said(store, "boss", "", 700)
    said(store, "helper", "needle", 600, source="subagent", parent_session_id="boss")
    said(store, "run", "needle", 500, source="cron", title="needle")
    assert ids(machine, "needle") == ["boss", "continued"]


def test_words_may_be_spread_over_a_conversations_links_and_subagents_but_not_its_branches(machine, store):
    said(store, "first", "certificate", 900, end_reason="compression")
    said(store, "continued", "", 800, parent_session_id="first", title="Website")
    said(store, "helper", "nginx", 600, source="subagent", parent_session_id="continued")
    said(store, "branch", "apache", parent_session_id="continued", model_config='{"_branched_from": "x"}')
    assert ids(machine, "website", "certificate", "nginx") == ["continued"]
    assert ids(machine, "website", "apache") == []


def test_case_is_ignored_in_every_alphabet(machine, store):
    said(store, "old", "Änderung: СЕРВЕР упал", 900, title="Deploy")
    store.session("busy")
    for _ in range(search.SAMPLE):
        store.message("busy", content="сервер änderung")
    assert ids(machine, "deploy", "сервер", "Упал", "änderung") == ["old"]


def test_an_old_archived_session_is_found_and_can_be_resumed(machine, desk, store):
    said(store, "old", "needle", 9e6, archived=1)
    for number in range(20):
        store.session(f"new{number}")
    assert ids(machine, "needle") == ["old"]
    assert machine.harness()["profiles"][0]["sessionCount"] == 21
    machine.act("go", "--session", "old")
    assert desk.launches()[0].endswith("[--resume][old]")


def test_cached_folders_follow_new_moved_and_deleted_sessions(machine, store):
    for name in ("moved", "deleted", "kept"):
        said(store, name, "", cwd="/srv/alpha")
    assert len(ids(machine, "alpha")) == 3
    store.db.execute("UPDATE sessions SET cwd = '/srv/beta' WHERE id = 'moved'")
    store.message("moved")
    said(store, "new", "", 30, cwd="/srv/beta")
    assert (sorted(ids(machine, "alpha")), ids(machine, "beta")) == (["deleted", "kept"], ["moved", "new"])
    store.db.execute("DELETE FROM sessions WHERE id = 'deleted'")
    assert ids(machine, "alpha") == ["kept"]


def test_the_newest_thirty_are_given(machine, store):
    for number in range(40):
        said(store, f"s{number}", "needle", 100 - number)
    assert ids(machine, "needle") == [f"s{number}" for number in range(39, 9, -1)]


def test_text_and_private(machine, store):
    said(store, "one", "needle", title="Plan", cwd="/srv/site")
    assert machine.run("hermes-harness", "find", "--format=text", "needle").stdout.startswith("one  Plan  (")
    assert machine.run("hermes-harness", "find", "--format=text", "hay").stdout == "No session matches.\n"
    assert [(row["title"], row["cwd"]) for row in find(machine, "--private", "needle")] == [("Session", None)]


def test_a_profile_that_cannot_be_searched_costs_only_itself(machine, store):
    said(store, "one", "needle")
    machine.write(machine.profile("work") / "state.db", "not a database, and long enough to say so")
    done = machine.run("hermes-harness", "find", "needle")
    assert (done.returncode, [row["id"] for row in json.loads(done.stdout)]) == (1, ["one"])
    assert "work/state.db is corrupt" in done.stderr


@pytest.mark.parametrize("words", [[], [" "], list("abcdefghijk"), ["x" * 201]])
def test_too_little_or_too_much_is_a_wrong_call(machine, words):
    done = machine.run("hermes-harness", "find", *words)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


def test_a_word_inside_unspaced_text(machine, store):
    said(store, "spoken", "请帮我修复docker容器的问题")
    said(store, "other", "请帮我")
    assert ids(machine, "docker") == ids(machine, "docker", "容器") == ["spoken"]


@pytest.mark.parametrize(
    ("session", "role", "text"),
    [
        ("chat", "tool", "hay " * 3000 + "NEEDLE"),
        ("chat", "tool", "hay " * 2047 + "needle"),
        ("chat", "tool", "请帮我修复needle容器的问题"),
        ("helper", "assistant", "请帮我修复needle容器的问题"),
    ],
    ids=["late in a result", "across the cut", "a tool's unspaced text", "a subagent's unspaced text"],
)
def test_text_that_hermes_indexes_only_in_part_is_not_taken_for_no_match(machine, store, session, role, text):
    said(store, "chat", "look for it")
    store.session("helper", source="subagent", parent_session_id="chat", title=None)
    store.message(session, role=role, content=text)
    said(store, "later", "look elsewhere")
    assert ids(machine, "needle") == ids(machine, "look", "needle") == ["chat"]
    assert ids(machine, "needle", "elsewhere") == []


def test_a_short_word_in_unspaced_text_beside_one_that_is_not_indexed(machine, store):
    said(store, "chat", "请帮我修复db容器的问题")
    store.message("chat", role="tool", content="hay " * 3000 + "needle")
    assert ids(machine, "db", "needle") == ["chat"]


def test_a_word_that_begins_a_line_or_a_column_of_a_tools_result(machine, store):
    said(store, "chat", "look")
    store.message("chat", role="tool", content=json.dumps({"output": "hay\nNeedles\tpin"}))
    assert ids(machine, "needle") == ids(machine, "pin") == ids(machine, "pin", "needles") == ["chat"]


def test_the_first_letter_of_a_word_is_not_taken_for_an_escape(machine, database):
    store = database(searchable=True)
    said(store, "chat", "look")
    store.message("chat", role="tool", content=json.dumps({"output": "near the table"}))
    assert ids(machine, "ear") == ids(machine, "able") == []


def test_a_commoner_word_is_found_inside_a_longer_one_although_it_is_rare_too(machine, store):
    said(store, "chat", "redeploy the needle")
    for number in range(2):
        store.session(f"other{number}")
        store.message(f"other{number}", content="deploy")
    assert ids(machine, "needle", "deploy") == ["chat"]


def test_by_id_or_its_beginning(machine, store):
    for name in ("20261225_083822_2bfa59", "20261226_000000_aaaaaa"):
        said(store, name, "")
    assert ids(machine, "20261225_083822_2bfa59") == ids(machine, "20261225_08") == ["20261225_083822_2bfa59"]
    assert ids(machine, "2026") == []


def test_words_spread_over_a_title_and_messages_among_thousands(machine, store):
    said(store, "old", "renew it", 9000, title="Website")
    store.message("old", 8999, content="the certificate")
    store.session("busy")
    for _ in range(5001):
        store.message("busy", content="renew this and that")
    assert ids(machine, "website", "renew") == ids(machine, "renew", "certificate") == ["old"]


@pytest.mark.parametrize(
    "harm",
    [
        "DELETE FROM messages_fts WHERE rowid = 2; DELETE FROM messages_fts_trigram WHERE rowid = 2",
        "DELETE FROM messages_fts_trigram WHERE rowid = 2",
        "DELETE FROM messages_fts; DELETE FROM messages_fts_trigram",
        "UPDATE messages_fts_data SET block = x'ffffffff' WHERE id > 1; DROP TABLE messages_fts_trigram_data",
    ],
    ids=["a gap", "no trigrams, as for a tool", "behind", "damaged"],
)
def test_what_the_index_lacks_is_found_by_reading(machine, database, harm):
    store = database(searchable=True)
    said(store, "first", "a needle 部署计划", 90)
    said(store, "second", "a needle 部署计划", 60)
    store.db.executescript(harm)
    assert ids(machine, "needle") == ids(machine, "部署计划") == ["second", "first"]


def test_a_locked_database_is_not_taken_for_no_match(machine, database):
    store = database(journal="delete")
    store.db.execute("BEGIN EXCLUSIVE")
    done = machine.run("hermes-harness", "find", "--format=text", "needle")
    assert (done.returncode, done.stdout) == (1, "Not everything could be searched.\n")
    assert "Could not search" in done.stderr


def test_a_scan_that_runs_out_of_time_gives_the_newest_matches_and_says_so(machine, store, monkeypatch):
    said(store, "old", "🚀", 900)
    store.db.executemany(
        "INSERT INTO messages (session_id, role, timestamp) VALUES ('old', 'user', 0)", [()] * 50_000
    )
    said(store, "new", "🚀")
    said(store, "newer", "🚀")
    monkeypatch.setattr(safe_io, "QUERY_SECONDS", 0)
    with pytest.raises(SourceError, match="older history") as raised:
        search.read(Environment(machine.env), str(store.path), ["🚀"])
    assert raised.value.salvaged == ["newer", "new"]
