"""Where each session works: in the status, in a search, from a host, and for `go`."""

import json
import os
import time

import pytest

from hermes_harness import cache
from hermes_harness.alerts import ledger
from hermes_harness.base.environment import Environment
from hermes_harness.base.survey import Survey
from hermes_harness.probes import companion
from hermes_harness.rules import projects
from hermes_harness.rules.status_object import News, load_harness
from tests.support.machine import kill

TREE = "acme/api/.worktrees/hermes-1"


def lines(folder):
    return f"Host: Linux\nUser home directory: /home/zoë\nCurrent working directory: {folder}"


def labels(rows, key="id"):
    return {row[key]: (row["project"], row["branch"]) for row in rows}


@pytest.fixture
def at_work(machine, database):
    acme, client = machine.repository("acme/api"), machine.repository("client/api")
    machine.git(acme, "worktree", "add", "-b", "hermes/quokka", machine.home / TREE)
    machine.git(client, "switch", "--create", "wombat")
    store = database(release=19)
    store.session("tree", 1, title=None, cwd=str(acme), system_prompt=lines(machine.home / TREE))
    store.session("asks", cwd=str(client))
    store.session("closed", cwd=str(client), ended_at=time.time())
    store.session("home", cwd=str(machine.home))
    store.session("chat", source="telegram")
    machine.record_turn("asks", "approval", os.getpid())
    return {
        "tree": ("acme/api", "hermes/quokka"),
        "asks": ("client/api", "wombat"),
        "closed": ("client/api", None),
        "home": ("~", None),
        "chat": (None, None),
    }


def test_sessions_and_their_items_can_be_told_apart(machine, at_work):
    status = machine.status()
    assert labels(status["harness"]["sessions"]) == at_work
    assert labels(status["harness"]["attention"], "sessionId") == {"asks": at_work["asks"]}
    assert status["harness"]["sessions"][0]["title"].startswith("CLI, ")
    assert status["currentSessionTitle"].startswith("CLI in api, ")
    private = machine.output("--private")
    assert [word for word in ("acme", "client/", "quokka", "wombat") if word in private] == []


def test_news_has_its_sessions_labels_or_else_keeps_its_own(machine, at_work):
    harness = load_harness(machine.harness())
    stored = News("n", "finished", "Finished", "", None, "default", project="then", branch="old")
    news = [stored._replace(session_id=session) for session in ("tree", "unlisted")]
    harness = projects.passed_on(harness._replace(news=news, happenings=news))
    found = [(entry.project, entry.branch) for entry in harness.news + harness.happenings]
    assert found == [at_work["tree"], ("then", "old")] * 2


def test_a_hosts_labels_are_shown_and_hidden_like_our_own(machine, at_work):
    machine.receive(machine.output().replace("wombat", "wom\\u001b[31mbat"))
    harness = machine.harness()
    assert labels(harness["hosts"][0]["sessions"]) == at_work
    assert labels(harness["attention"], "host") == {None: at_work["asks"], "box": at_work["asks"]}
    assert "wombat" not in machine.output("--private")


@pytest.mark.parametrize(
    ("words", "ids"), [("quokka acme", ["tree"]), ("wombat", ["asks"]), ("client/api", ["asks", "closed"])]
)
def test_a_search_finds_projects_and_branches(machine, at_work, words, ids):
    found = json.loads(machine.run("hermes-harness", "find", words).stdout)
    assert labels(found) == {session: at_work[session] for session in ids}


@pytest.mark.quick
@pytest.mark.parametrize(
    ("release", "source", "cwd", "prompt", "expected"),
    [
        (19, "cli", "/api", f"Soul\n{lines('/tree ü')}\n\nSECRET\n{lines('/quoted')}\n", "/tree ü"),
        (22, "cli", "/api", f"SECRET\n{lines('/quoted')}\n\n{lines('/tree')}\nScratch: /tmp", "/tree"),
        (19, "cli", "/api", "Memory\nCurrent working directory: /quoted\n", "/api"),
        (19, "cli", "/api", "Host: Linux\nUser home directory: /root\n\nSECRET\n", "/api"),
        (19, "cli", None, "Terminal backend: ssh\n  Working directory: /srv/.worktrees/a\n", None),
        (19, "tui", None, lines("/tree"), "/tree"),
        (19, "tui", "/moved", lines("/tree"), "/moved"),
        (22, "telegram", None, lines("/gateway"), None),
    ],
)
def test_the_folder_in_a_system_prompt(machine, database, release, source, cwd, prompt, expected):
    store = database(release=release)
    if release == 22:
        store.db.execute("INSERT INTO system_prompts VALUES ('h', ?)", [prompt])
    stored = {"system_prompt_hash": "h"} if release == 22 else {"system_prompt": prompt}
    store.session("s", source=source, cwd=cwd, **stored)
    assert machine.harness()["sessions"][0]["cwd"] == expected


def test_a_folder_on_another_machine_is_not_looked_for_here(machine, desk, database):
    machine.write(".hermes/config.yaml", "terminal: {backend: ssh}")
    store = database()
    store.session("twin", source="tui", cwd=str(machine.repository("api")))
    store.session("remote", source="tui", cwd="/workspace/site")
    machine.record_turn("twin", "working", os.getpid())
    assert labels(machine.harness()["sessions"]) == {"twin": ("api", None), "remote": ("site", None)}
    machine.act("go", "--session=remote")
    assert desk.launches() == ["[hermes][-p][default][--tui][--resume][remote]"]


def test_a_folder_that_is_gone_starts_nothing_until_another_is_named(machine, desk, database):
    database().session("s", cwd=str(machine.home / "gone"))
    done = machine.run("hermes-harness", "go", "--no-toast", "--session=s")
    assert done.returncode == 1
    assert "~/gone is gone" in done.stderr
    assert "go --session s --folder DIR" in done.stderr
    assert "is not a folder" in machine.run("hermes-harness", "go", "--session=s", "--folder=/nowhere").stderr
    assert machine.run("hermes-harness", "go", "--folder=/").returncode == 2
    machine.act("go", "--session=s", f"--folder={machine.home}")
    assert desk.launches() == [f"[env][--chdir={machine.home}][hermes][-p][default][--resume][s]"]


def test_under_the_widgets_privacy_a_folder_that_is_gone_is_not_named(machine, desk, database):
    database().session("s", cwd="/SECRET")
    ledger.STORE.edit(machine.environment(), lambda stored: stored._replace(private_until=time.time() + 60))
    for args in (["go", "--session=s"], ["new", "--folder=/SECRET"]):
        done = machine.run("hermes-harness", *args)
        assert (done.returncode, "SECRET" in done.stderr + str(machine.lines("toasts"))) == (1, False)


def test_a_watcher_sees_at_once_that_a_remembered_session_has_changed_or_died(machine, monkeypatch):
    monkeypatch.setattr(cache, "SETTLING_SECONDS", 0)
    child, memory = machine.process(), {}

    def turn():
        survey = Survey(Environment(machine.env, memory=memory))
        return companion.gather(survey, str(machine.root)).turns[0]

    machine.record_turn("s", "approval", child.pid)
    assert turn() is turn()
    machine.record_turn("s", "working", child.pid)
    assert turn().state == "working"
    kill(child)
    assert turn().cause == "lost"
