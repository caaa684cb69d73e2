import pytest

from tests.support.plugin import Plugin


@pytest.fixture
def plugin(machine):
    assert machine.run("hermes-companion", "install").returncode == 0
    return Plugin(machine.root)
