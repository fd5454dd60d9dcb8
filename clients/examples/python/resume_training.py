"""Two ranks train distilgpt2 for three steps and stop. One rank resumes, and no batch is missed or repeated."""

import itertools
import json
import os
import sys
import tempfile
from pathlib import Path

import torch
import torch.distributed as dist
import transformers

import tokenfeed
import tokenfeed.torch
from sidecar import sidecar, sums

MODEL = "distilbert/distilgpt2"
RECORDS = 48


def train(rank: int, world_size: int, steps: int | None, address: str, folder: Path) -> None:
    """Goes on from the checkpoint, if there is one, and notes what each step was given."""
    dist.init_process_group("gloo", (folder / f"group{world_size}").as_uri(), rank=rank, world_size=world_size)
    torch.set_num_threads(1)
    dataset = tokenfeed.torch.Dataset(
        tokenfeed.Tokenizer(address),
        "sums.jsonl",
        tokenfeed.Packing(64, batch_size=2, append_eos=True),
        columns=tokenfeed.PromptCompletion("prompt", "completion"),
        shuffle_seed=1,
    )
    loader = tokenfeed.torch.DataLoader(dataset, num_workers=2)
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL).train()
    if (checkpoint := folder / "checkpoint.pt").exists():
        saved = torch.load(checkpoint)
        model.load_state_dict(saved["model"])
        loader.load_state_dict(saved["data"])
    parallel = torch.nn.parallel.DistributedDataParallel(model)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)

    for batch in itertools.islice(loader, steps):
        # The mean is over the labels of all ranks, so a filler, which has none, adds nothing.
        labels = (batch.labels != -100).sum()
        dist.all_reduce(labels)
        loss = parallel(**batch.model_inputs(model), num_items_in_batch=labels).loss * world_size
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        print(f"rank {rank} of {world_size}: batch {batch.index}, loss {loss.item():.3f}", flush=True)
        with (folder / f"rank{rank}.log").open("a") as log:
            print(json.dumps([batch.index, [sequence.input_index for sequence in batch.unpack()]]), file=log)

    if rank == 0:
        torch.save({"model": model.state_dict(), "data": loader.state_dict()}, checkpoint)
    dist.destroy_process_group()


def main() -> None:
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    with tempfile.TemporaryDirectory() as name, sidecar(MODEL, "--data-root", name) as address:
        folder = Path(name)
        (folder / "sums.jsonl").write_text("".join(json.dumps(record) + "\n" for record in sums(RECORDS)))
        for world_size, steps in ((2, 3), (1, None)):
            torch.multiprocessing.spawn(train, (world_size, steps, address, folder), nprocs=world_size)
        taken = [json.loads(line) for log in folder.glob("*.log") for line in log.read_text().splitlines()]

    batches = sorted(index for index, _ in taken)
    records = sorted(record for _, records in taken for record in records)
    if batches != list(range(len(batches))) or records != list(range(RECORDS)):
        sys.exit(f"Something was missed or repeated: batches {batches}, records {records}")
    print(f"Each of {len(batches)} batches and {len(records)} records was trained on once.")


if __name__ == "__main__":
    main()
