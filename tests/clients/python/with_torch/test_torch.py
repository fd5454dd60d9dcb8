import itertools
import pickle

import datasets
import pytest
import torch
import transformers

import tokenfeed
from clients.python.replica import sentences, summary, take, write_records
from tokenfeed import Collation, Packing, Source
from tokenfeed.torch import DataLoader, Dataset, Mixture

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")
TEXTS = sentences(92)
PLAN = Collation(batch_size=4)


@pytest.fixture
def dataset(replica, data):
    write_records(data / "a.jsonl", [{"text": text} for text in TEXTS])
    with tokenfeed.Tokenizer(replica.address) as tokenizer:
        tokenizer("A worker is often forked from a process that is connected.")
        yield lambda plan=PLAN, **options: Dataset(tokenizer, "a.jsonl", plan, shuffle_seed=1, **options)


def test_a_call_gives_tensors_that_move_and_can_be_written(wordpiece):
    lists = wordpiece(TEXTS, padding=True, return_offsets_mapping=True)
    batch = wordpiece(TEXTS, padding=True, return_offsets_mapping=True, return_tensors="pt")
    assert torch.equal(batch.offset_mapping, torch.tensor(lists.offset_mapping))
    assert wordpiece.encode("a", return_tensors="pt").shape == (1, 3)
    batch.input_ids[0, 0] = -100
    words = lists.word_ids(1)
    for moved in (batch, lists):
        assert moved.to("meta") is moved
        assert {(tensor.device.type, tensor.dtype) for tensor in moved.values()} == {("meta", torch.int64)}
        assert moved.word_ids(1) == words


@pytest.mark.parametrize("attention", ["sdpa", "eager"])
@pytest.mark.parametrize("kind", ["causal", "flash", "bidirectional"])
def test_a_model_sees_each_packed_sequence_as_if_alone(tokenizer, attention, kind):
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = (transformers.BertConfig if kind == "bidirectional" else transformers.LlamaConfig)(**sizes)
    config.initializer_range = 0.5
    torch.manual_seed(0)
    model = transformers.AutoModel.from_config(config, attn_implementation=attention).eval()
    batch = tokenizer.pack(TEXTS[:9], Packing(64, separator_token_id=5 if kind == "causal" else None)).to("cpu")
    assert 1 < len(batch.input_ids) < 9
    with pytest.warns(UserWarning, match=r"call model_inputs\(model\)"):
        inputs = batch.model_inputs(kind)
    states = model(**inputs).last_hidden_state.reshape(*batch.input_ids.shape, -1)
    for sequence in batch.unpack():
        alone = model(sequence.tensors["input_ids"][None]).last_hidden_state[0]
        torch.testing.assert_close(states[sequence.row, sequence.span], alone, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"num_workers": 3, "prefetch_factor": 4},
        {"num_workers": 2, "persistent_workers": True},
        {"num_workers": 2, "persistent_workers": True, "multiprocessing_context": "spawn"},
    ],
)
def test_a_loaders_state_is_exact(dataset, options):
    direct = dataset(rank=1, world_size=2)
    loader = DataLoader(dataset(rank=1, world_size=2), **options)
    for steps in (3, 2, None, None):  # Twice it is left early, then it ends the epoch, then it reads the next.
        for ours, expected in zip(*(itertools.islice(it, steps) for it in (loader, direct)), strict=True):
            assert (summary([ours]), loader.state_dict()) == (summary([expected]), direct.state_dict())
            assert ours.input_indices == expected.input_indices
            assert ours.input_ids.dtype == torch.int64
    assert loader.state_dict() == {"version": 1, "epoch": 2, "next_batch": 0, "fingerprint": ""}


def test_a_job_resumes_with_other_ranks_and_workers(dataset):
    loaders = [DataLoader(dataset(rank=rank, world_size=2), num_workers=2) for rank in range(2)]
    batches = [batch for loader in loaders for batch in itertools.islice(loader, 3)]
    resumed = DataLoader(dataset(), num_workers=3)
    resumed.load_state_dict(loaders[0].state_dict())
    assert sorted(summary([*batches, *resumed])) == summary(dataset())


