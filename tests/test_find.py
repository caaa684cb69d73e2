import json

import jsonschema
import pytest

from hermes_harness.base.environment import Environment
from hermes_harness.base.errors import SourceError
from hermes_harness.probes.state_db import search
from hermes_harness.probes.state_db.matching import Word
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


@pytest.fixture
def store(database):
    return database(searchable=True)


def matches(machine, store, *words, limit=30, is_glance=False):
    query = search.Query([Word(word) for word in words], limit, is_glance)
    return search.read(Environment(machine.env), str(store.path), query)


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
        ("c++", "in C++20"),
        ("a[0]?b", "x = a[0]?b"),
        ('say"hi', 'say"hi"'),
        ("C:\\Users\\Änne", "c:\\users\\änne"),
        ("(docker),", "Docker's"),
        ("🚀", "off 🚀"),
        ("СЕРВЕР", "сервер упал"),
        ("docker", "请帮我修复docker容器的问题"),
        ("db", "请帮我修复db容器的问题"),
    ],
)
def test_what_is_typed_stays_text(machine, store, typed, text):
    said(store, "spoken", text)
    said(store, "titled", "", title=text)
    for name in ("ran", "got", "pictured"):
        said(store, name, "")
    store.command("ran", text)
    store.message("got", role="tool", content=json.dumps(text))
    store.message("pictured", content="\0json:" + json.dumps([text]))
    said(store, "other", "1000 plain words", title="plain words")
    assert set(matches(machine, store, *typed.split())) == {"spoken", "titled", "ran", "got", "pictured"}


@pytest.mark.parametrize(
    ("text", "found", "not_found"),
    [
        ("near the table", ["near", "tab", "TABLE."], ["ear", "able", "ne", "tables"]),
        ("go_to db2", ["go", "to", "db2", "go_to"], ["db", "o_t"]),
        ("hay\nNeedles\tpin→arrow", ["needle", "pin", "arrow"], ["eedle"]),
        ("\x1b[01;31m\x1b[Kfailed\x1b[0mok", ["failed", "ok"], ["ailed"]),
        ("an\near, C:\\table", ["ear", "table"], ["near"]),
        ("Änderung\fécole οδος", ["école", "ΟΔΟΣ"], ["nderung", "cole"]),
        ("a\fnumbat", ["numbat"], []),
        ("10min", ["10min"], ["in", "10"]),
        ("hay " * 3000 + "needle", ["needle"], []),
    ],
    ids=[
        "starts",
        "short words",
        "escapes",
        "colours",
        "backslashes",
        "accents",
        "a form feed",
        "no colour",
        "late in a result",
    ],
)
def test_a_word_is_sought_at_the_start_of_a_word(machine, store, text, found, not_found):
    for name in "123":
        store.session(name, None, title=None)
    store.message("1", content=text)
    store.message("2", role="tool", content=json.dumps({"output": text}))
    store.command("3", text)
    counts = {word: len(matches(machine, store, word)) for word in found + not_found}
    assert counts == dict.fromkeys(found, 3) | dict.fromkeys(not_found, 0)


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


def test_an_old_archived_session_is_found_and_can_be_resumed(machine, desk, store):
    said(store, "old", "needle", 9e6, archived=1)
    for number in range(20):
        store.session(f"new{number}")
    assert ids(machine, "needle") == ["old"]
    assert machine.harness()["profiles"][0]["sessionCount"] == 21
    machine.act("go", "--session", "old")
    assert desk.launches()[0].endswith("[--resume][old]")


def test_a_folder_may_be_written_from_home(machine, store):
    said(store, "api", "", cwd=f"{machine.home}/src/api")
    said(store, "web", "", cwd=f"{machine.home}/src/web")
    assert ids(machine, "~/src/api") == ids(machine, "src/api/") == ["api"]


def test_it_says_when_there_are_more_than_the_limit(machine, database, store):
    def listed(*args):
        done = machine.run("hermes-harness", "find", *args)
        assert done.returncode == 0
        return [row["id"] for row in json.loads(done.stdout)], "there are more" in done.stderr

    for number in range(45):
        said(store, f"s{number}", "", 100 + number, cwd="/srv/acme/api")
    said(database(machine.profile("work")), "work", "acme/api", 500)
    own = [f"s{number}" for number in range(45)]
    assert listed("acme/api") == listed() == ([*own[:30], "work"], True)
    assert listed("--limit=45", "acme/api") == (own, True)
    assert listed("--limit=46", "acme/api") == ([*own, "work"], False)
    assert listed("--profile=work") == (["work"], False)


def test_a_command_is_found_however_common_its_word_is(machine, store):
    said(store, "old", "quokka", 9000)
    store.command("old", "docker ps", 8999)
    for number in range(400):
        said(store, f"s{number}", "docker")
    assert ids(machine, "quokka", "docker") == ["old"]


def test_a_word_late_in_a_result_is_found_beside_another_match(machine, store):
    said(store, "late", "look", 90)
    store.message("late", 89, "tool", "hay " * 3000 + "needle")
    said(store, "plain", "needle")
    assert ids(machine, "needle") == ["plain", "late"]


def test_a_glance_has_old_matches_by_title_and_from_the_index(machine, store):
    said(store, "titled", "", 9000, title="Needles")
    said(store, "spoken", "a needle", 8000)
    for number in range(40):
        said(store, f"s{number}", "hay")
    assert set(matches(machine, store, "needle", is_glance=True)) == {"titled", "spoken"}


def test_a_pinned_session_stays_listed(machine, store):
    def old_ones():
        return [row["id"] for row in machine.harness()["sessions"][15:]]

    store.session("pinned", 9000, pinned=1)
    store.session("other", 8000)
    for number in range(15):
        store.session(f"new{number}")
    assert old_ones() == ["pinned"]
    store.db.execute("UPDATE sessions SET pinned = id = 'other'")
    assert old_ones() == ["other"]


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


@pytest.mark.parametrize("words", [["--limit=0"], ["--profile=none"], list("abcdefghijk"), ["x" * 201]])
def test_a_wrong_call(machine, words):
    done = machine.run("hermes-harness", "find", *words)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


def test_by_id_or_its_beginning(machine, store):
    for name in ("20261225_083822_2bfa59", "20261226_000000_aaaaaa"):
        said(store, name, "")
    assert ids(machine, "20261225_083822_2bfa59") == ids(machine, "20261225_08") == ["20261225_083822_2bfa59"]
    assert ids(machine, "2026") == []


def test_a_locked_database_is_not_taken_for_no_match(machine, database):
    store = database(journal="delete")
    store.db.execute("BEGIN EXCLUSIVE")
    done = machine.run("hermes-harness", "find", "--format=text", "needle")
    assert (done.returncode, done.stdout) == (1, "Not everything could be searched.\n")
    assert "Could not search" in done.stderr


def test_a_search_that_runs_out_of_time_gives_what_it_has_and_says_so(machine, store, monkeypatch):
    said(store, "old", "🚀", 900)
    for number in range(search.PROPOSED):
        said(store, f"s{number}", "")
    said(store, "new", "🚀")
    monkeypatch.setattr(search, "SECONDS", 0)
    with pytest.raises(SourceError, match="older history") as raised:
        matches(machine, store, "🚀")
    assert list(raised.value.salvaged) == ["new"]
