"""SmolLM2's loss on chats through tokenfeed's SFTTrainer is its loss on TRL's own preparation of them."""

import math
import sys
import tempfile

import datasets
import torch
import trl

import tokenfeed
import tokenfeed.torch
import tokenfeed.trl
from sidecar import sums

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def first_loss(kind: type[trl.SFTTrainer], data: object, folder: str, **options: object) -> float:
    """That of one step which holds all the chats."""
    args = trl.SFTConfig(
        folder,
        use_cpu=True,
        bf16=False,
        model_init_kwargs={"dtype": torch.float32},
        per_device_train_batch_size=2,
        gradient_accumulation_steps=16,
        num_train_epochs=1,
        max_length=256,
        save_strategy="no",
        disable_tqdm=True,
        **options,
    )
    result = kind(MODEL, args, train_dataset=data).train()
    assert result.global_step == 1
    return float(result.training_loss)


def main() -> None:
    chats = [
        {
            "messages": [
                {"role": "user", "content": it["prompt"]},
                {"role": "assistant", "content": it["completion"][1:]},
            ]
        }
        for it in sums(16)
    ]
    tokenizer = tokenfeed.Tokenizer.from_pretrained(MODEL)
    with tempfile.TemporaryDirectory() as folder:
        records = datasets.Dataset.from_list(chats)
        records.to_parquet(path := f"{folder}/chats.parquet")
        # TRL has no template that marks SmolLM2's own words, so both train on every token.
        plan = tokenfeed.Packing(256, chat=tokenfeed.ChatOptions(loss="all"))
        data = tokenfeed.torch.Dataset(tokenizer, path, plan, columns=tokenfeed.Chat("messages"))
        ours = first_loss(tokenfeed.trl.SFTTrainer, data, folder)
        theirs = first_loss(trl.SFTTrainer, records, folder, packing=True)
    print(f"loss: {ours:.6f} through tokenfeed, {theirs:.6f} through TRL")
    if not math.isclose(ours, theirs, rel_tol=1e-5):
        sys.exit("They should be equal.")


if __name__ == "__main__":
    main()
