"""Data sets in a real object store, against the same files in a folder."""

import contextlib
import io
import itertools
import json
import os
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait

import grpc
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.command import BPE, failure, run
from support.object_store import BUCKET, MINIO, MISSING, object_store
from support.server import pb, serve, services

pytestmark = pytest.mark.skipif(not MINIO.exists() and os.environ.get("CI") != "true", reason=MISSING)

PREFIX = "team/data"
URL = f"s3://{BUCKET}/{PREFIX}"
OTHER_BUCKET = f"{BUCKET}-other"
FORMATS = ["parquet", "jsonl"]
WORDS = ["the", "rows", "come", "from", "an", "object", "store", "Größe", "東京", "🦊"]
# A server runs some 2 MB ahead of its client. With wide, sparse rows and the client's buffers kept small, that is a
# small part of a run over these files, so most windows are still unread when the first batch has come.
PLAN = {
    "packing": {"max_length": 2048, "max_sequences_per_pack": 2, "pad_token_id": 0},
    "batch_size": 2,
    "options": {"fields": [pb.FIELD_IDS, pb.FIELD_ATTENTION_MASK, pb.FIELD_POSITION_IDS, pb.FIELD_LABELS]},
    "tensors": {"id_dtype": pb.DATA_TYPE_INT64},
}
SMALL_BUFFERS = [("grpc.http2.bdp_probe", 0), ("grpc.http2.lookahead_bytes", 1 << 16)]
# Two versions of an object may have the same time if they are written within this many seconds.
SETTLING_SECONDS = 2.1


def texts(seed, count):
    choose = random.Random(seed)
    return [" ".join(choose.choices(WORDS, k=choose.randrange(1, 40))) for _ in range(count)]


def file_of(name, some, compression="zstd"):
    if name.endswith(".jsonl"):
        return "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in some).encode()
    file = io.BytesIO()
    pq.write_table(pa.table({"text": some}), file, row_group_size=10, compression=compression, write_statistics=False)
    return file.getvalue()


def version(name, number):
    """An object that tests replace. Its versions have the same size, and differ in nearly every record."""
    return file_of(name, [text.replace("o", "ou"[number]) for text in texts(name, 60)], compression="none")


def names(folder, ending, count=6):
    return [f"{folder}/{i}.{ending}" for i in range(count)]


GLOBBED = ["a.jsonl", "b.jsonl", ".hidden.jsonl", "a b+c%20é.jsonl", "[x].jsonl", "in/a.jsonl", "in/deep/a.parquet"]
FILES = {
    **{name: file_of(name, texts(name, 60)) for ending in FORMATS for name in names("web", ending)},
    **{f"globs/{name}": file_of(name, texts(name, 3)) for name in GLOBBED},
    "globs-too/a.jsonl": file_of("a.jsonl", ["beside the folder"]),
    **{name: version(name, 0) for ending in FORMATS for name in names("during", ending) + names("between", ending, 2)},
}


@pytest.fixture(scope="module")
def store():
    assert MINIO.exists(), MISSING
    with object_store() as running:
        for name, content in FILES.items():
            running.put(f"{PREFIX}/{name}", content)
        outside = file_of("secret.jsonl", ["not to be read"])
        for key in ("secret.jsonl", "team/secret.jsonl", f"{PREFIX}-other/secret.jsonl"):
            running.put(key, outside)
        running.client.create_dir(OTHER_BUCKET)
        running.put(f"{PREFIX}/secret.jsonl", outside, OTHER_BUCKET)
        time.sleep(SETTLING_SECONDS)
        yield running


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("files")
    for name, content in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return root


@contextlib.contextmanager
def cold(root, env=None):
    """A stub for a new server with an empty cache."""
    with (
        tempfile.TemporaryDirectory() as cache,
        serve({"bpe": BPE}, "--data-root", root, "--cache-dir", cache, env=env) as server,
        grpc.insecure_channel(server.address, SMALL_BUFFERS) as channel,
    ):
        yield services.TokenizerServiceStub(channel)


@pytest.fixture(scope="module")
def local(folder):
    with cold(folder) as stub:
        yield stub


@pytest.fixture(scope="module")
def remote(store):
    with cold(URL, store.environment()) as stub:
        yield stub


def epoch(stub, *files):
    """The EpochInfo, and then the batches."""
    call = stub.ReadDataset(pb.ReadDatasetRequest(dataset={"files": files}, plan=PLAN, shuffle_seed=1), timeout=60)
    return (reply for reply in call if not reply.HasField("progress"))


