import threading

import pytest

from tests.hermes.driver import RealHermes
from tests.support import STORE, model


@pytest.fixture(scope="session")
def port():
    with model.server() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


@pytest.fixture
def release():
    return "0.19.0"


@pytest.fixture
def hermes(bare, port, release):
    if not (STORE / f"hermes-{release}/ready").exists():
        pytest.skip("no real Hermes: run `scripts/provision hermes`")
    (bare.bin / "hermes").symlink_to(STORE / f"hermes-{release}/bin/hermes")
    real = RealHermes(bare, port)
    yield real
    real.close()
