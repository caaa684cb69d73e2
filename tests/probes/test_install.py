import time

import pytest

from tests.support.machine import VERSION

LOGS = 'echo "$*" >>"$HOME/calls"'
STUB = f"# Written by omarchy-install-hermes-cli.\n{LOGS}"
MISE = ".local/share/mise/installs/pipx-hermes-agent"
CHECKOUT = ".hermes/hermes-agent"


def checkout(machine, init='__version__ = "0.19.0"\n__release_date__ = "2026.7.20"\n'):
    machine.write(f"{CHECKOUT}/hermes_cli/__init__.py", init)
    machine.write(f"{CHECKOUT}/venv/bin/hermes", "")
    machine.write(f"{CHECKOUT}/.hermes/bin/hermes", "")


def test_a_pip_install_is_read_and_so_is_its_upgrade(machine):
    assert machine.status()["version"] == VERSION
    machine.package("venv", "0.19.1")
    assert "v0.19.1" in machine.status()["version"]


@pytest.mark.parametrize(
    "shim",
    [
        'exec "{home}/.hermes/hermes-agent/venv/bin/hermes" "$@"',
        'exec {home}/.hermes/hermes-agent/venv/bin/python -m hermes_cli.main "$@"',
        'exec "$HOME/.hermes/hermes-agent/.hermes/bin/hermes" "$@"',
        "# was {home}/old/bin/hermes\nexec '{home}/with space/bin/hermes'",
    ],
)
def test_a_shim_is_followed_without_being_run(bare, shim):
    checkout(bare)
    bare.package("with space")
    bare.package("old", "0.1.0")
    bare.program("hermes", f"{LOGS}\n{shim.format(home=bare.home)}")
    assert (bare.status()["version"], bare.lines("calls")) == (VERSION, [])


def test_a_later_checkout_is_known_by_its_stamp(bare):
    checkout(bare, "__version__ = _look_up()")
    bare.write(f"{CHECKOUT}/install-stamp.json", {"displayVersion": "0.0.0", "baseVersion": "0.22.2"})
    bare.program("hermes", f'exec "$HOME/{CHECKOUT}/.hermes/bin/hermes"')
    assert bare.status()["version"] == "Hermes Agent v0.22.2"


@pytest.mark.parametrize(
    ("script", "version"),
    [(r"printf '\357\273\277Hermes \377 9\r\nPython: 3\n'", "Hermes \ufffd 9"), ("exit 1", "")],
)
def test_an_opaque_launcher_is_run_once_whatever_the_outcome(bare, script, version):
    bare.program("hermes", f"{LOGS}\n{script}")
    for _ in range(5):
        status = bare.status()
        assert (status["installed"], status["version"]) == (True, version)
        assert bool(status["harness"]["problems"]) == (not version)
    assert bare.lines("calls") == ["--version"]


def test_it_is_run_again_when_it_changes_or_after_a_day(bare):
    bare.program("hermes", f"{LOGS}; echo one")
    assert bare.status()["version"] == "one"
    bare.program("hermes", f"{LOGS}; echo two")
    assert bare.status()["version"] == "two"
    bare.clocks["now"] = time.time() + 86_401
    bare.status()
    assert len(bare.lines("calls")) == 3


def test_omarchys_stub_counts_only_with_hermes_behind_it(bare):
    bare.program("hermes", STUB)
    status = bare.status()
    assert (status["installed"], status["gatewayState"], status["harness"]["state"]) == (
        False,
        "unknown",
        "missing",
    )
    bare.package(f"{MISE}/0.9.0/hermes-agent", "0.9.0")
    bare.package(f"{MISE}/0.19.0/hermes-agent")
    assert (bare.status()["version"], bare.lines("calls")) == (VERSION, [])


def test_the_stub_is_not_run_even_for_an_install_that_states_no_version(bare):
    bare.program("hermes", STUB)
    checkout(bare, "")
    assert "stub" in bare.problem("version")
    assert (bare.status()["installed"], bare.lines("calls")) == (True, [])


@pytest.mark.parametrize(
    "prefix", [f"{MISE}/0.19.0/hermes-agent", ".local/share/mise/installs/python/3.11.9"]
)
def test_a_mise_shim_in_front_of_the_stub_is_not_run(bare, prefix):
    bare.program("hermes", STUB)
    (bare.home / "shims").mkdir()
    (bare.home / "shims/hermes").symlink_to(bare.program("mise", LOGS))
    bare.env["PATH"] = f"{bare.home}/shims:{bare.bin}"
    assert not bare.status()["installed"]
    bare.package(prefix)
    assert (bare.status()["version"], bare.lines("calls")) == (VERSION, [])
