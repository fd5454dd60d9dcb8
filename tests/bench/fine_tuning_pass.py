"""Times one epoch's batches from an empty cache, for fine_tuning.py.

    python fine_tuning_pass.py trl|tokenfeed MODEL PARQUET FOLDER

The time is that of this process and of its server. It leaves out imports, and loading the tokenizer and the model.
"""

import json
import sys
import time

import datasets
import psutil
import transformers
import trl

import tokenfeed
import tokenfeed.torch

LENGTH, ROWS = 2048, 8


def cpu_seconds():
    return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())


def from_trl(name, model, parquet, folder):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    args = trl.SFTConfig(folder, use_cpu=True, packing=True, max_length=LENGTH, per_device_train_batch_size=ROWS)
    start = cpu_seconds()
    trainer = trl.SFTTrainer(
        model, args, train_dataset=datasets.Dataset.from_parquet(parquet), processing_class=tokenizer
    )
    rows = sum(len(batch["input_ids"]) for batch in trainer.get_train_dataloader())
    return cpu_seconds() - start, rows, sum(map(sum, trainer.train_dataset["seq_lengths"]))


def from_tokenfeed(name, model, parquet, _folder):
    tokenizer = tokenfeed.Tokenizer.from_pretrained(name)
    start, rows, tokens = cpu_seconds(), 0, 0
    plan, columns = tokenfeed.Packing(LENGTH, batch_size=ROWS, overlong="truncate"), tokenfeed.Chat("messages")
    for batch in tokenfeed.torch.Dataset(tokenizer, parquet, plan, columns=columns, shuffle_seed=1, progress=False):
        ids = batch.model_inputs(model)["input_ids"]
        rows, tokens = rows + len(ids), tokens + round(batch.efficiency * ids.numel())
    return cpu_seconds() - start, rows, tokens


def main(side, name, *places):
    config = transformers.AutoConfig.from_pretrained(name, num_hidden_layers=1)
    model = transformers.AutoModelForCausalLM.from_config(config)
    tokenfeed.torch.check_separation(model)
    figures = {"trl": from_trl, "tokenfeed": from_tokenfeed}[side](name, model, *places)
    print(json.dumps(dict(zip(["seconds", "rows", "tokens"], figures, strict=True))))


if __name__ == "__main__":
    main(*sys.argv[1:])
