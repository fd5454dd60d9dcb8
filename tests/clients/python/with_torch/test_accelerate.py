import accelerate
import pytest
import torch

import tokenfeed
from clients.python.replica import sentences, take, write_records
from clients.python.with_torch.models import tiny
from clients.python.with_torch.ranks import launch
from tokenfeed.accelerate import Feed
from tokenfeed.torch import DataLoader, Dataset


@pytest.fixture
def address(replica, data):
    write_records(data / "a.jsonl", [{"text": text} for text in sentences(58, longest=20)])
    return replica.address


def dataset(address, batch_size=1):
    return Dataset(
        tokenfeed.Tokenizer(address), "a.jsonl", tokenfeed.Packing(128, batch_size=batch_size), shuffle_seed=1
    )


def train(address, accumulation, load=None, save=None):
    """Until epoch 2, or until it has saved one step into epoch 1."""
    accelerator = accelerate.Accelerator(cpu=True, gradient_accumulation_steps=accumulation)
    model, data, losses = tiny("llama"), dataset(address), []
    model, optimizer = accelerator.prepare(model, torch.optim.SGD(model.parameters(), lr=0.5))
    feed = Feed(accelerator, model, data)
    if load:
        accelerator.load_state(load)
    for epoch in range(data.epoch, 2):
        for step in feed:
            losses.append(step.backward())
            optimizer.step()
            optimizer.zero_grad()
            if save and epoch == 1:
                accelerator.save_state(save)
                return losses
    return [*losses, feed.evaluate(data)]


def test_two_ranks_and_then_one_take_the_steps_of_plain_large_batches(address, tmp_path):
    model, data, expected = tiny("llama"), dataset(address, batch_size=4), []
    optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
    assert dataset(address).describe().batches % 2 == 1  # So there is a filler.
    for batch in [*data, *data]:
        (loss := model(**batch.model_inputs(model)).loss).backward()
        optimizer.step()
        optimizer.zero_grad()
        expected.append(loss.item())
    (whole,) = dataset(address, batch_size=100)
    expected.append(model(**whole.model_inputs(model)).loss.item())

    first, second = launch(2, train, address, 2, None, tmp_path)
    (rest,) = launch(1, train, address, 4, tmp_path)
    assert first == second
    assert first + rest == pytest.approx(expected, rel=1e-5)


def prepared(address, dispatch, options):
    config = accelerate.DataLoaderConfiguration(dispatch_batches=dispatch)
    loader = torch.utils.data.DataLoader(dataset(address), **options)
    return len(list(accelerate.Accelerator(cpu=True, dataloader_config=config).prepare(loader)))


@pytest.mark.parametrize(
    ("dispatch", "options"),
    [(None, {"batch_size": None}), (False, {}), (False, {"num_workers": 1, "multiprocessing_context": "fork"})],
)
def test_a_prepared_loader_raises_on_two_ranks(address, dispatch, options):
    assert all(
        "use tokenfeed.transformers.Trainer" in fault for fault in launch(2, prepared, address, dispatch, options)
    )


def test_on_one_rank_a_prepared_loader_keeps_a_resumed_position_but_cannot_give_one(address):
    direct, resumed = dataset(address), dataset(address)
    direct.set_epoch(2)
    take(direct, 3)
    resumed.load_state_dict(direct.state_dict())
    loader = accelerate.Accelerator(cpu=True).prepare(DataLoader(resumed))
    assert [it.input_ids.tolist() for it in [*loader, *loader]] == [it.input_ids.tolist() for it in [*direct, *direct]]
    assert resumed.state_dict() == direct.state_dict()
    take(loader, 1)
    with pytest.raises(RuntimeError, match="accelerate reads ahead"):
        resumed.state_dict()
