"""What the jobs share: a file of records, a tiny model, and the comparison with a reference collator."""

import contextlib
import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

TEXTS = [
    "The fox crossed the frozen river at dawn.",
    "Unbelievably, it rained.",
    "Ada Lovelace wrote the first program, in London.",
    "No.",
    "Tokenizers split rare words such as pneumonoultramicroscopic into pieces.",
    'She said, "Zürich is lovely", and left.',
]


@contextlib.contextmanager
def json_lines(records: Sequence[Mapping[str, Any]]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "records.jsonl")
        path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
        yield path


def tiny(kind: Any, model: str, **more: int) -> Any:
    """A model of that kind and architecture, with one narrow layer of random weights."""
    config = transformers.AutoConfig.from_pretrained(model, **more)
    config.update({"hidden_size": 24, "num_hidden_layers": 1, "intermediate_size": 24})
    return kind.from_config(config)


def check_equal(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> None:
    torch.testing.assert_close(dict(ours), dict(theirs), rtol=0, atol=0)
