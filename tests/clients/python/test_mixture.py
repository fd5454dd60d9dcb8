import collections
import dataclasses
import itertools
import json
import subprocess

import grpc
import pytest

import tokenfeed
from clients.python.replica import Replica, inspect, sentences, summary, take, write_records
from tokenfeed import Collation, Mixture, Origin, Packing, Source, SourceProgress, _mixture
from tokenfeed._connection import RetryingCall

TEXTS = {"web": sentences(60), "code": sentences(21, longest=40)}
ENDLESS = [Source("web", "web.jsonl", weight=3), Source("code", ["code.*"])]
ONCE = [dataclasses.replace(source, passes=1) for source in ENDLESS]
PLAN = Collation(batch_size=4)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for name, texts in TEXTS.items():
        write_records(folder / f"{name}.jsonl", [{"text": text} for text in texts])
    write_records(folder / "bad.jsonl", [{"text": text} if n % 3 else {} for n, text in enumerate(sentences(450))])
    return folder


@pytest.fixture(scope="module")
def replica(tmp_path_factory, data):
    """One for all these tests, so those that kill it start it again."""
    with Replica("--data-root", data, "--cache-dir", tmp_path_factory.mktemp("cache")) as running:
        running.start()
        yield running


@pytest.fixture
def mixture(replica):
    with tokenfeed.Tokenizer(replica.address) as tokenizer:
        yield lambda sources=ENDLESS, plan=PLAN, **options: Mixture(
            tokenizer, sources, plan, **{"shuffle_seed": 1, **options}
        )


def origins(batches):
    return [origin for batch in batches for origin in batch.origins]


def steps(ranks, count):
    """The batches in the order of the run's rows."""
    return [batch for step in zip(*(take(it, count) for it in ranks), strict=True) for batch in step]


def test_sources_give_their_share_of_the_rows(mixture):
    it = mixture()
    batches = take(it, 50)
    assert ([batch.index for batch in batches], it.step) == (list(range(50)), 50)
    assert collections.Counter(origin.source for origin in origins(batches)) == {"web": 150, "code": 50}
    assert batches[-1].progress["web"] == SourceProgress(rows=150, passes=2.5)
    assert {origin.pass_index for origin in origins(batches)} == {0, 1, 2}


def test_origins_lead_to_the_records(mixture, data, tokenizer):
    for batch in mixture(ONCE, Packing(256, batch_size=2)):
        for sequence in batch.unpack():
            origin = batch.origins[sequence.input_index]
            record = json.loads((data / origin.file).read_bytes()[origin.position :].splitlines()[0])
            assert tokenizer.decode(sequence.tensors["input_ids"]) == record["text"]


@pytest.mark.parametrize(
    ("remainder", "rows", "counts", "fillers"),
    [("pad", 81, [6] * 4, 3), ("drop", 80, [5] * 4, 0), ("uneven", 81, [6, 5, 5, 5], 0)],
)
def test_ranks_share_a_run_and_end_with_one_state(mixture, remainder, rows, counts, fillers):
    ranks = [mixture(ONCE, rank=rank, world_size=4, remainder=remainder) for rank in range(4)]
    shares = [list(it) for it in ranks]
    batches = sorted((batch for share in shares for batch in share), key=lambda batch: batch.index)
    assert origins(batches) == origins(mixture(ONCE))[:rows]
    assert ([len(share) for share in shares], sum(batch.filler for batch in batches)) == (counts, fillers)
    assert len({json.dumps(it.state_dict()) for it in ranks}) == 1


def test_the_rank_comes_from_the_launcher(mixture, monkeypatch):
    expected = take(mixture(), 3)[2:]
    monkeypatch.setenv("RANK", "2")
    monkeypatch.setenv("WORLD_SIZE", "3")
    assert origins(take(mixture(), 1)) == origins(expected)


def test_balance_deals_the_same_rows_more_evenly(mixture):
    plain, balanced = (steps([mixture(rank=r, world_size=4, balance=it) for r in range(4)], 1) for it in (False, True))
    assert sorted(origins(plain)) == sorted(origins(balanced))
    slowest = [max(sum(n * n for n in batch.original_lengths) for batch in step) for step in (plain, balanced)]
    assert slowest[1] < slowest[0]


@pytest.mark.parametrize(("world_size", "batch_size"), [(2, 4), (1, 3), (3, 8)])
def test_a_job_resumes_at_any_world_size_and_batch_size(mixture, world_size, batch_size):
    before = [mixture(rank=rank, world_size=2) for rank in range(2)]
    batches = steps(before, 2) + steps(before, 1)
    (saved,) = {json.dumps(it.state_dict()) for it in before}
    after = [mixture(plan=Collation(batch_size=batch_size), rank=r, world_size=world_size) for r in range(world_size)]
    for it in after:
        it.load_state_dict(json.loads(saved))
    batches += steps(after, 4)
    assert batches[-1].index == 6
    assert origins(batches) == origins(take(mixture(), 30))[: 24 + 4 * world_size * batch_size]


def test_a_state_fits_other_weights_but_not_another_seed(mixture):
    first, reweighted, reseeded = (
        mixture(ONCE),
        mixture([dataclasses.replace(ONCE[0], weight=1), ONCE[1]]),
        mixture(shuffle_seed=2),
    )
    batches = take(first, 5)
    for it in (reweighted, reseeded):
        it.load_state_dict(first.state_dict())
    assert sorted(origins([*batches, *reweighted])) == sorted(origins(mixture(ONCE)))
    with pytest.raises(tokenfeed.Error, match="FAILED_PRECONDITION"):
        take(reseeded, 1)


