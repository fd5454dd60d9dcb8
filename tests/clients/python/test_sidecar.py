import gc
import os
import pickle
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import tokenfeed
from clients.python.replica import SAMPLES, write_records
from support.object_store import BUCKET, MINIO, MISSING, object_store
from support.programs import wait_until

PLAN = tokenfeed.Collation()


def start(source=SAMPLES["byte_bpe"], **options):
    """The tokenizer, its server, and that one's socket."""
    before = set(psutil.Process().children())
    tokenizer = tokenfeed.Tokenizer.from_pretrained(source, **options)
    (process,) = set(psutil.Process().children()) - before
    return tokenizer, process, Path(tokenizer._connection.sidecar.address.removeprefix("unix:"))


def texts_of(tokenizer, files):
    return [
        text for batch in tokenfeed.Dataset(tokenizer, files, PLAN) for text in tokenizer.decode(batch.input_ids, True)
    ]


def test_only_its_user_can_reach_it_whatever_the_variables_say(monkeypatch, tmp_path):
    for name in ("LISTEN", "HEALTH_LISTEN", "METRICS_LISTEN"):
        monkeypatch.setenv(f"TOKENFEED_{name}", "127.0.0.1:0")
    monkeypatch.setenv("TOKENFEED_TOKEN_FILE", "missing")
    monkeypatch.setenv("TOKENFEED_TOKENIZER", "missing")
    (long := tmp_path / ("t" * 100)).mkdir()
    monkeypatch.setenv("TMPDIR", str(long))
    tokenizer, process, socket = start()
    assert tokenizer.count(["a"]) == [1]
    assert process.net_connections("inet") == []
    assert socket.parent.stat().st_mode & 0o777 == 0o700


def test_it_lasts_while_anything_uses_it():
    tokenizer, process, socket = start()
    copy = pickle.loads(pickle.dumps(tokenizer))
    program = """
import pickle, sys
sys.path[:] = sys.argv[1:]
import support.server
print(pickle.load(sys.stdin.buffer).count(["a"]))
"""
    assert subprocess.check_output([sys.executable, "-c", program, *sys.path], input=pickle.dumps(copy)) == b"[1]\n"
    del tokenizer
    gc.collect()
    assert copy.count(["a"]) == [1]
    del copy
    gc.collect()
    wait_until(lambda: not process.is_running())
    assert not socket.parent.exists()


def test_it_outlives_its_thread_and_ends_when_its_process_is_killed_though_a_fork_lives_on():
    program = """
import concurrent.futures, os, sys, time
sys.path[:] = sys.argv[2:]
import support.server, tokenfeed
with concurrent.futures.ThreadPoolExecutor() as pool:
    tokenizer = pool.submit(tokenfeed.Tokenizer.from_pretrained, sys.argv[1]).result()
time.sleep(0.5)
tokenizer.count(["a"])
if os.fork():
    print(tokenizer._connection.sidecar.address.removeprefix("unix:"), flush=True)
sys.stdin.read()
"""
    command = [sys.executable, "-c", program, SAMPLES["byte_bpe"], *sys.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as owner:
        socket = Path(owner.stdout.readline().strip())
        (server,) = (child for child in psutil.Process(owner.pid).children() if child.name() == "tokenfeed")
        owner.kill()
        wait_until(lambda: not server.is_running() or server.status() == psutil.STATUS_ZOMBIE)
    assert not socket.parent.exists()


def test_a_server_that_was_killed_is_not_waited_for(caplog):
    tokenizer, process, socket = start()
    process.send_signal(signal.SIGKILL)
    wait_until(lambda: "has ended with status -9" in caplog.text)
    with pytest.raises(tokenfeed.Error, match=f"the private server of process {os.getpid()} has ended"):
        tokenizer.count(["a"])
    shutil.rmtree(socket.parent)


@pytest.mark.parametrize(
    ("source", "flags", "message"), [("./missing", [], "missing"), (SAMPLES["byte_bpe"], ["--nonsense"], "--nonsense")]
)
def test_a_start_that_fails_says_why(source, flags, message):
    with pytest.raises(tokenfeed.Error, match=f"did not start: .*{message}"):
        tokenfeed.Tokenizer.from_pretrained(source, flags=flags)


def test_without_a_program_it_says_how_to_get_one(monkeypatch):
    monkeypatch.delenv("TOKENFEED")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(tokenfeed.Error, match="has only the client"):
        tokenfeed.Tokenizer.from_pretrained("any")


def test_paths_mean_what_they_did_when_the_data_set_was_made(tmp_path, monkeypatch):
    tokenizer, _, _ = start(shutil.copytree(SAMPLES["byte_bpe"], tmp_path / "a, b=c"))
    for folder in ("[1] x", "1 x"):
        (tmp_path / folder).mkdir()
        write_records(tmp_path / folder / "a.jsonl", [{"text": folder}])
    (tmp_path / "link.jsonl").symlink_to(tmp_path / "[1] x/a.jsonl")
    monkeypatch.chdir(tmp_path / "[1] x")
    monkeypatch.setenv("HOME", str(tmp_path))
    for files in ("*.jsonl", Path("a.jsonl"), "../link.jsonl", "~/link.jsonl", (tmp_path / "[1] x/a.jsonl").as_uri()):
        assert texts_of(tokenizer, files) == ["[1] x"]
    mixture = tokenfeed.Mixture(tokenizer, [tokenfeed.Source("a", "*.jsonl")], PLAN)
    monkeypatch.chdir("/")
    assert next(iter(mixture)).origins[0].file == f"{tmp_path}/[1] x/a.jsonl"
    with pytest.raises(tokenfeed.Error, match="only s3:// URLs can"):
        texts_of(tokenizer, "hf://datasets/a/b.parquet")


@pytest.mark.skipif(not MINIO.exists() and not os.environ.get("CI"), reason=MISSING)
def test_it_reads_objects_of_any_bucket_beside_files(tmp_path, monkeypatch):
    write_records(tmp_path / "a.jsonl", [{"text": "file"}])
    with object_store() as store:
        store.client.create_dir("other")
        store.put("x/a.jsonl", b'{"text": "first"}')
        store.put("a.jsonl", b'{"text": "second"}', bucket="other")
        monkeypatch.setattr(os, "environ", store.environment())
        tokenizer, _, _ = start()
        files = [f"s3://{BUCKET}/x/*.jsonl", "s3://other/a.jsonl", tmp_path / "a.jsonl"]
        assert texts_of(tokenizer, files) == ["file", "first", "second"]
        with pytest.raises(tokenfeed.Error, match=r'"s3://other/b\*" matches no file \('):
            texts_of(tokenizer, "s3://other/b*")
