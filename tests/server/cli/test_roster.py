"""--tokenizers-file, and tokenizers that share."""

import json
import os
import queue
import shutil
import signal

import pytest

from support.command import BPE, WORDPIECE, attempt, failure
from support.programs import REFERENCE, loopback, running, wait_until
from support.server import BINARY, pb, serve


def served(server):
    return {info.name: info for info in server.stub.ListTokenizers(pb.ListTokenizersRequest()).tokenizers}


@pytest.fixture
def listing(tmp_path):
    """Replaces the file as a ConfigMap does, by a link."""

    def write(text):
        version = tmp_path / f"version-{len(list(tmp_path.iterdir()))}"
        version.write_bytes(text.encode())
        (tmp_path / "new").symlink_to(version)
        (tmp_path / "new").rename(tmp_path / "listing")
        return f"--tokenizers-file={tmp_path / 'listing'}"

    return write


def test_a_bad_line_is_logged_and_counted_and_harms_no_other(listing, tmp_path):
    flag = listing(f"\ufeff# Models\r\n\r\n a = {BPE} \r\nb={tmp_path}/none\r\n=c\r\na={WORDPIECE}\r\n{WORDPIECE}")
    with (tmp_path / "log").open("w") as log, serve({}, flag, log=log) as server:
        assert list(served(server)) == ["a", str(WORDPIECE)]
        assert server.gauge("tokenfeed_tokenizers_failing") == 3
        assert all(f"listing:{line}: " in (tmp_path / "log").read_text() for line in (4, 5, 6))

        before = served(server)["a"]
        listing(f"b={WORDPIECE}\na={tmp_path}/none\n")
        wait_until(lambda: server.gauge("tokenfeed_tokenizers_failing") == 1)
        assert (list(served(server)), served(server)["a"]) == (["b", "a"], before)
        (tmp_path / "listing").unlink()
        wait_until(lambda: "the tokenizers stay as they are" in (tmp_path / "log").read_text())
        assert (len(served(server)), server.gauge("tokenfeed_tokenizer_load_failures_total")) == (2, 5)


def test_without_a_tokenizer_it_is_not_healthy_and_a_removed_name_leaves_the_metrics(listing):
    def is_healthy():
        return attempt("health", "--server", server.address, tokenizer=None).returncode == 0

    with serve({}, listing(f'# Old line ends\r"a"={BPE}\r')) as server:
        assert (is_healthy(), server.gauge("tokenfeed_tokenizers_failing") > 0) == (False, True)
        listing(f"# Old line ends\rfirst={BPE}\r")
        wait_until(is_healthy)
        assert 'tokenizer="first"' in server.metrics()
        listing("# None")
        wait_until(lambda: not is_healthy())
        assert 'tokenizer="first"' not in server.metrics()


def test_sighup_takes_changed_files_and_an_open_stream_keeps_its_tokenizer(listing, tmp_path):
    folder = shutil.copytree(BPE, tmp_path / "model")
    with serve({}, listing(f"a={folder}")) as server:
        before, requests = served(server)["a"].fingerprint, queue.SimpleQueue()
        replies = server.stub.DecodeStream(iter(requests.get, None))
        requests.put(pb.DecodeStreamRequest())
        next(replies)
        shutil.copytree(WORDPIECE, folder, dirs_exist_ok=True)
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: served(server)["a"].fingerprint != before)
        requests.put(pb.DecodeStreamRequest(ids=REFERENCE.encode("Hello, world").ids))
        assert next(replies).text == "Hello, world"
        requests.put(None)
        assert before not in server.metrics()


def test_only_names_with_the_same_files_share(tmp_path):
    same, other = (shutil.copytree(BPE, tmp_path / name) for name in ("same", "other"))
    (other / "tokenizer_config.json").write_text(json.dumps({"model_max_length": 77}))
    (tmp_path / "own.jinja").write_text("a")
    sources = {"a": BPE, "b": BPE, "c": same, "d": other}
    with (tmp_path / "log").open("w") as log, serve(sources, "--threads=1", log=log) as server:
        assert [info.model_max_length == 77 for info in served(server).values()] == [False, False, False, True]
        assert server.gauge("tokenfeed_word_cache_bytes") == 2 * (32 << 20)
    assert (tmp_path / "log").read_text().count(" loaded ") == 2
    with serve(sources, "--threads=1", f"--chat-template=c={tmp_path}/own.jinja") as server:
        assert [name for name, info in served(server).items() if info.chat_templates] == ["c"]
        assert server.gauge("tokenfeed_word_cache_bytes") == 2 * (32 << 20)


def test_one_slow_load_holds_up_neither_the_others_nor_health_nor_a_stop(tmp_path):
    def health():
        return attempt("health", "--server", address, tokenizer=None)

    os.mkfifo(tmp_path / "tokenizer.json")
    address = loopback()
    flags = [f"--tokenizer=slow={tmp_path}/tokenizer.json,quick={BPE}", "--health-listen", address]
    flags += ["--listen", loopback(), "--metrics-listen", loopback()]
    with (tmp_path / "log").open("w") as log, running(BINARY, "serve", *flags, stderr=log) as process:
        wait_until(lambda: 'loaded "quick"' in (tmp_path / "log").read_text())
        assert b"not serving" in health().stderr.lower().replace(b"_", b" ")
        process.terminate()
        assert process.wait(30) == 0


def test_a_file_that_cannot_be_read_at_the_start_is_an_error(tmp_path):
    (tmp_path / "wide").write_text(f"a={BPE}", encoding="utf-16")
    assert "not text in UTF-8" in failure("serve", "--tokenizers-file", tmp_path / "wide")
    assert "--tokenizers-file: " in failure("serve", "--tokenizers-file", tmp_path / "none")
