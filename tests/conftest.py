import gc
import os

import pytest

pytest.register_assert_rewrite("tests.support", "tests.desktop.driver")

from tests.support.desk import Desk  # noqa: E402
from tests.support.machine import Machine  # noqa: E402


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI. {report.longrepr[2]}"
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "desk" in item.fixturenames:  # `go` looks through all processes, and would find another test's
            item.add_marker(pytest.mark.xdist_group("desk"))


def pytest_collection_finish():
    # Or the collector walks all the tests again and again. Hypothesis warns of objects that are frozen.
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def bytecode(tmp_path_factory):
    return tmp_path_factory.mktemp("bytecode")


def machine_in(home, bytecode):
    machine = Machine(home)
    cache = home / ".cache/hermes-harness"
    cache.mkdir(parents=True)
    (cache / "bytecode").symlink_to(bytecode)  # so that each test does not compile everything again
    return machine


@pytest.fixture
def bare(tmp_path, bytecode):
    """A machine without Hermes."""
    machine = machine_in(tmp_path / "home", bytecode)
    yield machine
    machine.close()


@pytest.fixture
def machine(bare):
    return bare.install()


@pytest.fixture
def far(tmp_path, bytecode):
    """Another machine, with Hermes."""
    machine = machine_in(tmp_path / "far", bytecode).install()
    yield machine
    machine.close()


@pytest.fixture
def database(bare):
    return bare.database


@pytest.fixture
def desk(machine):
    made = Desk(machine)
    yield made
    made.close()
