"""Masked language modelling. Under one seed, the batches equal those of DataCollatorForLanguageModeling."""

from typing import Any

import torch
import transformers
from common import TEXTS, check_equal, json_lines, tiny

import tokenfeed
import tokenfeed.torch

MODEL = "FacebookAI/roberta-base"
tokenizer = tokenfeed.Tokenizer.from_pretrained(MODEL)


def make_inputs(batch: tokenfeed.CollatedBatch) -> dict[str, Any]:
    """Of the 15% of tokens that get a label, 80% are masked, and half of the rest replaced at random."""

    def draw(chance: float) -> torch.Tensor:
        return torch.full(batch.input_ids.shape, chance).bernoulli().bool()

    chosen = (0.15 * (1 - batch.special_tokens_mask)).bernoulli().bool()
    masked = chosen & draw(0.8)
    replaced = chosen & ~masked & draw(0.5)
    ids = torch.where(replaced, torch.randint_like(batch.input_ids, len(tokenizer)), batch.input_ids)
    return {
        "input_ids": ids.masked_fill(masked, tokenizer.mask_token_id),
        "attention_mask": batch.attention_mask,
        "labels": batch.input_ids.masked_fill(~chosen, -100),
    }


model = tiny(transformers.AutoModelForMaskedLM, MODEL)
reference = transformers.AutoTokenizer.from_pretrained(MODEL)
texts = [text * 4 for text in TEXTS]
with json_lines([{"text": text} for text in texts]) as path:
    plan = tokenfeed.Collation(48, batch_size=4, fields=["input_ids", "attention_mask", "special_tokens_mask"])
    for batch in tokenfeed.torch.Dataset(tokenizer, path, plan):
        torch.manual_seed(batch.index)
        inputs = make_inputs(batch)
        print("loss", model(**inputs).loss.item())

        options = {"truncation": True, "max_length": 48, "return_special_tokens_mask": True}
        examples = [reference(texts[index], **options) for index in batch.input_indices]
        torch.manual_seed(batch.index)
        check_equal(inputs, transformers.DataCollatorForLanguageModeling(reference)(examples))
