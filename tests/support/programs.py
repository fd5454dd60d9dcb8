"""Runs programs, and checks a server however it was installed."""

import contextlib
import signal
import subprocess
import time
import urllib.request
from pathlib import Path

import grpc
import tokenizers

from support.server import CHANNEL_OPTIONS, FIXTURES, ROOT, free_port, pb, services

BUILD = ROOT / "build"
DEPLOY = ROOT / "deploy"
TOKENIZER = FIXTURES / "byte_bpe"
REFERENCE = tokenizers.Tokenizer.from_file(str(TOKENIZER / "tokenizer.json"))


def run(*command, **options):
    """The output of a command that must succeed."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout


@contextlib.contextmanager
def running(*command, stop=signal.SIGKILL, **options):
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(stop)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in a minute"
        time.sleep(0.05)


def peak_resident_bytes(pid):
    with Path(f"/proc/{pid}/status").open() as status:
        return next(int(line.split()[1]) << 10 for line in status if line.startswith("VmHWM"))


def loopback():
    return f"127.0.0.1:{free_port()}"


def get(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=30) as reply:
        return reply.read().decode()


@contextlib.contextmanager
def stub_of(address):
    """A stub for a server that may still be starting."""
    with grpc.insecure_channel(address, CHANNEL_OPTIONS) as channel:
        stub = services.TokenizerServiceStub(channel)
        stub.ListTokenizers(pb.ListTokenizersRequest(), wait_for_ready=True, timeout=30)
        yield stub


def check_serves(address, metrics_address):
    """For a server of TOKENIZER."""
    text = "Text goes in, and batches come out."
    with stub_of(address) as stub:
        reply = stub.Encode(pb.EncodeRequest(inputs=[{"text": text}]))
    assert reply.encodings[0].ids == REFERENCE.encode(text).ids
    assert "tokenfeed_tokens_total" in get(f"http://{metrics_address}/metrics")
