"""Pairs of sentences with a class, from a CSV. The batches equal those of DataCollatorWithPadding."""

import csv
import itertools
import tempfile
from pathlib import Path
from typing import Any

import torch
import transformers
from common import TEXTS, check_equal, tiny

import tokenfeed
import tokenfeed.torch
import tokenfeed.transformers

MODEL = "google-bert/bert-base-cased"
ROWS = [(first, second, int(len(first) < len(second))) for first, second in itertools.pairwise(TEXTS)]


def make_inputs(batch: tokenfeed.CollatedBatch) -> dict[str, Any]:
    return {**batch, "labels": torch.tensor([extras["label"] for extras in batch.extras])}


with tempfile.TemporaryDirectory() as folder:
    with (path := Path(folder, "pairs.csv")).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("premise", "hypothesis", "label"), *ROWS])

    tokenizer = tokenfeed.Tokenizer.from_pretrained(MODEL)
    plan = tokenfeed.Collation(24, batch_size=2)
    data = tokenfeed.torch.Dataset(tokenizer, path, plan, columns=("premise", "hypothesis"), extra_keys=["label"])
    model = tiny(transformers.AutoModelForSequenceClassification, MODEL, num_labels=2)
    args = transformers.TrainingArguments(folder, use_cpu=True, save_strategy="no", disable_tqdm=True)
    tokenfeed.transformers.Trainer(model, args, train_dataset=data, make_inputs=make_inputs).train()

    reference = transformers.AutoTokenizer.from_pretrained(MODEL)
    data.set_epoch(0)
    for batch in data:
        rows = (ROWS[index] for index in batch.input_indices)
        examples = [{**reference(a, b, truncation=True, max_length=24), "label": label} for a, b, label in rows]
        check_equal(make_inputs(batch), transformers.DataCollatorWithPadding(reference)(examples))