def test_the_states_format_is_fixed(mixture):
    it = mixture()
    assert it.state_dict() == {"version": 1, "step": 0, "checkpoint": ""}
    take(it, 2)
    state = it.state_dict()
    assert state == {"version": 1, "step": 2, "checkpoint": json.loads(it.request_json())["checkpoint"]}
    of_a_dataset = {"version": 1, "epoch": 0, "next_batch": 0, "fingerprint": ""}
    for bad in (state | {"version": 2}, state | {"checkpoint": ""}, state | {"checkpoint": "?"}, of_a_dataset, None):
        with pytest.raises(ValueError, match="not a mixture's state of version 1"):
            it.load_state_dict(bad)


def test_a_run_that_has_ended_does_not_pass_for_an_empty_epoch(mixture):
    it = mixture(ONCE)
    start, batches, end = it.state_dict(), summary(it), it.state_dict()
    with pytest.raises(RuntimeError, match="ended after 21 steps"):
        list(it)
    for state, expected in [(end, []), (start, batches)]:
        it.load_state_dict(state)
        assert summary(it) == expected


def test_two_iterations_at_once_are_refused(mixture):
    it = mixture()
    with pytest.raises(RuntimeError, match="read twice"):
        take(zip(it, it, strict=True), 2)


def test_a_killed_replica_loses_and_repeats_no_row_and_no_report(mixture, replica):
    """The run is far more than gRPC buffers, so a replica that is killed early has not sent it all."""
    wide = Collation(16384, padding="max_length", batch_size=1, fields=["input_ids", "labels"], skip_bad_inputs=True)

    def events(restarts):
        seen = []
        for batch in mixture([Source("s", "bad.jsonl", passes=1)], wide, on_skip=lambda *skip: seen.append(skip)):
            seen.append((summary([batch]), batch.origins))
            if batch.index in restarts:
                replica.restart()
        return seen

    expected = events([])
    assert events([0, 101, 200]) == expected
    assert sum(isinstance(event[0], Origin) for event in expected) == 150


def test_a_call_that_breaks_within_a_step_reports_each_record_once(mixture, monkeypatch):
    class Broken(grpc.RpcError):
        def code(self):
            return grpc.StatusCode.UNAVAILABLE

        def details(self):
            return "broken by the test"

    def breaking(*arguments):
        yield from itertools.islice(whole(*arguments), next(lengths))
        raise Broken

    def events():
        seen, plan = [], Collation(batch_size=8, skip_bad_inputs=True)
        for batch in itertools.islice(
            mixture([Source("s", "bad.jsonl")], plan, on_skip=lambda *it: seen.append(it)), 6
        ):
            seen.append(batch.origins)
        return seen

    # A step is four skipped records and a batch.
    expected, whole, lengths = events(), RetryingCall.stream, itertools.cycle([3, 1, 7, 4, 5])
    monkeypatch.setattr(RetryingCall, "stream", breaking)
    assert events() == expected


def test_skipped_records_are_logged_by_rank_0(mixture, caplog):
    for rank in (1, 0):
        plan = Collation(skip_bad_inputs=True)
        list(mixture([Source("s", "bad.jsonl", passes=1)], plan, rank=rank, world_size=2))
        assert len(caplog.messages) == (0 if rank else 150)
    assert any(line.startswith("skipped the record at 0 in 'bad.jsonl', of source 's': ") for line in caplog.messages)


def test_rank_0_shows_its_wait(mixture, data, monkeypatch, capsys):
    monkeypatch.setattr(_mixture, "_QUIET_SECONDS", 0)
    for rank in range(2):
        write_records(data / f"{rank}.jsonl", [{"text": f"{rank} {text}" * 200} for text in sentences(2000)])
        take(mixture([Source("s", f"{rank}.jsonl")], rank=rank, world_size=2), 1)
        assert ("100% of" in capsys.readouterr().err) == (rank == 0)


def test_inspect_finds_the_steps_from_the_present_one_on(mixture, data):
    ranks = [mixture(rank=rank, world_size=2, balance=True) for rank in range(2)]
    steps(ranks, 3)
    found = [(each["rank"], each["file"], each["position"]) for each in inspect(ranks[1], 4, data)]
    with pytest.raises(subprocess.CalledProcessError):
        inspect(ranks[1], 2, data)
    fifth_step = steps(ranks, 2)[2:]
    assert found == [(rank, at.file, at.position) for rank in range(2) for at in fifth_step[rank].origins]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"files": {"a": 1}}, "files is a dict"),
        ({"weight": -1}, "weight is -1"),
        ({"weight": float("nan")}, "weight is nan"),
        ({"passes": 0}, "passes is 0"),
        ({"window_bytes": 0}, "window_bytes is 0"),
    ],
)
def test_a_bad_source_is_refused_where_it_is_written(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Source(**{"name": "a", "files": "a", **options})


def test_bad_mixtures_are_refused(mixture):
    for sources in ([], ["web.jsonl"], {"web": 1}, ENDLESS[0]):
        with pytest.raises(TypeError, match="list of one or more Sources"):
            mixture(sources)
    with pytest.raises(ValueError, match="same names in the same order"):
        mixture([Source(order, "a", columns=dict.fromkeys(order, "text")) for order in ("xy", "yx")])
    with pytest.raises(tokenfeed.Error, match="group_by_length"):
        take(mixture(plan=Collation(group_by_length=True)), 1)
