"""A label for each word, on its first token. The batches equal those of DataCollatorForTokenClassification."""

from collections.abc import Sequence
from typing import Any

import torch
import transformers
from common import TEXTS, check_equal, json_lines, tiny

import tokenfeed
import tokenfeed.torch

MODEL = "google-bert/bert-base-cased"
RECORDS: list[dict[str, Any]] = [
    {"tokens": text.split(), "tags": [int(word.istitle()) for word in text.split()]} for text in TEXTS
]


def align(word_ids: Sequence[int | None], tags: Sequence[int]) -> list[int]:
    pairs = zip([None, *word_ids], word_ids, strict=False)
    return [-100 if word is None or word == before else tags[word] for before, word in pairs]


def make_inputs(batch: tokenfeed.CollatedBatch) -> dict[str, Any]:
    labels = [align(batch.word_ids(row), extras["tags"]) for row, extras in enumerate(batch.extras)]
    return {"input_ids": batch.input_ids, "attention_mask": batch.attention_mask, "labels": torch.tensor(labels)}


model = tiny(transformers.AutoModelForTokenClassification, MODEL, num_labels=2)
reference = transformers.AutoTokenizer.from_pretrained(MODEL)
with json_lines(RECORDS) as path:
    tokenizer = tokenfeed.Tokenizer.from_pretrained(MODEL)
    plan = tokenfeed.Collation(16, batch_size=4, fields=["input_ids", "attention_mask", "word_ids"])
    for batch in tokenfeed.torch.Dataset(tokenizer, path, plan, columns=tokenfeed.Words("tokens"), extra_keys=["tags"]):
        inputs = make_inputs(batch)
        print("loss", model(**inputs).loss.item())

        examples = []
        for record in (RECORDS[index] for index in batch.input_indices):
            options = {"is_split_into_words": True, "truncation": True, "max_length": 16}
            encoded = reference(record["tokens"], return_token_type_ids=False, **options)
            examples.append({**encoded, "labels": align(encoded.word_ids(), record["tags"])})
        theirs = transformers.DataCollatorForTokenClassification(reference)(examples)
        theirs.pop("token_type_ids", None)
        check_equal(inputs, theirs)
