import itertools
import pickle
import warnings

import pytest
import torch
from torchdata.stateful_dataloader import StatefulDataLoader

import tokenfeed
from clients.python.replica import sentences, summary, take, write_records
from tokenfeed.torch import Dataset, Mixture

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:'set_vital' is deprecated")
PLAN = tokenfeed.Collation(batch_size=4)
WORKERS = [{}, {"num_workers": 2}, {"num_workers": 2, "persistent_workers": True}]


@pytest.fixture
def tokenizer(replica, data):
    write_records(data / "a.jsonl", [{"text": text} for text in sentences(60)])
    with tokenfeed.Tokenizer(replica.address) as connected:
        yield connected


def loader_of(data, state=None, **options):
    loader = StatefulDataLoader(data, batch_size=None, **options)
    if state:
        loader.load_state_dict(pickle.loads(pickle.dumps(state)))
    return loader


@pytest.mark.parametrize("options", WORKERS)
@pytest.mark.parametrize("taken", [4, 15, None])
def test_a_data_set_resumes_in_a_later_epoch(tokenizer, options, taken):
    def dataset():
        return Dataset(tokenizer, "a.jsonl", PLAN, shuffle_seed=1)

    direct, first = dataset(), loader_of(dataset(), **options)
    batches = [*first, *itertools.islice(first, taken)]
    second = loader_of(dataset(), first.state_dict(), **options)
    batches += [*second, *(second if taken else [])]
    assert summary(batches) == summary([*direct, *direct, *direct])


def test_it_resumes_at_another_world_size_and_follows_set_epoch(tokenizer):
    def dataset(**ranks):
        return Dataset(tokenizer, "a.jsonl", PLAN, shuffle_seed=1, **ranks)

    ranks = [loader_of(dataset(rank=rank, world_size=2), num_workers=2) for rank in range(2)]
    batches = [batch for loader in ranks for batch in take(loader, 3)]
    resumed, direct = loader_of(dataset(), ranks[1].state_dict(), num_workers=2, persistent_workers=True), dataset()
    assert sorted(summary([*batches, *resumed])) == summary(direct)
    resumed.dataset.set_epoch(7)
    direct.set_epoch(7)
    assert summary(resumed) == summary(direct)


def test_a_mixture_resumes_and_is_not_repeated(tokenizer):
    def mixture():
        return Mixture(tokenizer, [tokenfeed.Source("a", "a.jsonl")], PLAN, shuffle_seed=1)

    first = loader_of(mixture(), num_workers=2)
    batches = take(first, 20)
    batches += take(loader_of(mixture(), first.state_dict(), num_workers=2), 5)
    assert summary(batches) == summary(take(mixture(), 25))
    with pytest.raises(RuntimeError, match="would repeat the mixture's batches"):
        take(first, 1)
    with pytest.raises(RuntimeError, match="StatefulDataLoader"):
        first.dataset.state_dict()


def test_workers_that_would_repeat_batches_say_so(tokenizer):
    class Wrapper(torch.utils.data.IterableDataset):
        def __iter__(self):
            return iter(plain)

    def strict(data):
        return torch.utils.data.DataLoader(data, batch_size=None, num_workers=2, worker_init_fn=raise_warnings)

    def raise_warnings(_):
        warnings.simplefilter("error", UserWarning)

    plain = tokenfeed.Dataset(tokenizer, "a.jsonl", PLAN)
    with pytest.raises(UserWarning, match="reads all of this data set"):
        list(strict(Wrapper()))
    loader = strict(Dataset(tokenizer, "a.jsonl", PLAN, shuffle_seed=1))
    assert len(list(loader)) == 15
    with pytest.raises(UserWarning, match="call set_epoch"):
        list(loader)
