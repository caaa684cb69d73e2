import json

import pytest

from tests.support.machine import SCHEMA, VALIDATOR

SESSIONS = VALIDATOR.evolve(
    schema={"$defs": VALIDATOR.schema["$defs"]} | SCHEMA["$defs"]["harness"]["properties"]["sessions"]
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
