import json

import pytest
import tokenizers
from google.protobuf import json_format

from support.command import BPE, failure, run
from support.datasets import events, make_texts, values, write_lines
from support.server import pb, serve

REFERENCE = tokenizers.Tokenizer.from_file(str(BPE / "tokenizer.json"))
PLAN = {"packing": {"max_length": 128}, "batch_size": 2}


@pytest.fixture
def inspect(tmp_path):
    write_lines(tmp_path / "a.jsonl", [{"text": text} for text in make_texts(400, 10)])

    def call(request, *flags, how=run):
        (tmp_path / "run.json").write_text(json_format.MessageToJson(request))
        return how("inspect", "--data-root", tmp_path, "--cache-dir", tmp_path / "own", *flags, tmp_path / "run.json")

    return call


def test_it_shows_what_a_rank_got_at_a_step_of_a_mixture(inspect, tmp_path):
    source = {"name": "a", "dataset": {"files": ["a.jsonl"]}, "window_bytes": 4000, "passes": 1}
    request = pb.ReadMixtureRequest(sources=[source], plan=PLAN, shuffle_seed=1, rank=1, world_size=3, balance=True)
    with serve({"bpe": BPE}, "--data-root", tmp_path, "--cache-dir", tmp_path / "cache") as server:
        batches = events(server.stub.ReadMixture(request), 8)["batch"]
    packed = batches[7].batch.packed
    expected = [
        (row, batches[7].origins[index].position, REFERENCE.decode(ids[span.start : span.end]))
        for row, (ids, info) in enumerate(zip(values(packed.input_ids), packed.packing_info, strict=True))
        for index, span in zip(info.original_indices, info.sequence_boundaries, strict=True)
    ]
    for request.checkpoint in (b"", batches[4].checkpoint):
        lines = inspect(request, "--step", "7", "--output-format", "jsonl").splitlines()
        shown = [each for each in map(json.loads, lines) if each["rank"] == 1]
        assert [(each["row"], each["position"], each["text"]) for each in shown] == expected
    assert "starts at step 5" in inspect(request, "--step", "4", how=failure)
    assert "no step 999" in inspect(request, "--step", "999", how=failure)


def test_it_names_the_lines_of_an_epoch(inspect):
    request = pb.ReadDatasetRequest(dataset={"files": ["a.jsonl"]}, plan={"batch_size": 2}, world_size=2)
    shown = inspect(request, "--step", "3", "--rank", "1")
    assert shown.startswith("rank 1, row 0: a.jsonl:15 (window 0, ")
    assert shown.endswith(f"tokens)\n{make_texts(400, 10)[15]}\n\n")
    assert "neither" in inspect(pb.Span(start=1), "--step", "0", how=failure)
