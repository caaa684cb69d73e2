import os
import sys

import pytest

from tests.support import tree

SLEEP = "import time; time.sleep(600)"
LINES = "plugins:\n  enabled:\n    - hermes-harness\n"


def companion(machine, *args):
    done = machine.run("hermes-companion", *args)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def presence(machine):
    return [profile["companion"] for profile in machine.harness()["profiles"]]


def test_install_serves_all_profiles_is_safe_to_repeat_and_leaves_the_config(machine):
    config = machine.profile("work") / "config.yaml"
    output = companion(machine, "install")
    assert output.count("install --enable\n") == 2
    before = tree(machine.root)
    assert (companion(machine, "install"), tree(machine.root)) == (output, before)
    assert (presence(machine), config.read_text()) == (["installed", "installed"], "model: demo\n")


def test_the_state_folder_goes_with_the_last_companion(machine):
    machine.profile("work")
    companion(machine, "install")
    companion(machine, "remove", "--profile", "work")
    assert (presence(machine), bool(machine.harness()["bell"])) == (["installed", "absent"], True)
    for outcome in ("removed", "not installed"):
        assert companion(machine, "remove") == f"default: {outcome}\nwork: not installed\n"
    assert list(machine.root.rglob("hermes-harness")) == []


def test_remove_says_when_it_cannot_take_the_name_out(machine):
    config = machine.write(".hermes/config.yaml", LINES)
    config.chmod(0o444)
    companion(machine, "install")
    assert "removed. Delete its name under `plugins` yourself" in companion(machine, "remove")
    assert (config.read_text(), presence(machine)) == (LINES, ["absent"])


def test_status_knows_enabled_from_outdated(machine):
    machine.write(".hermes/config.yaml", "plugins: {enabled: [hermes-harness]}")
    companion(machine, "install")
    assert (presence(machine), "installed and enabled" in companion(machine, "status")) == (["enabled"], True)
    machine.write(".hermes/plugins/hermes-harness/lifecycle.py", "# an older one")
    assert "outdated" in companion(machine, "status")
    assert "installed and enabled" in companion(machine, "install")


def test_remove_does_not_reach_through_a_symlink(machine):
    kept = machine.write("checkout/__init__.py", "")
    (machine.root / "plugins").mkdir()
    (machine.root / "plugins/hermes-harness").symlink_to(kept.parent)
    companion(machine, "remove")
    assert (kept.exists(), presence(machine)) == (True, ["absent"])


def test_refusals_take_one_line(machine):
    unknown = machine.run("hermes-companion", "install", "--profile", "nobody")
    machine.root.rmdir()
    homeless = machine.run("hermes-companion", "install")
    assert [(done.returncode, done.stderr.count("\n")) for done in (unknown, homeless)] == [(2, 1), (1, 1)]
    assert not machine.root.exists()


@pytest.mark.parametrize("answer", ["y\n", "\n", ""])
def test_enable_asks_once_needs_no_hermes_and_shows_the_lines_to_whoever_declines(bare, answer):
    config = bare.profile("work") / "config.yaml"
    done = bare.run("hermes-companion", "install", "--enable", stdin=answer)
    assert (done.returncode, done.stdout.count("Go ahead? [y/N]")) == (0, 1)
    if answer == "y\n":
        assert (presence(bare), config.read_text()) == (["enabled"] * 2, f"model: demo\n{LINES}")
    else:
        assert (presence(bare), config.read_text()) == (["installed"] * 2, "model: demo\n")
    assert (LINES in done.stdout) == (answer != "y\n")


def test_a_wrong_indent_is_named_by_its_line_and_holds_up_no_other_profile(machine):
    settings = "model:\n  default: demo\n api_key: SECRET\n"
    config = machine.write(".hermes/config.yaml", settings)
    machine.profile("work")
    done = machine.run("hermes-companion", "install", "--enable", "--yes")
    assert (done.returncode, config.read_text(), presence(machine)) == (1, settings, ["installed", "enabled"])
    assert f"Cannot enable it in default: {config} is not valid YAML (line 3)" in done.stdout
    assert (LINES in done.stdout, "SECRET" in done.stdout + done.stderr) == (True, False)


def test_the_views_say_what_the_companion_needs_until_that_is_dismissed(machine):
    def note():
        setup = machine.harness()["setup"]
        assert bool(setup and not setup["hidden"]) == (
            "install --enable" in machine.output("--format", "text")
        )
        return setup and (setup["title"], setup["hidden"])

    machine.write(".hermes/config.yaml", "plugins: {enabled: [hermes-harness]}")
    assert note() == ("Set up the companion", False)
    machine.act("hide", machine.harness()["setup"]["id"])
    assert note() == ("Set up the companion", True)
    companion(machine, "install")
    assert note() is None
    machine.write(".hermes/plugins/hermes-harness/lifecycle.py", "# an older one")
    assert note() == ("Update the companion", False)
    machine.profile("work")
    assert (note(), "in work" in machine.harness()["setup"]["detail"]) == (
        ("Enable the companion", False),
        True,
    )


def test_setup_and_remove_keep_the_comments_line_ends_mode_owner_and_symlink(machine):
    settings = b"\xef\xbb\xbf# My comment\r\nmodel: demo\r\n"
    original = machine.write("dotfiles/config.yaml", settings)
    original.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(original, 0, 1234)
    (machine.root / "config.yaml").symlink_to(original)
    before = original.stat()
    companion(machine, "install", "--enable", "--yes")
    after = original.stat()
    assert original.read_bytes() == settings + LINES.replace("\n", "\r\n").encode()
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)
    assert after.st_ino != before.st_ino  # it was replaced, so no reader saw half of it
    companion(machine, "remove")
    assert (original.read_bytes(), os.listdir(original.parent)) == (settings, ["config.yaml"])
    assert [(path.name, path.is_symlink()) for path in machine.root.glob("config*")] == [
        ("config.yaml", True)
    ]


def test_setup_names_the_herdr_pane_of_a_hermes_to_restart(machine, desk, database):
    machine.write("pane", {"tab_id": "w1:t2"})
    _, pid = desk.host("herdr", sys.executable, "-c", SLEEP, HERDR_PANE_ID="w1:p2")
    store = database()
    store.session("s")
    store.lease("s", pid)
    assert "which runs in herdr pane w1:p2 on pts/" in companion(machine, "install", "--enable", "--yes")


def test_setup_links_the_commands_names_restarts_and_sends_a_test(machine, desk, database):
    gateway = machine.gateway()
    pid = int(
        desk.tmux(f"new-session -d -s main -n agent -P -F '#{{pane_pid}}' {sys.executable} -c '{SLEEP}'")
    )
    store = database()
    store.session("s", title="Fix the parser")
    store.lease("s", pid)
    done = machine.run("hermes-companion", "install", "--enable", stdin="y\ny\n")
    assert (done.returncode, (machine.bin / "hermes-status").resolve().parent.name) == (0, "scripts")
    assert f"Restart the gateway (pid {gateway.pid})" in done.stdout
    assert 'Restart "Fix the parser", which runs in tmux pane main:0.0 (agent) on pts/' in done.stdout
    assert "ok      companion:" in done.stdout
    assert [toast.partition("|")[0] for toast in machine.lines("toasts")] == ["Hermes: Test alert"]
    assert "FAILED  companion: Restart Hermes" in machine.run("hermes-harness", "test").stdout
