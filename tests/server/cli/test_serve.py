"""The server as a process: its start, its logs and its end."""

import contextlib
import json
import os
import queue
import signal
import subprocess

import grpc
import psutil
import pytest

from support.command import BPE, WORDPIECE, attempt, failure, run
from support.programs import loopback, running, stub_of, wait_until
from support.server import BINARY, pb, serve


def is_healthy(address):
    return attempt("health", "--server", address, tokenizer=None).returncode == 0


def test_sigterm_refuses_new_calls_and_ends_the_rest_after_the_grace():
    with serve({"bpe": BPE}, "--grace-period=2s") as server:
        requests = queue.Queue()
        requests.put(pb.DecodeStreamRequest(ids=[70]))
        stream = server.stub.DecodeStream(iter(requests.get, None))
        next(stream)
        assert is_healthy(server.address)
        server.process.terminate()
        wait_until(lambda: not is_healthy(server.address))
        wait_until(lambda: server.stub.Encode.future(pb.EncodeRequest()).code() == grpc.StatusCode.UNAVAILABLE)
        with pytest.raises(grpc.RpcError, match="UNAVAILABLE"):
            next(stream)
        assert server.process.wait(30) == 0
        requests.put(None)


def test_a_draining_server_tells_watchers_and_sends_default_clients_elsewhere():
    first, second, health = loopback(), loopback(), loopback()
    with (
        serve({"leaving": BPE}, "--listen", first, "--health-listen", health) as leaving,
        serve({"staying": BPE}, "--listen", second),
        stub_of(f"ipv4:{first},{second}") as stub,
    ):

        def answers_as(name):
            call = stub.ListTokenizers.future(pb.ListTokenizersRequest())
            return call.code() == grpc.StatusCode.OK and call.result().tokenizers[0].name == name

        requests = queue.Queue()
        requests.put(pb.DecodeStreamRequest(ids=[70]))
        stream = stub.DecodeStream(iter(requests.get, None))
        next(stream)
        watch = leaving.channel.unary_stream("/grpc.health.v1.Health/Watch")(b"")
        assert answers_as("leaving")
        assert next(watch) == b"\x08\x01"
        leaving.process.terminate()
        assert next(watch) == b"\x08\x02"
        wait_until(lambda: answers_as("staying"))
        assert "NOT_SERVING" in failure("health", "--server", health, tokenizer=None)
        requests.put(pb.DecodeStreamRequest(ids=[71]))
        requests.put(None)
        assert len(list(stream)) == 2
        assert leaving.process.wait(30) == 0


def test_sighup_stops_nothing_while_tokenizers_load_or_after(tmp_path):
    address = loopback()
    os.mkfifo(source := tmp_path / "tokenizer.json")
    flags = ["--listen", address, "--metrics-listen", loopback()]
    with running(BINARY, "serve", "--tokenizer", source, *flags, stderr=subprocess.PIPE) as process:
        with source.open("wb") as pipe:  # It opens once the server has begun to load it.
            process.send_signal(signal.SIGHUP)
            pipe.write((BPE / "tokenizer.json").read_bytes())
        for _ in range(2):
            assert any(b"SIGHUP" in line for line in process.stderr)
            assert is_healthy(address)
            process.send_signal(signal.SIGHUP)


def test_a_server_that_ran_out_of_descriptors_exits_or_listens_again():
    """Debian's gRPC never listens again, and a current one does."""
    with serve({"bpe": BPE}) as server:
        process = psutil.Process(server.process.pid)
        soft, hard = process.rlimit(psutil.RLIMIT_NOFILE)
        process.rlimit(psutil.RLIMIT_NOFILE, (3, hard))
        assert not is_healthy(server.address)
        with contextlib.suppress(psutil.NoSuchProcess):
            process.rlimit(psutil.RLIMIT_NOFILE, (soft, hard))
        wait_until(lambda: server.process.poll() == 1 or is_healthy(server.address))


def test_logs_are_json_on_request_and_hold_no_text():
    address = loopback()
    settings = {"TOKENFEED_LISTEN": address, "TOKENFEED_METRICS_LISTEN": loopback(), "TOKENFEED_LOG_FORMAT": "JSON"}
    environment = os.environ | settings
    with running(BINARY, "serve", "--tokenizer", BPE, env=environment, stderr=subprocess.PIPE) as process:
        with stub_of(address) as stub:
            stub.Encode(pb.EncodeRequest(inputs=[{"text": "private"}]))
            with pytest.raises(grpc.RpcError, match="NOT_FOUND"):
                stub.Encode(pb.EncodeRequest(tokenizer="private"))
        assert subprocess.run([BINARY, "health"], env=environment, capture_output=True).stdout == b"SERVING\n"
        process.terminate()
        log = process.stderr.read().decode()
    entries = list(map(json.loads, log.splitlines()))
    assert all(list(entry) == ["time", "level", "message"] for entry in entries)
    assert any(address in entry["message"] for entry in entries)
    assert "private" not in log


@pytest.mark.parametrize(
    "flag", ["--max-streams=0", "--max-inflight-bytes=lots", "--grace-period=5", "--log-format=xml"]
)
def test_a_bad_flag_is_named(flag):
    assert flag.partition("=")[0] in failure("serve", flag, code=2)


def test_a_word_cache_that_fills_the_memory_is_refused_by_name():
    flags = ["--listen=127.0.0.1:0", "--max-memory=200MiB", "--word-cache-bytes=1GiB"]
    assert "--word-cache-bytes" in failure("serve", *flags)


def test_the_commands_reach_a_servers_tokenizers_by_name():
    with serve({"bpe": BPE, "words": WORDPIECE}) as server:
        assert run("encode", "a b", "--server", server.address, tokenizer=None) == run("encode", "a b")
        by_name = run("encode", "a b", "--server", server.address, tokenizer="words")
        assert by_name == run("encode", "a b", tokenizer=WORDPIECE)
        assert "words" in failure("count", "a", "--server", server.address, tokenizer="other")
    assert server.address in failure("count", "a", "--server", server.address, tokenizer=None)
    assert "--tokenizer or --server" in failure("count", "a", tokenizer=None, code=2)
