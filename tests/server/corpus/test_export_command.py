import struct

import numpy as np
import pyarrow.parquet as pq
import tokenizers

from support.command import BPE, attempt, failure, run
from support.datasets import make_texts, read_dataset, values, write_lines
from support.server import pb, serve

REFERENCE = tokenizers.Tokenizer.from_file(str(BPE / "tokenizer.json"))
TEXTS = make_texts(1500)


def test_megatrons_files_hold_each_document_in_order(tmp_path):
    path = write_lines(tmp_path / "a.jsonl", [{"text": text} for text in ["", *TEXTS]])
    assert "1,500 documents" in run("export", "--format", "megatron", "--append-eos", "-o", tmp_path / "out", path)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["a.jsonl", "out.bin", "out.idx"]

    index, count = (tmp_path / "out.idx").read_bytes(), len(TEXTS)
    assert struct.unpack_from("<9sQBQQ", index) == (b"MMIDIDX\0\0", 1, 8, count, count + 1)
    lengths = np.frombuffer(index, np.int32, count, 34)
    places, documents = np.split(np.frombuffer(index, np.int64, offset=34 + 4 * count), [count])
    ids = np.fromfile(tmp_path / "out.bin", np.uint16)
    end = REFERENCE.token_to_id("<|endoftext|>")
    found = [ids[place // 2 :][:length].tolist() for place, length in zip(places, lengths, strict=True)]
    assert found == [[*each.ids, end] for each in REFERENCE.encode_batch(TEXTS)]
    assert documents.tolist() == list(range(count + 1))


def test_packed_parquet_has_the_rows_that_the_server_gives(tmp_path):
    path = write_lines(tmp_path / "a.jsonl", [{"prompt": "the", "completion": text} for text in TEXTS])
    flags = ["--kind", "prompt-completion", "--max-length", "256", "--shuffle-seed", "3", "--append-eos"]
    run("export", "--format", "parquet", *flags, "-o", tmp_path / "out.parquet", path)

    fields = [pb.FIELD_IDS, pb.FIELD_POSITION_IDS, pb.FIELD_LABELS]
    plan = {"packing": {"max_length": 256, "append_eos": True}, "options": {"fields": fields}, "batch_size": 9999}
    keys = {"first": "prompt", "second": "completion"}
    with serve({"bpe": BPE}, "--data-root", tmp_path, "--cache-dir", tmp_path / "cache") as server:
        (batch,) = read_dataset(server, "a.jsonl", plan, {"shuffle_seed": 3}, prompt_completion_keys=keys)["batch"]
    infos = batch.packed.packing_info
    expected = {
        name: [row[: info.packed_length] for row, info in zip(values(getattr(batch.packed, name)), infos, strict=True)]
        for name in ("input_ids", "position_ids", "labels")
    }
    expected["seq_lengths"] = [[span.end - span.start for span in info.sequence_boundaries] for info in infos]
    assert pq.read_table(tmp_path / "out.parquet").to_pydict() == expected


def test_it_loses_nothing_silently_and_leaves_nothing_behind(tmp_path):
    path = write_lines(tmp_path / "a.jsonl", [{"text": "the", "prompt": "of"}, {}])
    export = ["export", "--format", "megatron", "-o", tmp_path / "out", path]
    assert "a.jsonl:2" in failure(*export)
    masked = ["--kind", "prompt-completion", "--key", "prompt", "--key", "text", "--skip-bad-inputs"]
    assert "excluded from loss" in failure(*export, *masked)
    write_lines(other := tmp_path / "b.jsonl", [{"prompt": "the", "completion": ""}])
    parquet = ["--format", "parquet", "--max-length", "9", "--kind", "prompt-completion", "-o", tmp_path / "out"]
    assert "no token has a label" in failure("export", *parquet, other)
    assert sorted(tmp_path.iterdir()) == [path, other]
    result = attempt(*export, "--skip-bad-inputs")
    assert (result.returncode, b"a.jsonl:2" in result.stderr, b"Skipped: 1." in result.stdout) == (0, True, True)
    assert "exists already" in failure(*export)
