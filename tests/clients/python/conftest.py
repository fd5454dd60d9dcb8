import pytest

# It comes first, as it lets the client's source find the API's messages in proto/.
from support.server import serve  # isort: split

import tokenfeed
from clients.python.replica import SAMPLES, Replica


@pytest.fixture(scope="package")
def server():
    with serve(SAMPLES) as running:
        yield running


@pytest.fixture
def tokenizer(server):
    with tokenfeed.Tokenizer(server.address) as connected:
        yield connected


@pytest.fixture
def wordpiece(server):
    with tokenfeed.Tokenizer(server.address, name="wordpiece") as connected:
        yield connected


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


@pytest.fixture
def replica(tmp_path, data):
    with Replica("--data-root", data, "--cache-dir", tmp_path / "cache") as running:
        running.start()
        yield running
