import pytest

from tests.hermes.driver import RealHermes
from tests.support import STORE


@pytest.fixture(params=["0.19.0", "0.22.2"])
def release(request):
    return request.param


@pytest.fixture
def hermes(bare, release):
    if not (STORE / f"hermes-{release}/ready").exists():
        target = "hermes-0.22" if release == "0.22.2" else "hermes"
        pytest.skip(f"no real Hermes {release}: run `scripts/provision {target}`")
    real = RealHermes(bare, release)
    yield real
    real.close()
