"""A page's Python blocks run as one program. They need PyTorch, which only `./dev examples python` installs."""

import gzip
import json
import re

import pyarrow
import pyarrow.parquet
import pytest

from clients.python.replica import ROOT, Replica, sentences

pytest.importorskip("torch")


def write_archive(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress("".join(json.dumps(record) + "\n" for record in records).encode()))


@pytest.mark.parametrize(
    ("page", "model", "last_line"),
    [
        ("docs/python.md", "distilbert/distilgpt2", "INVALID_ARGUMENT input 0: id 99999 has no token"),
        ("docs/training.md", "distilbert/distilgpt2", "resuming at batch 100"),
        ("docs/mixtures.md", "distilbert/distilgpt2", "resuming at step 100"),
        ("docs/chat.md", "HuggingFaceTB/SmolLM2-135M-Instruct", "['Reynard.<|im_end|>']"),
    ],
)
def test_the_examples_run(page, model, last_line, tmp_path, data, monkeypatch, capsys):
    write_archive(data / "sft.jsonl.gz", [{"prompt": text, "completion": " Yes."} for text in sentences(8)])
    write_archive(data / "corpus/web/a.jsonl.gz", [{"text": text} for text in sentences(2000, longest=400)])
    articles = {"id": list(range(500)), "title": sentences(500, longest=3), "body": sentences(500)}
    pyarrow.parquet.write_table(pyarrow.table(articles), data / "articles.parquet")
    (tmp_path / "token").write_text("sesame\n")
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)

    with Replica("--data-root", data, "--cache-dir", tmp_path / "cache") as server:
        server.start({"it": model})
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("TOKENFEED_SERVER", server.address)
        # Ray's stage needs a cluster, which clients/examples/python/ray_pack.py starts.
        exec("\n".join(block for block in blocks if "import ray" not in block), {})
    assert capsys.readouterr().out.splitlines()[-1].startswith(last_line)
