import pytest

from tests.support import tree


def companion(machine, *args):
    done = machine.run("hermes-companion", *args)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def presence(machine):
    return [profile["companion"] for profile in machine.harness()["profiles"]]


def test_install_serves_all_profiles_is_safe_to_repeat_and_leaves_the_config(machine):
    config = machine.profile("work") / "config.yaml"
    output = companion(machine, "install")
    assert "hermes -p default plugins enable hermes-harness" in output
    assert "hermes -p work plugins enable hermes-harness" in output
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


def test_remove_says_that_the_config_still_names_it_and_leaves_that_file(machine):
    settings = "plugins: {enabled: [hermes-harness]}  # mine"
    machine.write(".hermes/config.yaml", settings)
    companion(machine, "install")
    assert "still under `plugins` in config.yaml" in companion(machine, "remove")
    assert (machine.root / "config.yaml").read_text() == settings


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


@pytest.mark.parametrize(("answer", "enabled"), [("y\n", "enabled"), ("\n", "installed"), ("", "installed")])
def test_enable_warns_asks_once_and_runs_hermess_own_command(machine, answer, enabled):
    machine.profile("work")
    home = '$HOME/.hermes$([ "$2" = default ] || echo "/profiles/$2")'
    enable = f'echo "plugins: {{enabled: [$5]}}" >"{home}/config.yaml"'
    machine.program(
        "hermes", f'[ "$3 $4 $6" = "plugins enable --no-allow-tool-override" ] && {enable}; echo v1'
    )
    output = machine.run("hermes-companion", "install", "--enable", stdin=answer).stdout
    assert (output.count("without its comments"), output.count("Go ahead? [y/N]"), presence(machine)) == (
        1,
        1,
        [enabled] * 2,
    )


def test_enable_says_where_hermes_refused(machine):
    machine.program("hermes", "echo 'no such plugin'; exit 1")
    done = machine.run("hermes-companion", "install", "--enable", "--yes")
    assert (done.returncode, "no such plugin" in done.stdout, "in default" in done.stderr) == (1, True, True)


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


def test_setup_keeps_the_config_links_the_commands_names_restarts_and_sends_a_test(machine):
    gateway = machine.gateway()
    original = machine.write("dotfiles/config.yaml", "# My comment\nmodel: demo\n")
    original.chmod(0o640)
    (machine.root / "config.yaml").symlink_to(original)
    earlier = machine.write(".hermes/config.yaml.before-hermes-harness", "an earlier copy")
    machine.program(
        "hermes", 'echo "plugins: {enabled: [hermes-harness]}" >"$HOME/.hermes/config.yaml"; echo v1'
    )
    output = machine.run("hermes-companion", "install", "--enable", stdin="y\ny\n").stdout
    copy = machine.root / "config.yaml.before-hermes-harness-2"
    assert (copy.read_text(), copy.stat().st_mode & 0o777) == ("# My comment\nmodel: demo\n", 0o640)
    assert (earlier.read_text(), f"~/.hermes/{copy.name}" in output) == ("an earlier copy", True)
    assert (machine.bin / "hermes-status").resolve().parent.name == "scripts"
    assert f"Restart the gateway (pid {gateway.pid})" in output
    assert [toast.partition("|")[0] for toast in machine.lines("toasts")] == ["Hermes: Test alert"]
