import contextlib
import shutil

import pytest

from tests.vm.driver import GuestHermes, copy_product
from tests.vm.guest import IMAGE, Guest


@pytest.fixture(scope="session")
def guest(tmp_path_factory):
    if not (IMAGE / "ready").exists() or not shutil.which("qemu-system-x86_64"):
        pytest.skip("no virtual machine: run `scripts/provision vm` as root")
    with contextlib.closing(Guest(tmp_path_factory.mktemp("vm"))) as booted:
        booted.wait_for_login()
        copy_product(booted, tmp_path_factory.mktemp("clone"))
        yield booted


@pytest.fixture
def hermes(guest):
    """A fresh home, with a model and a webhook."""
    with contextlib.closing(GuestHermes(guest)) as fresh:
        yield fresh


@pytest.fixture
def service(hermes):
    """The same, with a user unit that is not started yet."""
    hermes.install_user_unit()
    return hermes
