import importlib.util

import pytest

# It lets the client's source find the API's messages in proto/. An installed client has its own.
if importlib.util.find_spec("grpc_tools"):
    import support.server  # noqa: F401

import tokenfeed
from clients.python.replica import Replica


@pytest.fixture(scope="package")
def server():
    with Replica() as running:
        running.start()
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
