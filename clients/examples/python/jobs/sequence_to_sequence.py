"""A source and a target side by side. The batches equal those of DataCollatorForSeq2Seq."""

from typing import Any

import transformers
from common import TEXTS, check_equal, json_lines, tiny

import tokenfeed
import tokenfeed.torch

MODEL = "google-t5/t5-small"
RECORDS = [{"source": f"summarize: {text}", "target": text[: len(text) // 2]} for text in TEXTS]


def make_inputs(batch: tokenfeed.CollatedBatch) -> dict[str, Any]:
    source, target = batch["source"], batch["target"]
    return {"input_ids": source.input_ids, "attention_mask": source.attention_mask, "labels": target.labels}


model = tiny(transformers.AutoModelForSeq2SeqLM, MODEL, num_decoder_layers=1)
reference = transformers.AutoTokenizer.from_pretrained(MODEL)
with json_lines(RECORDS) as path:
    tokenizer = tokenfeed.Tokenizer.from_pretrained(MODEL)
    plan = tokenfeed.Collation(16, batch_size=4, fields=["input_ids", "attention_mask", "labels"])
    for batch in tokenfeed.torch.Dataset(tokenizer, path, plan, columns={"source": "source", "target": "target"}):
        inputs = make_inputs(batch)
        print("loss", model(**inputs).loss.item())

        records = (RECORDS[index] for index in batch.input_indices)
        examples = [reference(it["source"], text_target=it["target"], truncation=True, max_length=16) for it in records]
        check_equal(inputs, transformers.DataCollatorForSeq2Seq(reference)(examples))
