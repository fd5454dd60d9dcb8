import importlib.util
import os
import shutil

import pytest

# It lets the client's source find the API's messages in proto/. An installed client has its own.
if importlib.util.find_spec("grpc_tools"):
    import support.server  # noqa: F401

import tokenfeed
from clients.python.replica import PROGRAM, SAMPLES, Replica
from support.chats import TEMPLATE, UNMARKED

os.environ["TOKENFEED"] = str(PROGRAM)


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKENFEED_CACHE_DIR", str(tmp_path / "private-cache"))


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


@pytest.fixture(scope="package")
def chat_folder(tmp_path_factory):
    """byte_bpe, with an end token and two chat templates."""
    folder = shutil.copytree(SAMPLES["byte_bpe"], tmp_path_factory.mktemp("chat") / "model")
    (folder / "tokenizer_config.json").write_text('{"pad_token": "<|endoftext|>", "eos_token": "<|endoftext|>"}')
    (folder / "chat_template.jinja").write_text(TEMPLATE)
    (folder / "additional_chat_templates").mkdir()
    (folder / "additional_chat_templates/unmarked.jinja").write_text(UNMARKED)
    return folder


@pytest.fixture(scope="package")
def chat_tokenizer(chat_folder):
    with Replica("--allow-request-templates") as replica, tokenfeed.Tokenizer(replica.address) as tokenizer:
        replica.start({"model": chat_folder})
        yield tokenizer


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


@pytest.fixture
def replica(tmp_path, data):
    with Replica("--data-root", data, "--cache-dir", tmp_path / "cache") as running:
        running.start()
        yield running