def mixture(stub, *patterns, **more):
    """The batches of one pass, with a source for each pattern."""
    sources = [
        {"name": f"source {i}", "dataset": {"files": [pattern]}, "passes": 1, "window_bytes": 4000}
        for i, pattern in enumerate(patterns)
    ]
    call = stub.ReadMixture(pb.ReadMixtureRequest(sources=sources, plan=PLAN, shuffle_seed=1, **more), timeout=60)
    return (reply.batch for reply in call if reply.HasField("batch"))


def refusal(replies):
    with pytest.raises(grpc.RpcError) as caught:
        next(replies)
    return caught.value.code(), caught.value.details()


each_call = pytest.mark.parametrize("read", [epoch, mixture])
each_format = pytest.mark.parametrize("ending", FORMATS)


@each_call
@each_format
def test_a_store_gives_the_batches_of_a_folder(local, remote, read, ending):
    expected = list(read(local, f"web/*.{ending}"))
    assert len(expected) > 20
    assert list(read(remote, f"web/*.{ending}")) == expected


def test_a_checkpoint_from_a_folder_goes_on_in_a_store(local, store):
    patterns = "web/*.parquet", "web/*.jsonl"
    whole = list(mixture(local, *patterns))
    with cold(f"{URL}/", store.environment()) as stub:
        assert list(mixture(stub, *patterns, checkpoint=whole[-20].checkpoint)) == whole[-19:]


@pytest.mark.parametrize(
    ("pattern", "matched"),
    [
        ("globs/*.jsonl", ["a.jsonl", "b.jsonl", "a b+c%20é.jsonl", "[x].jsonl"]),
        ("globs/?.jsonl", ["a.jsonl", "b.jsonl"]),
        ("./globs//[!a].jsonl", ["b.jsonl"]),
        ("globs/.*.jsonl", [".hidden.jsonl"]),
        ("globs/[x].jsonl", ["[x].jsonl"]),
        ("globs/a b+c%20é.jsonl", ["a b+c%20é.jsonl"]),
        ("globs/*/a.*", ["in/a.jsonl"]),
        ("globs/**/a.*", ["a.jsonl", "in/a.jsonl", "in/deep/a.parquet"]),
        ("globs/in/**", ["in/a.jsonl", "in/deep/a.parquet"]),
        ("**/deep/*", ["in/deep/a.parquet"]),
    ],
)
def test_a_glob_matches_as_in_a_folder(local, remote, pattern, matched):
    batches = list(mixture(remote, pattern))
    assert {origin.file for batch in batches for origin in batch.origins} == {f"globs/{name}" for name in matched}
    assert batches == list(mixture(local, pattern))


def test_a_file_under_the_root_may_be_named_by_its_url(remote):
    assert list(epoch(remote, f"{URL}/globs/?.jsonl")) == list(epoch(remote, "globs/a.jsonl", "globs/b.jsonl"))


@pytest.mark.parametrize("pattern", ["absent.jsonl", "absent/*.jsonl", "web/*.csv", "web", "**/secret.jsonl"])
def test_a_pattern_that_matches_nothing_is_named(remote, pattern):
    code, message = refusal(epoch(remote, pattern))
    assert code == grpc.StatusCode.NOT_FOUND
    assert pattern in message


@each_call
@pytest.mark.parametrize(
    "pattern",
    [
        "../secret.jsonl",
        "../absent.jsonl",
        "../*.jsonl",
        "web/../../secret.jsonl",
        "*/../../secret.jsonl",
        "../data-other/secret.jsonl",
        "/secret.jsonl",
        f"/{BUCKET}/secret.jsonl",
        f"s3://{BUCKET}/secret.jsonl",
        f"{URL}/../secret.jsonl",
        f"{URL}-other/secret.jsonl",
        f"{URL}*/secret.jsonl",
        f"s3://{OTHER_BUCKET}/{PREFIX}/secret.jsonl",
    ],
)
def test_nothing_outside_the_prefix_can_be_named(remote, read, pattern):
    code, message = refusal(read(remote, pattern))
    assert code == grpc.StatusCode.PERMISSION_DENIED
    assert "outside --data-root" in message


@pytest.mark.parametrize("pattern", ["-other/secret.jsonl", "%2E%2E/secret.jsonl", "..%2Fsecret.jsonl", ".*/secret.*"])
def test_other_spellings_stay_inside_the_prefix(remote, pattern):
    assert refusal(epoch(remote, pattern))[0] == grpc.StatusCode.NOT_FOUND


def rest_across_a_restart(store, replies):
    with ThreadPoolExecutor(1) as pool:
        store.stop()
        try:
            rest = pool.submit(list, replies)
            # Longer than the AWS library's own retries.
            assert not wait([rest], timeout=1.5).done, f"it did not wait for the store: {rest.exception()}"
        finally:
            store.start()
        return rest.result()


