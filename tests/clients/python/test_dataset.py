import itertools
import json
import os
import subprocess
import sys

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

import tokenfeed
from clients.python.replica import Replica, inspect, sentences, summary, take, write_records
from tokenfeed import Collation, Dataset, Holdout, Packing, PromptCompletion, Words

TEXTS = sentences(92)
PLAN = Collation(batch_size=4)
BATCHES = 23


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="module")
def replica(tmp_path_factory, data):
    """One for all these tests, so those that kill it start it again."""
    with Replica("--data-root", data, "--cache-dir", tmp_path_factory.mktemp("cache")) as running:
        running.start()
        yield running


@pytest.fixture
def dataset(replica, data):
    write_records(data / "a.jsonl", [{"text": text} for text in TEXTS])
    with tokenfeed.Tokenizer(replica.address) as tokenizer:
        yield lambda files="a.jsonl", plan=PLAN, **options: Dataset(tokenizer, files, plan, **options)


def test_an_epoch_has_each_record_once_and_the_next_has_another_order(dataset):
    it = dataset(shuffle_seed=1)
    assert it.describe()[:3] == (len(TEXTS), BATCHES, None)
    first, second = ([index for batch in it for index in batch.input_indices] for _ in range(2))
    assert sorted(first) == sorted(second) == list(range(len(TEXTS)))
    assert first != second
    assert it.epoch == 2
    it.set_epoch(0)
    assert [index for batch in it for index in batch.input_indices] == first


@pytest.mark.parametrize(("remainder", "real", "fillers"), [("pad", 23, 2), ("drop", 20, 0), ("uneven", 23, 0)])
def test_ranks_share_an_epoch(dataset, remainder, real, fillers):
    ranks = [dataset(rank=rank, world_size=5, remainder=remainder) for rank in range(5)]
    batches = sorted(summary(itertools.chain(*ranks)))
    assert batches[:real] == summary(dataset())[:real]
    assert [filler for _, filler, _ in batches[real:]] == [True] * fillers


def test_the_rank_comes_from_the_launcher(dataset, monkeypatch):
    monkeypatch.setenv("RANK", "3")
    monkeypatch.setenv("WORLD_SIZE", "10")
    assert [(batch.index, batch.filler) for batch in dataset()] == [(3, False), (13, False), (23, True)]


@pytest.mark.parametrize("remainder", ["pad", "drop", "uneven"])
def test_workers_give_their_ranks_batches_between_them(dataset, remainder):
    for rank, workers, start in itertools.product(range(3), (2, 5), (0, 4, 22)):
        direct, divided = (dataset(rank=rank, world_size=3, remainder=remainder) for _ in range(2))
        for it in (direct, divided):
            it.load_state_dict({**it.state_dict(), "next_batch": start})
        shares = [divided._read(divided._position, worker, workers) for worker in range(workers)]
        in_turn = (batch for step in itertools.zip_longest(*shares) for batch in step if batch is not None)
        for ours, expected in zip(divided._count(in_turn), direct, strict=True):
            assert (summary([ours]), divided.state_dict()) == (summary([expected]), direct.state_dict())


def test_the_states_format_is_fixed(dataset):
    it = dataset(rank=1, world_size=2)
    assert it.state_dict() == {"version": 1, "epoch": 0, "next_batch": 0, "fingerprint": ""}
    it.set_epoch(3)
    take(it, 2)
    assert it.state_dict() == {"version": 1, "epoch": 3, "next_batch": 4, "fingerprint": it.describe().fingerprint}
    for state in ({**it.state_dict(), "version": 2}, {"version": 1}, {}):
        with pytest.raises(ValueError, match="not a data set's state of version 1"):
            it.load_state_dict(state)


@pytest.mark.parametrize(("before", "after"), [(1, 1), (2, 1), (3, 4), (1, 30)])
def test_a_job_resumes_at_any_world_size(dataset, before, after):
    ranks = [dataset(shuffle_seed=1, rank=rank, world_size=before) for rank in range(before)]
    batches = [batch for it in ranks for batch in take(it, 3)]
    (saved,) = {json.dumps(it.state_dict()) for it in ranks}
    for rank in range(after):
        it = dataset(shuffle_seed=1, rank=rank, world_size=after)
        it.load_state_dict(json.loads(saved))
        it.set_epoch(0)
        batches += [batch for batch in it if not batch.filler]
    assert sorted(summary(batches)) == summary(dataset(shuffle_seed=1))


def test_a_state_from_the_last_step_leads_to_the_next_epoch(dataset):
    first, second = dataset(), dataset()
    take(first, BATCHES)
    second.load_state_dict(first.state_dict())
    assert (list(second), second.epoch) == ([], 1)


