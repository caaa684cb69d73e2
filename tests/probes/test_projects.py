"""The project and the branch of a folder, with real git."""

import os
import shutil
import threading

import pytest

from hermes_harness import cache
from hermes_harness.base.environment import Environment
from hermes_harness.probes import projects
from hermes_harness.probes.projects import Checkout, names
from tests.support import STORE


def checkouts(machine, *folders, memory=None):
    paths = [str(machine.home / folder) for folder in folders]
    found = projects.gather(Environment(machine.env, memory=memory), paths)
    return {folder: found[path] for folder, path in zip(folders, paths, strict=True)}


def test_each_kind_of_checkout(machine):
    api = machine.repository("src/api")
    machine.write("src/api/deep/er/file", "")
    machine.write("notes/file", "")
    (machine.home / "link").symlink_to(api / "deep")
    machine.git(api, "worktree", "add", "-b", "fix/löwe", "../beside")
    machine.git(api, "worktree", "add", "--detach", "../detached")
    machine.git(api, "worktree", "add", "../relative")
    machine.write("src/relative/.git", "\ufeffgitdir: ../api/.git/worktrees/relative\r\n")
    machine.git(api, "worktree", "add", ".worktrees/removed")
    machine.git(api, "worktree", "remove", ".worktrees/removed")
    library = machine.repository("library")
    machine.git(api, "submodule", "add", library, "lib")
    machine.git(api, "submodule", "add", library, "worktrees/odd")
    machine.git(api / "lib", "worktree", "add", machine.home / "of-lib")
    machine.git(".", "clone", "--bare", library, "x.git")
    machine.git("x.git", "worktree", "add", "../of-x")
    machine.git(".", "clone", "--bare", library, "y/.bare")
    machine.git("y/.bare", "worktree", "add", "../topic")
    machine.repository("apart", f"--separate-git-dir={machine.home}/store")
    expected = {
        "src/api": ("~/src/api", "main", False),
        "src/api/deep/er": ("~/src/api", "main", False),
        "src/api/gone": ("~/src/api", None, False),
        "src/api/.git/hooks": ("~/src/api", None, False),
        "link": ("~/src/api", "main", False),
        "src/beside": ("~/src/api", "fix/löwe", True),
        "src/detached": ("~/src/api", None, True),
        "src/relative": ("~/src/api", "relative", True),
        "src/api/.worktrees/removed": ("~/src/api", None, False),
        "gone/.worktrees/hermes-1": ("~/gone", None, False),
        "src/api/lib": ("~/src/api/lib", "main", False),
        "src/api/worktrees/odd": ("~/src/api/worktrees/odd", "main", False),
        "of-lib": ("~/src/api/lib", "of-lib", True),
        "x.git/refs": ("~/x.git", None, False),
        "of-x": ("~/x.git", "of-x", True),
        "y/topic": ("~/y", "topic", True),
        "apart": ("~/apart", "main", False),
        "notes": ("~/notes", None, False),
        "/": ("/", None, False),
    }
    assert checkouts(machine, *expected) == expected


def test_dotfiles_in_the_home_folder_claim_nothing_beneath_it(machine):
    machine.repository(".")
    machine.git(".", "worktree", "add", ".worktrees/try")
    machine.write("notes/file", "")
    expected = {".": Checkout("~"), "notes": Checkout("~/notes"), ".worktrees/try": ("~", "try", True)}
    assert checkouts(machine, *expected) == expected


def test_the_reftable_format_shows_no_false_branch(machine, monkeypatch):
    if not (STORE / "git/bin/git").exists():
        pytest.skip("no recent git: run `scripts/provision git`")
    monkeypatch.setenv("PATH", str(STORE / "git/bin"), prepend=":")
    machine.repository("api", "--ref-format=reftable")
    machine.git("api", "worktree", "add", "../topic")
    assert list(checkouts(machine, "api", "topic").values()) == [
        ("~/api", None, False),
        ("~/api", None, True),
    ]


@pytest.mark.parametrize("head", [b"", b"\xff\0", b"ref: refs/heads/.invalid\n", b"x" * 10_000, None])
def test_a_damaged_repository_keeps_its_name(machine, head):
    path = machine.repository("api") / ".git/HEAD"
    machine.write("api/src/file", "")
    path.unlink()
    os.mkfifo(path) if head is None else path.write_bytes(head)
    assert checkouts(machine, "api/src") == {"api/src": Checkout("~/api")}


def test_a_damaged_worktree_keeps_its_repository(machine):
    api = machine.repository("api")
    machine.git(api, "worktree", "add", "../pruned")
    machine.git(api, "worktree", "add", ".worktrees/garbled")
    shutil.rmtree(api / ".git/worktrees")
    machine.write("api/.worktrees/garbled/.git", "gitdir: \0")
    found = checkouts(machine, "pruned", "api/.worktrees/garbled")
    assert [each[:2] for each in found.values()] == [("~/api", None)] * 2


def test_a_watcher_reads_a_head_again_only_when_it_changes(machine, monkeypatch):
    monkeypatch.setattr(cache, "SETTLING_SECONDS", 0)
    machine.repository("api")
    memory = {}
    first = checkouts(machine, "api", memory=memory)["api"]
    assert checkouts(machine, "api", memory=memory)["api"] is first
    machine.git("api", "switch", "--create", "next")
    assert checkouts(machine, "api", memory=memory)["api"].branch == "next"
    checkouts(machine, "other", memory=memory)
    assert len(memory) == 1


def test_a_dead_mount_costs_only_its_own_labels_and_no_more_threads(machine, database, monkeypatch):
    store = database()
    for age, name in enumerate(["dead/a", "dead/b", "api"]):
        store.session(name, age + 1, cwd=str(machine.repository(name)))
    machine.record_turn("api", "finished", os.getpid())
    revived, real, hung = threading.Event(), os.stat, []

    def stat(path, **options):
        if "/dead/" in str(path) and not revived.is_set():
            hung.append(threading.current_thread())
            revived.wait(60)
        return real(path, **options)

    monkeypatch.setattr(os, "stat", stat)
    try:
        for _ in range(4):
            harness = machine.harness()
            labels = [(row["project"], row["branch"]) for row in harness["sessions"]]
            assert (labels, harness["problems"]) == ([("a", None), ("b", None), ("api", "main")], [])
            assert len(hung) == 3  # the one for all folders, and one for each
    finally:
        revived.set()
        for thread in hung:
            thread.join()


@pytest.mark.quick
@pytest.mark.parametrize(
    "expected",
    [
        {"~/src/web": "web", "~/src/acme/api": "acme/api", "~/src/client/api": "client/api"},
        {"/a/x/api": "a/x/api", "/b/x/api": "b/x/api", "/b/y/api": "y/api"},
        {"/api": "/api", "~/api": "~/api", "/srv/api": "srv/api"},
        {"~": "~", "/": "/", "/srv/\x1b[31mred": "red"},
    ],
)
def test_a_name_has_as_many_parents_as_it_takes(expected):
    assert names(expected) == expected