def test_workers_carry_on_when_their_replica_is_killed(dataset, replica):
    wide = Collation(65536, padding="max_length", batch_size=1, fields=["input_ids", "labels"])
    batches = []
    for batch in DataLoader(dataset(wide), num_workers=2):
        batches += summary([batch])
        if batch.index in (1, 40):
            replica.restart()
    assert batches == summary(dataset(wide))


def test_pytorchs_own_loader_follows_epochs_but_cannot_give_a_state(dataset):
    direct, it = dataset(Packing(64, batch_size=2)), pickle.loads(pickle.dumps(dataset(Packing(64, batch_size=2))))
    loader = torch.utils.data.DataLoader(it, batch_size=None, num_workers=2, persistent_workers=True)
    for epoch in range(2):
        it.set_epoch(epoch)
        batches = list(loader)
        assert summary(batches) == summary(direct)
        assert batches[0].unpack()
        with pytest.raises(RuntimeError, match=r"use tokenfeed\.torch\.DataLoader"):
            it.state_dict()


def test_a_workers_error_reaches_the_loop(dataset, data):
    (data / "a.jsonl").unlink()
    with pytest.raises(tokenfeed.Error, match="NOT_FOUND"):
        list(DataLoader(dataset(), num_workers=1))


def test_a_group_passes_through_workers_and_moves_as_one(dataset):
    options = {"columns": {"left": "text", "right": ("text", "text")}, "extra_keys": ["text"]}
    (batch,) = take(DataLoader(dataset(**options), num_workers=1), 1)
    assert batch.extras == [{"text": TEXTS[index]} for index in batch.input_indices]
    assert batch.right.original_lengths == [2 * length for length in batch.left.original_lengths]
    assert batch.to("meta").right.input_ids.device.type == "meta"


@pytest.fixture
def mixture(replica, data):
    write_records(data / "a.jsonl", [{"text": text} for text in TEXTS])
    with tokenfeed.Tokenizer(replica.address) as tokenizer:
        yield lambda kind=Mixture: kind(tokenizer, [Source("a", "a.jsonl", passes=1)], PLAN, shuffle_seed=1)


def test_a_loader_gives_a_mixtures_tensors_and_state(mixture):
    first, second = DataLoader(mixture()), DataLoader(pickle.loads(pickle.dumps(mixture())))
    batches = take(first, 3)
    second.load_state_dict(first.state_dict())
    batches += second
    expected = list(mixture(tokenfeed.Mixture))
    assert summary(batches) == summary(expected)
    assert [(batch.origins, batch.progress) for batch in batches] == [(it.origins, it.progress) for it in expected]
    assert batches[0].input_ids.dtype == torch.int64


def test_a_mixture_takes_the_rank_of_torch_distributed(mixture, monkeypatch):
    monkeypatch.setattr(torch.distributed, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.distributed, "get_rank", lambda: 1)
    monkeypatch.setattr(torch.distributed, "get_world_size", lambda: 2)
    assert take(mixture(), 1)[0].origins == take(mixture(tokenfeed.Mixture), 2)[1].origins


def test_a_mixture_refuses_workers(mixture):
    class Wrapper(torch.utils.data.IterableDataset):
        def __iter__(self):
            return iter(plain)

    plain = mixture(tokenfeed.Mixture)
    with pytest.raises(ValueError, match="num_workers=0"):
        DataLoader(mixture(), num_workers=1)
    for it in (mixture(), Wrapper()):
        with pytest.raises(RuntimeError, match="num_workers=0"):
            take(torch.utils.data.DataLoader(it, batch_size=None, num_workers=2), 1)


@pytest.mark.parametrize("streaming", [False, True])
def test_a_hugging_face_data_set_streams(tokenizer, streaming):
    records = datasets.Dataset.from_dict({"body": TEXTS})
    batches = tokenizer.stream(records.to_iterable_dataset() if streaming else records, PLAN, columns="body")
    assert summary(batches) == summary(tokenizer.stream(TEXTS, PLAN))
