"""A page's Python blocks run as one program."""

import gzip
import json
import os
import re

import pyarrow
import pyarrow.parquet
import pytest
import transformers

from clients.python.replica import ROOT, Replica, sentences
from clients.python.with_torch.models import tiny
from clients.python.with_torch.ranks import launch


def write_archive(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress("".join(json.dumps(record) + "\n" for record in records).encode()))


@pytest.mark.parametrize(
    ("page", "model", "last_line"),
    [
        ("docs/python.md", "distilbert/distilgpt2", "INVALID_ARGUMENT input 0: id 99999 has no token"),
        ("docs/epochs.md", "distilbert/distilgpt2", "resuming at batch 100"),
        ("docs/pre-training.md", "distilbert/distilgpt2", "resuming at step 100"),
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


@pytest.mark.parametrize("page", ["README.md", "docs/fine-tuning.md"])
def test_the_trainers_examples_run(page, tmp_path):
    """On the model's own tokenizer and a tiny copy of its architecture, in shorter rows."""
    name, copy = "HuggingFaceTB/SmolLM2-135M-Instruct", tmp_path / "model"
    transformers.AutoTokenizer.from_pretrained(name).save_pretrained(copy)
    tiny("llama", vocab_size=49152).save_pretrained(copy)
    chats = [[{"role": "user", "content": text}, {"role": "assistant", "content": "Yes."}] for text in sentences(24)]
    (tmp_path / "chats").mkdir()
    pyarrow.parquet.write_table(pyarrow.table({"messages": chats}), tmp_path / "chats/a.parquet")
    program = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))
    program = program.replace(name, str(copy)).replace("2048", "128").replace("0.05", "0.2")
    program = program.replace('SFTConfig("sft"', 'SFTConfig("sft", use_cpu=True, bf16=False')
    assert launch(1, run, program, tmp_path) == ["done"]
    assert list(tmp_path.glob("*/checkpoint-*"))


def run(program, folder):
    os.chdir(folder)
    exec(program, {})
    return "done"
