"""A chosen and a rejected answer to each prompt. The batches equal those of DPOTrainer's preparation and collator."""

from typing import Any

import datasets
import torch
import transformers
import trl
from common import TEXTS, check_equal, json_lines, tiny

import tokenfeed
import tokenfeed.torch

MODEL = "distilbert/distilgpt2"
RECORDS = [{"prompt": "Say something.", "chosen": f" {text}", "rejected": f" {text[::-1]}"} for text in TEXTS]
tokenizer = tokenfeed.Tokenizer.from_pretrained(MODEL)


def make_inputs(batch: tokenfeed.CollatedBatch) -> dict[str, Any]:
    """The chosen rows and then the rejected ones, as one batch."""

    def joined(key: str, padding: int) -> torch.Tensor:
        rows = [*batch["chosen"][key], *batch["rejected"][key]]
        return torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=padding)

    return {
        "input_ids": joined("input_ids", tokenizer.eos_token_id),
        "attention_mask": joined("attention_mask", 0),
        "completion_mask": (joined("labels", -100) != -100).long(),
    }


model = tiny(transformers.AutoModelForCausalLM, MODEL)
with json_lines(RECORDS) as path:
    args = trl.DPOConfig(str(path.parent), use_cpu=True, bf16=False, pad_to_multiple_of=None)
    theirs = trl.DPOTrainer(
        model, tiny(transformers.AutoModelForCausalLM, MODEL), args, train_dataset=datasets.Dataset.from_list(RECORDS)
    )

    plan = tokenfeed.Collation(batch_size=4, append_eos=True, fields=["input_ids", "attention_mask", "labels"])
    columns = {answer: tokenfeed.PromptCompletion("prompt", answer) for answer in ("chosen", "rejected")}
    for batch in tokenfeed.torch.Dataset(tokenizer, path, plan, columns=columns):
        inputs = make_inputs(batch)
        print("loss", theirs.compute_loss(model, inputs).item())
        check_equal(inputs, theirs.data_collator([theirs.train_dataset[index] for index in batch.input_indices]))
