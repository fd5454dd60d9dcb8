"""Models load by name, through a cache that huggingface_hub can share."""

import huggingface_hub
import pytest

from parity import hub, texts
from parity.reference import ALL_FIELDS, assert_agree, encode, load, our_fields, their_fields
from support.server import pb, serve

SAMPLES = texts.mixtures(1, 100) + texts.prose()


def description(source):
    with serve({"it": source}) as server:
        return server.stub.ListTokenizers(pb.ListTokenizersRequest()).tokenizers[0]


@pytest.mark.parametrize("model", hub.MODELS)
def test_a_model_loads_by_name_and_then_offline(tmp_path, monkeypatch, model):
    theirs = hub.fetch(model)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    with serve({"it": model}) as server:
        ours = encode(server, SAMPLES, fields=ALL_FIELDS)
        online = server.stub.ListTokenizers(pb.ListTokenizersRequest()).tokenizers[0]
    assert_agree(SAMPLES, map(our_fields, ours), map(their_fields, load(theirs).encode_batch(SAMPLES)))
    assert online.HasField("eos_token_id")

    cached = huggingface_hub.hf_hub_download(model, "tokenizer.json", cache_dir=tmp_path, local_files_only=True)
    assert cached.endswith(f"{theirs.parent.name}/tokenizer.json")
    assert huggingface_hub.scan_cache_dir(tmp_path).warnings == []

    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert description(model) == description(f"{model}@{theirs.parent.name}") == online


def test_files_that_huggingface_hub_cached_load_offline(monkeypatch):
    file = hub.fetch(hub.MODELS[0])
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert description(hub.MODELS[0]) == description(file.parent)
