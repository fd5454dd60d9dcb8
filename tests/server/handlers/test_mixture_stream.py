import shutil

import grpc
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.datasets import events, make_texts, refusal, values, write_lines
from support.server import FIXTURES, pb, serve

BPE = {"bpe": FIXTURES / "byte_bpe"}
PLAN = {"packing": {"max_length": 128, "append_eos": True}, "batch_size": 4}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for i in range(8):
        pq.write_table(pa.table({"text": make_texts(500, seed=i)}), folder / f"web-{i}.parquet", row_group_size=50)
    write_lines(folder / "qa.jsonl", [{"q": "the", "a": text, "id": i} for i, text in enumerate(make_texts(10))])
    write_lines(folder / "dirty.jsonl", [{"text": text if i % 3 else None} for i, text in enumerate(make_texts(900))])
    return folder


@pytest.fixture(scope="module")
def server(root, tmp_path_factory):
    with serve(BPE, "--data-root", root, "--cache-dir", tmp_path_factory.mktemp("cache")) as running:
        yield running


def source(name, passes=1, weight=1, **dataset):
    dataset = {"files": [f"{name}*"], **dataset}
    return {"name": name, "dataset": dataset, "passes": passes, "weight": weight, "window_bytes": 20_000}


def start(server, *sources, plan=PLAN, **request):
    return server.stub.ReadMixture(pb.ReadMixtureRequest(sources=sources, plan=plan, shuffle_seed=1, **request))


def read(server, *sources, most=None, **request):
    return events(start(server, *sources, **request), most)


QA = source("qa", prompt_completion_keys={"first": "q", "second": "a"}, extra_keys=["id"])


@pytest.mark.parametrize(
    ("sources", "request_", "word"),
    [
        ([], {}, "1 to 4096 sources"),
        ([source("web")] * 2, {}, "two sources"),
        ([source("web", weight=float("nan"))], {}, "weight"),
        ([source("web", weight=0)], {}, "weight 0"),
        ([source("web", holdout={"fraction": 2})], {}, "fraction"),
        ([source("web"), source("qa", group={"columns": [{}]})], {"plan": {}}, "share a batch"),
        ([source("web")], {"plan": {"group_by_length": True}}, "group_by_length"),
        ([source("web")], {"world_size": 2**31}, "limit"),
        ([source("web")], {"checkpoint": b"x"}, "damaged"),
    ],
)
def test_a_bad_request_is_named(server, sources, request_, word):
    assert word in refusal(read, server, *sources, **request_)


def test_a_source_that_rests_is_not_looked_for(server):
    assert 'source "gone"' in refusal(read, server, QA, source("gone"), code=grpc.StatusCode.NOT_FOUND)
    assert read(server, QA, source("gone", weight=0))["batch"] == read(server, QA)["batch"]


@pytest.mark.parametrize(
    ("remainder", "last_step"),
    [(pb.REMAINDER_PAD, [[3], [1], ["filler"]]), (pb.REMAINDER_UNEVEN, [[3], [1], []]), (pb.REMAINDER_DROP, [[]] * 3)],
)
def test_the_last_step(server, remainder, last_step):
    def rows_after_first(rank):
        request = {"plan": {"batch_size": 3}, "rank": rank, "world_size": 3, "remainder": remainder, "balance": True}
        batches = read(server, QA | {"passes": 4}, **request)["batch"][4:]
        return ["filler" if each.batch.filler else len(each.origins) for each in batches]

    assert [rows_after_first(rank) for rank in range(3)] == last_step


def test_sources_with_other_columns_share_a_batch(server):
    plan = {"options": {"fields": [pb.FIELD_IDS, pb.FIELD_LABELS]}, "batch_size": 4}
    (mixed,) = read(server, QA, source("web"), plan=plan, most=1)["batch"]
    rows = zip(mixed.origins, values(mixed.batch.encoded.labels), mixed.batch.extras_json, strict=True)
    seen = {(origin.source, labels[0] == -100, "id" in extras) for origin, labels, extras in rows}
    assert seen == {("qa", True, True), ("web", False, False)}
    assert [(each.source, each.rows) for each in mixed.progress] == [("qa", 2), ("web", 2)]
    assert mixed.progress[0].passes == pytest.approx(0.2)


def test_each_skipped_record_is_reported_once_across_a_resume(server, root):
    plan = PLAN | {"skip_bad_inputs": True}
    skipped = []
    for response in (call := start(server, source("dirty"), plan=plan)):
        if response.HasField("skipped"):
            skipped.append(response.skipped)
        elif response.batch.batch.index == 9:
            break
    call.cancel()
    skipped += read(server, source("dirty"), plan=plan, checkpoint=response.batch.checkpoint)["skipped"]
    content = (root / "dirty.jsonl").read_bytes()
    assert len({each.origin.position for each in skipped}) == len(skipped) == 300
    assert all(content.startswith(b'{"text": null}', each.origin.position) for each in skipped)
    assert not read(server, source("dirty"), plan=plan, rank=1, world_size=2)["skipped"]


def test_a_run_outlasts_whatever_happens_to_its_cache(server, root, tmp_path):
    web = source("web", passes=3)
    expected = read(server, web)["batch"]

    def damage():
        for file in tmp_path.glob("*.tokens"):
            with file.open("r+b") as out:
                out.write(bytes(2000))

    with serve(BPE, "--data-root", root, "--cache-dir", tmp_path, "--max-cache-bytes", "10MB") as other:
        assert read(other, web)["batch"] == expected
        damage()
        assert read(other, web)["batch"] == expected
        call = start(other, web)
        first = next(each.batch for each in call if each.HasField("batch"))
        shutil.rmtree(tmp_path, ignore_errors=True)
        assert [first, *events(call)["batch"]] == expected


def test_a_cache_of_a_few_windows_is_enough(server, root, tmp_path):
    most = 400_000
    with (
        (tmp_path / "log").open("w") as log,
        serve(BPE, "--data-root", root, "--cache-dir", tmp_path / "cache", "--max-cache-bytes", most, log=log) as small,
    ):
        web = source("web", passes=2) | {"window_bytes": 8000}
        assert read(small, web)["batch"] == read(server, web)["batch"]
    assert 0 < sum(file.stat().st_size for file in (tmp_path / "cache").iterdir()) <= most * 1.1
    assert "memory, within" not in (tmp_path / "log").read_text()
