import time

import pytest


@pytest.mark.parametrize(
    ("behind", "version", "available"),
    [
        (1, "0.19.0", True),
        (-1, "0.19.0", True),
        (0, "0.19.0", False),
        (None, "0.19.0", None),
        (1, "0.18.0", None),
    ],
)
def test_hermess_own_check_is_passed_on(machine, behind, version, available):
    machine.write(".hermes/.update_check", {"ts": time.time(), "behind": behind, "rev": None, "ver": version})
    harness = machine.harness()
    assert (harness["updateAvailable"], harness["state"]) == (available, "ready")


def test_the_newest_check_counts(machine):
    machine.write(".hermes/.update_check", {"ts": time.time() - 100, "behind": 0})
    machine.write(".hermes/source-checks/abc.json", {"ts": time.time(), "status": {"behind": 12}})
    assert machine.harness()["updateAvailable"] is True


@pytest.mark.parametrize(("stamped", "available"), [("abc", True), ("def", None), (None, None)])
def test_a_check_counts_only_for_the_commit_that_it_was_made_for(machine, stamped, available):
    machine.write("venv/lib/python3.11/site-packages/install-stamp.json", {"commit": stamped})
    machine.write(".hermes/source-checks/a.json", {"identity": {"head": "abc"}, "status": {"behind": 3}})
    assert machine.harness()["updateAvailable"] is available
