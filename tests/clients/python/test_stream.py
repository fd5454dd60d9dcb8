import asyncio
import itertools
import queue

import pyarrow
import pyarrow.parquet
import pytest

import tokenfeed
from clients.python.replica import SAMPLES, sentences, summary
from tokenfeed import Collation, Packing, PromptCompletion

TEXTS = sentences(700)
# The replies to MANY are far more than gRPC buffers, so a replica that is killed early has not sent them all.
MANY = sentences(4000)
WIDE = Collation(1024, padding="max_length", group_by_length=True)


def rows(batches):
    return [ids[mask == 1].tolist() for b in batches for ids, mask in zip(b.input_ids, b.attention_mask, strict=True)]


def interrupted(batches, at, interrupt):
    for batch in batches:
        if batch.index in at:
            interrupt()
        yield batch


def test_batches_hold_the_inputs_in_order(tokenizer):
    batches = list(tokenizer.stream(iter(TEXTS), Collation(batch_size=300)))
    assert [(batch.index, len(batch.input_ids)) for batch in batches] == [(0, 300), (1, 300), (2, 100)]
    assert rows(batches) == tokenizer(TEXTS).input_ids
    assert batches[2].input_indices == list(range(600, 700))


def test_windows_are_numbered(tokenizer):
    plan = Collation(4, return_overflowing_tokens=True, stride=1)
    (batch,) = tokenizer.stream([[1], [1, 2, 3, 4, 5, 6]], plan)
    assert rows([batch]) == [[1], [1, 2, 3, 4], [4, 5, 6]]
    assert (batch.input_indices, batch.window_indices, batch.original_lengths) == ([0, 1, 1], [0, 0, 1], [1, 6, 6])


@pytest.mark.parametrize(
    ("columns", "inputs"),
    [
        ("q", TEXTS),
        (("q", "a"), [(text, " yes") for text in TEXTS]),
        (PromptCompletion("q", "a"), [PromptCompletion(text, " yes") for text in TEXTS]),
    ],
)
def test_records_and_parquet_files(wordpiece, tmp_path, columns, inputs):
    records = [{"id": n, "q": text, "a": " yes"} for n, text in enumerate(TEXTS)]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), tmp_path / "it.parquet", row_group_size=100)
    expected = [batch.labels.tolist() for batch in wordpiece.stream(inputs, Packing(128))]
    for source in (records, tmp_path / "it.parquet"):
        assert [batch.labels.tolist() for batch in wordpiece.stream(source, Packing(128), columns=columns)] == expected
    with pytest.raises(ValueError, match=r"it.parquet has no column 'text'; it has \['id', 'q', 'a'\]"):
        list(wordpiece.stream(tmp_path / "it.parquet", Packing(128)))


@pytest.mark.parametrize("inputs", ["data.parquet", {"train": ["a"]}, pyarrow.table({"text": ["a"]})])
def test_what_would_iterate_as_something_else_is_refused(tokenizer, inputs):
    with pytest.raises(TypeError, match="inputs is"):
        tokenizer.stream(inputs, Collation())


def test_bad_inputs_fail_the_stream_or_are_reported(tokenizer):
    inputs, skipped = ["a", {"text": None}, [99999], "b"], {}
    with pytest.raises(ValueError, match=r"input 1: .* not NoneType"):
        list(tokenizer.stream(inputs, Collation()))
    (batch,) = tokenizer.stream(inputs, Collation(skip_bad_inputs=True), on_skip=skipped.__setitem__)
    assert batch.input_indices == [0, 3]
    assert skipped[1].endswith("not NoneType")
    assert skipped[2] == "id 99999 has no token"


def test_the_sources_exception_follows_the_inputs_before_it(tokenizer):
    def source():
        yield from TEXTS
        raise OSError("the disk is gone")

    batches = []
    with pytest.raises(OSError, match="the disk is gone"):
        batches.extend(tokenizer.stream(source(), Collation()))
    assert rows(batches) == tokenizer(TEXTS).input_ids


class Counted:
    """Like a progress bar around a generator: it has a length, but can be read only once."""

    def __init__(self, inputs):
        self._length, self._inputs = len(inputs), iter(inputs)

    def __len__(self):
        return self._length

    def __iter__(self):
        return self._inputs


@pytest.mark.parametrize("source", [list, Counted])
def test_a_stream_carries_on_exactly_when_its_replica_is_killed(replica, source):
    inputs, skipped = [None, *MANY, None], []
    plan = Collation(1024, padding="max_length", group_by_length=True, skip_bad_inputs=True)
    with tokenfeed.Tokenizer(replica.address) as tokenizer:
        expected = summary(tokenizer.stream(inputs, plan))
        stream = tokenizer.stream(source(inputs), plan, on_skip=lambda index, reason: skipped.append(index))
        assert summary(interrupted(stream, {0, 50}, replica.restart)) == expected
    assert skipped == [0, len(MANY) + 1]