def test_a_mixture_goes_on_when_the_store_restarts(local, store):
    patterns = "web/*.parquet", "web/*.jsonl"
    with cold(URL, store.environment()) as stub:
        batches = mixture(stub, *patterns)
        assert [next(batches), *rest_across_a_restart(store, batches)] == list(mixture(local, *patterns))


def test_an_epoch_waits_for_a_store_that_is_down(local, store):
    def replies(stub):
        yield from epoch(stub, "web/*")

    with cold(URL, store.environment()) as stub:
        assert rest_across_a_restart(store, replies(stub)) == list(replies(local))


@each_format
def test_objects_replaced_in_mid_run_never_give_other_rows(local, remote, store, ending):
    expected = list(mixture(local, f"during/*.{ending}"))
    batches = mixture(remote, f"during/*.{ending}")
    given = [next(batches)]
    for name in names("during", ending):
        assert len(version(name, 1)) == len(FILES[name])
        store.put(f"{PREFIX}/{name}", version(name, 1))
    # The listed content is gone before most windows are read, so the run cannot end well.
    with pytest.raises(grpc.RpcError) as caught:
        for batch in batches:
            given.append(batch)
    assert given == expected[: len(given)]
    assert caught.value.code() == grpc.StatusCode.ABORTED
    assert f".{ending} changed" in caught.value.details()


@each_format
def test_an_object_replaced_between_calls_is_noticed(local, remote, store, folder, ending):
    def read(stub):
        return list(epoch(stub, pattern)), list(mixture(stub, pattern))

    pattern, name = f"between/*.{ending}", f"between/1.{ending}"
    before = read(remote)
    # The second replacement follows the first at once, so it may well have the same time.
    for number in (1, 0):
        store.put(f"{PREFIX}/{name}", version(name, number))
        (folder / name).write_bytes(version(name, number))
        after = read(remote)
        assert after == read(local)
        assert (after == before) == (number == 0)


def test_a_checkpoint_refuses_an_object_that_was_replaced(remote, store):
    store.put(f"{PREFIX}/resumed.jsonl", file_of("resumed.jsonl", ["one two"] * 20))
    checkpoint = next(mixture(remote, "resumed.jsonl")).checkpoint
    store.put(f"{PREFIX}/resumed.jsonl", file_of("resumed.jsonl", ["two one"] * 20))
    assert refusal(mixture(remote, "resumed.jsonl", checkpoint=checkpoint))[0] == grpc.StatusCode.FAILED_PRECONDITION


@pytest.mark.parametrize("variable", ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"])
def test_wrong_credentials_are_refused_at_once(store, variable):
    with cold(URL, store.environment(**{variable: "a-wrong-value"})) as stub:
        for read, pattern in itertools.product([epoch, mixture], ["web/0.jsonl", "web/*.jsonl"]):
            code, message = refusal(read(stub, pattern))
            assert code == grpc.StatusCode.PERMISSION_DENIED
            assert "object store" in message
            assert "a-wrong-value" not in message


def test_a_missing_bucket_is_named(store):
    with cold(f"s3://no-such-bucket/{PREFIX}", store.environment()) as stub:
        for read, pattern in itertools.product([epoch, mixture], ["web/0.jsonl", "web/*.jsonl"]):
            code, message = refusal(read(stub, pattern))
            assert code == grpc.StatusCode.NOT_FOUND
            assert "no-such-bucket" in message


@each_format
@pytest.mark.parametrize("command", [["count", "-f"], ["check"]], ids=lambda command: command[0])
@pytest.mark.parametrize("stem", ["0", "*"])
def test_the_command_line_reads_a_store(store, folder, command, stem, ending):
    expected = run(*command, f"{folder}/web/{stem}.{ending}")
    assert run(*command, f"{URL}/web/{stem}.{ending}", env=store.environment()) == expected


@pytest.mark.parametrize("command", [["count", "-f"], ["check"]], ids=lambda command: command[0])
def test_the_command_line_says_why_it_cannot_read(store, command):
    assert "absent.jsonl" in failure(*command, f"{URL}/absent.jsonl", env=store.environment())
    assert "no-such-bucket" in failure(*command, "s3://no-such-bucket/a.jsonl", env=store.environment())
    wrong = store.environment(AWS_SECRET_ACCESS_KEY="a-wrong-value")
    assert "ACCESS_DENIED" in failure(*command, f"{URL}/web/0.jsonl", env=wrong)
