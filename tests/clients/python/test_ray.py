"""These need Ray, which only `./dev examples python` installs."""

import importlib.util
import os
import sys
from unittest import mock

import pyarrow
import pytest

from clients.python.replica import ROOT
from support.chats import TALK
from tokenfeed import Chat, Packing, TokenIds, Words

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="Ray is not installed")
PLAN = Packing(128, batch_size=2)
RECORDS = [
    {
        "meta": {"text": f"record {n}", "id": n},
        "words": ["the"] * n,
        "ids": [10, n, 12],
        "labels": [-100, n, 12],
        "messages": TALK * (1 + n % 2),
        "tools": [{"name": f"f{n}"}],
    }
    for n in range(1, 13)
]


@pytest.fixture(scope="module")
def pack(chat_tokenizer):
    with (
        mock.patch.dict(os.environ),
        mock.patch.object(sys, "path", [str(ROOT / "clients/examples/python"), *sys.path]),
    ):
        from ray_cluster import two_nodes  # isort: split

        import ray.data

        import tokenfeed.ray

        with two_nodes("", ""):  # The tokenizer has its own address.
            corpus = ray.data.from_arrow([pyarrow.Table.from_pylist(half) for half in (RECORDS[:6], RECORDS[6:])])
            yield lambda **options: tokenfeed.ray.pack(corpus, chat_tokenizer, PLAN, **options).take_all()


@pytest.mark.parametrize(
    "columns", ["meta.text", Words("words"), TokenIds("ids", "labels"), Chat("messages", "tools")], ids=str
)
def test_each_record_is_packed_as_a_call_would_with_its_extras(pack, chat_tokenizer, columns):
    found = {}
    for row in pack(columns=columns, extra_keys=["meta.id", "ids"]):
        sequences = zip(row["meta.id"], row["ids"], row["sequence_starts"], row["sequence_lengths"], strict=True)
        for number, ids, start, length in sequences:
            assert (list(ids), number in found) == ([10, number, 12], False)
            found[number] = {key: list(row[key][start : start + length]) for key in PLAN.fields}
    assert found == {
        sequence.input_index + 1: {key: tensor.tolist() for key, tensor in sequence.tensors.items()}
        for sequence in chat_tokenizer.pack(RECORDS, PLAN, columns=columns).unpack()
    }
    assert len(found) == len(RECORDS)


def test_an_extra_cannot_replace_a_field(pack):
    with pytest.raises(ValueError, match="already a column"):
        pack(columns=TokenIds("ids"), extra_keys=["labels"])
