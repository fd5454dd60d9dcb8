import os

import pytest
import torch
import torch.distributed as dist

import tokenfeed
from clients.python.replica import sentences, take, write_records
from clients.python.with_torch.ranks import launch
from tokenfeed.torch import Dataset, Mixture

PLAN = tokenfeed.Collation(batch_size=2)
RECORDS = [{"text": text} for text in sentences(20)]


def read_in_turn(address, data, kind, lands, store):
    dist.init_process_group("gloo", store, rank=int(os.environ["RANK"]), world_size=2)
    tokenizer = tokenfeed.Tokenizer(address)
    if kind == "mixture":
        reader = Mixture(tokenizer, [tokenfeed.Source("a", "*.jsonl")], PLAN)
    else:
        reader = Dataset(tokenizer, "*.jsonl", PLAN)
    if kind == "workers":
        reader = torch.utils.data.DataLoader(reader, batch_size=None, num_workers=1, multiprocessing_context="fork")
    try:
        if dist.get_rank() == 1:
            dist.barrier()
        return len(take(reader, 2))
    finally:
        if dist.get_rank() == 0:
            if lands:
                write_records(data / "b.jsonl", RECORDS)
            dist.barrier()
        dist.barrier()


@pytest.mark.parametrize(
    ("kind", "in_file"), [("data set", False), ("mixture", True), ("workers", False), ("workers", True)]
)
@pytest.mark.parametrize("lands", [False, True])
def test_a_file_that_lands_between_two_ranks_is_an_error(replica, data, tmp_path, kind, in_file, lands):
    write_records(data / "a.jsonl", RECORDS)
    first, second = launch(
        2, read_in_turn, replica.address, data, kind, lands, (tmp_path / "store").as_uri() if in_file else None
    )
    assert first == 2
    assert "rank 1 finds other files" in second if lands else second == 2


def test_so_is_one_that_lands_between_two_workers(replica, data):
    def wait_for_the_first(worker):
        if worker == 1:
            has_read.wait(60)
            write_records(data / "b.jsonl", RECORDS)

    has_read = torch.multiprocessing.Event()
    write_records(data / "a.jsonl", RECORDS)
    dataset = Dataset(tokenfeed.Tokenizer(replica.address), "*.jsonl", PLAN)
    batches = iter(
        torch.utils.data.DataLoader(dataset, batch_size=None, num_workers=2, worker_init_fn=wait_for_the_first)
    )
    next(batches)
    has_read.set()
    with pytest.raises(tokenfeed.Error, match="workers find different files"):
        next(batches)
