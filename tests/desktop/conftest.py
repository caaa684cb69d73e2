import pytest

from tests.desktop import driver


@pytest.fixture(autouse=True)
def provisioned():
    if not driver.is_provisioned():
        pytest.skip("no headless desktop: run `scripts/provision desktop` as root")


@pytest.fixture
def bare(tmp_path):
    return driver.Desktop(tmp_path / "home")


@pytest.fixture
def desktop(bare):
    """Not started yet, so that a test can first furnish the home. No test may leave a QML warning."""
    yield bare
    bare.close()
    assert bare.warnings() == []
