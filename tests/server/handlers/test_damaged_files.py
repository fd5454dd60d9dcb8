"""Damage to a table fails the call, and damage to the cache does not. Neither loses a record."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.datasets import make_texts, read_dataset, refusal, write_lines
from support.server import FIXTURES, serve

TABLE = pa.table({"text": make_texts(60)})
SKIPPING = {"skip_bad_inputs": True}


@pytest.fixture
def server(tmp_path):
    with serve({"bpe": FIXTURES / "byte_bpe"}, "--data-root", tmp_path, "--cache-dir", tmp_path / "cache") as running:
        yield running


def flip(path, place, bits=8):
    content = bytearray(path.read_bytes())
    content[place] ^= bits
    path.write_bytes(content)


def test_a_parquet_page_of_an_unknown_kind(server, tmp_path):
    pq.write_table(TABLE, path := tmp_path / "a.parquet", row_group_size=20, use_dictionary=False)
    flip(path, pq.read_metadata(path).row_group(1).column(0).data_page_offset + 1)
    assert "a.parquet" in refusal(read_dataset, server, "a.parquet", SKIPPING)


def test_an_arrow_stream_that_ends_wrongly(server, tmp_path):
    with pa.ipc.new_stream(sink := pa.BufferOutputStream(), TABLE.schema) as out:
        out.write_table(TABLE)
    whole = sink.getvalue().to_pybytes()
    for content, cause in [
        (whole[:-8], "no end"),
        (whole[:-8] + bytes(99), "more follows"),
        (whole * 2, "more follows"),
    ]:
        (tmp_path / "a.arrow").write_bytes(content)
        assert cause in refusal(read_dataset, server, "a.arrow", SKIPPING)


@pytest.mark.parametrize("place", [5, -2500], ids=["tokens", "table"])
def test_every_shard_damaged(server, tmp_path, place):
    for i in range(12):
        write_lines(tmp_path / f"{i}.jsonl", [{}, {"text": "the"}])
    expected = read_dataset(server, "*.jsonl", SKIPPING)
    for shard in (tmp_path / "cache").glob("*.tokens"):
        flip(shard, place)
    found = read_dataset(server, "*.jsonl", SKIPPING, {"epoch": 1} if place > 0 else {"shuffle_seed": 1})
    assert (found["skipped"], found["epoch"][0].records) == (expected["skipped"], 24)