def test_a_state_does_not_fit_other_data(dataset):
    first, second = dataset(shuffle_seed=1), dataset(shuffle_seed=2)
    take(first, 1)
    second.load_state_dict(first.state_dict())
    with pytest.raises(tokenfeed.Error, match="FAILED_PRECONDITION"):
        take(second, 1)


def test_two_iterations_at_once_are_refused(dataset):
    it = dataset()
    with pytest.raises(RuntimeError, match="read twice"):
        list(zip(it, it, strict=True))


def test_a_program_exits_quietly_with_iterators_open(dataset, replica):
    program = f"""
import itertools, support.server, tokenfeed
tokenizer = tokenfeed.Tokenizer({replica.address!r})
plan = tokenfeed.Collation(65536, padding="max_length", batch_size=1)
dataset = tokenfeed.Dataset(tokenizer, "a.jsonl", plan, progress=False)
iterators = [iter(dataset), tokenizer.stream(itertools.repeat("a"), plan)]
print([next(it).index for it in iterators])
"""
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, "[0, 0]\n", "")


class TestKilledReplica:
    """The epoch is far more than gRPC buffers, so a replica that is killed early has not sent it all."""

    WIDE = Collation(16384, padding="max_length", batch_size=1, fields=["input_ids", "labels"], skip_bad_inputs=True)

    @pytest.fixture(autouse=True)
    def records(self, data):
        write_records(data / "b.jsonl", [{}, *({"text": text} for text in sentences(300))])

    def test_the_epoch_carries_on_exactly(self, dataset, replica):
        skipped, batches = [], []
        for batch in dataset("b.jsonl", self.WIDE, shuffle_seed=1, on_skip=lambda *skip: skipped.append(skip)):
            batches += summary([batch])
            if batch.index in (0, 150):
                replica.restart()
        assert batches == summary(dataset("b.jsonl", self.WIDE, shuffle_seed=1))
        assert [index for index, _ in skipped] == [0]

    def test_a_replica_with_other_files_is_refused(self, dataset, replica, data):
        it = dataset("b.jsonl", self.WIDE)
        batches = iter(it)
        taken = take(batches, 1)
        replica.kill()
        write_records(data / "b.jsonl", [{"text": text} for text in sentences(301)])
        replica.start()
        with pytest.raises(tokenfeed.Error, match="FAILED_PRECONDITION"):
            taken.extend(batches)
        assert it.state_dict()["next_batch"] == len(taken)


def test_columns(dataset, data):
    write_records(data / "b.jsonl", [{"q": "the", "a": " the"}])
    plan = Packing(8, fields=["input_ids", "labels", "token_type_ids"])
    text, pair, completion = (
        take(dataset(["b.*"], plan, columns=columns), 1)[0].unpack()[0].tensors
        for columns in ("a", ("q", "a"), PromptCompletion("q", "a"))
    )
    assert pair["token_type_ids"].sum() == len(text["input_ids"])
    assert [label for label in completion["labels"] if label != -100] == text["input_ids"].tolist()
    assert not completion["token_type_ids"].any()


def test_inspect_finds_a_step_of_the_present_epoch(dataset, data):
    ranks = [dataset(shuffle_seed=1, rank=rank, world_size=2) for rank in range(2)]
    for it in ranks:
        it.set_epoch(2)
    second_step = [take(it, 3)[1] for it in ranks]
    assert ranks[0].request_json() == ranks[1].request_json()
    expected = [(rank, TEXTS[index]) for rank in range(2) for index in second_step[rank].input_indices]
    assert [(found["rank"], found["text"]) for found in inspect(ranks[0], 1, data)] == expected


def key_that_the_first_release_reads(it):
    """It has only these fields, and ignores the others."""
    file = descriptor_pb2.FileDescriptorProto(name="released.proto", syntax="proto3")
    file.message_type.add(name="Dataset").field.add(name="text_key", number=2, type="TYPE_STRING")
    file.message_type.add(name="Request").field.add(name="dataset", number=1, type_name="Dataset")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    request = message_factory.GetMessageClass(pool.FindMessageTypeByName("Request"))
    return request.FromString(it._read_request(it._position, 0, 1)).dataset.text_key


@pytest.mark.parametrize(
    "options",
    [
        {"columns": Words("words")},
        {"columns": {"a": "text"}},
        {"extra_keys": ["id"]},
        {"holdout": Holdout(0.1)},
        {"plan": Collation(append_eos=True)},
        {"plan": Collation(first_position=2)},
        {"plan": Packing(8, skip_unlabelled=True)},
    ],
)
def test_an_older_server_cannot_ignore_what_it_does_not_know(dataset, options):
    assert key_that_the_first_release_reads(dataset(plan=Packing(8, append_eos=True), columns="body")) == "body"
    assert "needs a later release" in key_that_the_first_release_reads(dataset(**options))
