"""distilgpt2's loss on packed rows is its loss on the same examples one by one."""

import math
import sys

import torch
import transformers

import tokenfeed
from sidecar import sums

MODEL = "distilbert/distilgpt2"


def loss_one_by_one(model: transformers.PreTrainedModel, records: list[dict[str, str]]) -> float:
    """The mean over the completions' tokens, with transformers' own tokenizer."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    total, count = 0.0, 0
    for record in records:
        prompt = tokenizer.encode(record["prompt"])
        completion = [*tokenizer.encode(record["completion"]), tokenizer.eos_token_id]
        labels = [-100] * len(prompt) + completion
        total += model(torch.tensor([prompt + completion]), labels=torch.tensor([labels])).loss.item() * len(completion)
        count += len(completion)
    return total / count


def main() -> None:
    torch.set_grad_enabled(False)
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL)
    records = sums(24)
    tokenizer = tokenfeed.Tokenizer.from_pretrained(MODEL)
    columns = tokenfeed.PromptCompletion("prompt", "completion")
    batch = tokenizer.pack(records, tokenfeed.Packing(128, append_eos=True), columns=columns, return_tensors="pt")

    packed = model(**batch.model_inputs(model)).loss.item()
    alone = loss_one_by_one(model, records)
    mixed = model(batch.input_ids, labels=batch.labels).loss.item()
    print(f"{len(records)} examples in {len(batch.input_ids)} rows, {batch.efficiency:.1%} full")
    print(f"loss: {packed:.6f} packed, {alone:.6f} one by one, {mixed:.6f} if the examples see each other")
    if not math.isclose(packed, alone, rel_tol=1e-5) or math.isclose(mixed, alone, rel_tol=1e-2):
        sys.exit("Only the first two should be equal.")


if __name__ == "__main__":
    main()