def test_a_stream_raises_if_no_replica_comes_back(replica):
    replica.wait_until_serving()
    with tokenfeed.Tokenizer(replica.address, wait=0.1) as tokenizer, pytest.raises(tokenfeed.Error, match="no server"):
        list(interrupted(tokenizer.stream(MANY, WIDE), {3}, replica.kill))


def test_a_stream_raises_if_the_next_replica_answers_otherwise(replica):
    def replace():
        replica.restart({"other": SAMPLES["wordpiece"]})

    with tokenfeed.Tokenizer(replica.address) as tokenizer, pytest.raises(tokenfeed.Error, match="gave other batches"):
        list(interrupted(tokenizer.stream(MANY, WIDE), {3}, replace))


def test_only_an_indexed_source_resumes_past_what_is_kept(replica, monkeypatch):
    monkeypatch.setattr(tokenfeed._stream, "_KEPT_BYTES", 1000)
    with tokenfeed.Tokenizer(replica.address) as tokenizer:
        assert len(list(interrupted(tokenizer.stream(MANY, WIDE), {3}, replica.restart))) == len(MANY) / 32
        with pytest.raises(tokenfeed.Error, match="can be read only once"):
            list(interrupted(tokenizer.stream(iter(MANY), WIDE), {3}, replica.restart))


def test_a_stream_resumes_while_its_source_waits(replica):
    inputs = queue.SimpleQueue()
    with tokenfeed.Tokenizer(replica.address) as tokenizer:
        stream = tokenizer.stream(iter(inputs.get, None), Collation(batch_size=1), max_delay=60)
        for ids in ([1, 2], [3], [4]):
            inputs.put(ids)
            assert rows([next(stream)]) == [ids]
            replica.restart()
        inputs.put(None)
        assert list(stream) == []


def test_an_endless_stream_can_be_left(tokenizer):
    stream = tokenizer.stream(itertools.repeat("again"), Packing(64))
    assert len(list(itertools.islice(stream, 3))) == 3
    stream.close()
    assert tokenizer.count([[1]]) == [1]


async def asynchronous(inputs):
    for value in inputs:
        yield value


@pytest.mark.parametrize("source", [list, asynchronous])
def test_the_asyncio_form_gives_the_same_batches_and_resumes(replica, source):
    async def read(tokenizer):
        batches = []
        async for batch in tokenizer.astream(source(MANY), WIDE):
            batches += summary([batch])
            if batch.index == 3:
                replica.restart()
        return batches

    with tokenfeed.Tokenizer(replica.address) as tokenizer:
        assert asyncio.run(read(tokenizer)) == summary(tokenizer.stream(MANY, WIDE))


def test_an_asynchronous_sources_exception_is_raised(tokenizer):
    async def source():
        yield "a"
        raise OSError("the queue is gone")

    async def read():
        stream = tokenizer.astream(source(), Collation())
        assert (await anext(stream)).input_indices == [0]
        with pytest.raises(OSError, match="the queue is gone"):
            await anext(stream)

    asyncio.run(read())


def test_cancelling_a_waiting_stream_cancels_its_source(tokenizer):
    async def main():
        waiting, ended = asyncio.Event(), asyncio.Event()

        async def source():
            yield "a"
            try:
                waiting.set()
                await asyncio.Future()
            finally:
                ended.set()

        stream = tokenizer.astream(source(), Collation(), max_delay=0.01)
        assert (await anext(stream)).input_indices == [0]
        reading = asyncio.ensure_future(anext(stream))
        await waiting.wait()
        await asyncio.sleep(0)
        reading.cancel()
        await asyncio.wait_for(ended.wait(), 30)

    asyncio.run(main())


def test_a_list_of_parquet_files_is_read_if_they_are_paths_and_refused_if_strings(tokenizer, tmp_path):
    paths = [tmp_path / f"{name}.parquet" for name in "ab"]
    for path in paths:
        pyarrow.parquet.write_table(pyarrow.table({"text": [path.stem]}), path)
    plan = tokenfeed.Collation()
    assert summary(tokenizer.stream(paths, plan)) == summary(tokenizer.stream(["a", "b"], plan))
    for names in (list(map(str, paths)), [f"{tmp_path}/*.parquet"], ["s3://bucket/a.parquet"]):
        with pytest.raises(TypeError, match="the names of files"):
            tokenizer.stream(names, plan)
    assert len(list(tokenizer.stream(["no such.parquet"], plan))) == 1
