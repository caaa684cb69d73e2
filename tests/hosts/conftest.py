import pytest

from tests.support.machine import SENDER


@pytest.fixture
def here(bare):
    """This machine, which has no Hermes."""
    bare.program("notify-send", SENDER)
    return bare


@pytest.fixture
def store(far, database):
    made = database(far.root)
    made.session("s", title="Plan", input_tokens=1500, cwd="/srv/site")
    return made


@pytest.fixture
def waiting(far, store):
    """The far machine, with a gateway, a failed job and an approval."""
    pid = far.gateway().pid
    far.jobs({"last_status": "error", "last_error": "Disk full"})
    far.record_turn("s", "approval", pid, age=20, reason="recursive delete")
    return far
