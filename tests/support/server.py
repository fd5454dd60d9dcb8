"""Starts the built server on a private socket, and calls it through stubs made from proto/."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import types
import urllib.request
from pathlib import Path

import grpc

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("TOKENFEED", ROOT / "build" / "tokenfeed"))
FIXTURES = ROOT / "tests" / "fixtures"

sys.path.append(str(ROOT / "proto"))
# Every message and enum value of the API.
pb = types.SimpleNamespace()
for _name in ("encoding", "collation", "packing", "service"):
    vars(pb).update(vars(grpc.protos(f"tokenfeed/v1/{_name}.proto")))
services = grpc.services("tokenfeed/v1/service.proto")

CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.initial_reconnect_backoff_ms", 20),
    ("grpc.min_reconnect_backoff_ms", 20),
    ("grpc.max_reconnect_backoff_ms", 20),
]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    def __init__(self, tokenizers, flags, folder):
        self.address = f"unix:{folder}/socket"
        self.metrics_address = f"127.0.0.1:{free_port()}"
        command = [BINARY, "serve", "--listen", self.address, "--metrics-listen", self.metrics_address, *flags]
        command += [f"--tokenizer={name}={source}" for name, source in tokenizers.items()]
        self.process = subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL)
        self.channel = grpc.insecure_channel(self.address, CHANNEL_OPTIONS)
        self.stub = services.TokenizerServiceStub(self.channel)

    def wait_until_serving(self):
        while self.process.poll() is None:
            with contextlib.suppress(grpc.RpcError):
                self.stub.ListTokenizers(pb.ListTokenizersRequest(), timeout=0.5, wait_for_ready=True)
                return
        raise RuntimeError(f"the server exited with {self.process.returncode}")

    def metrics(self):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return opener.open(f"http://{self.metrics_address}/metrics").read().decode()


@contextlib.contextmanager
def serve(tokenizers, *flags):
    """A running server of `tokenizers`, a dictionary of sources by name."""
    with tempfile.TemporaryDirectory() as folder:
        server = Server(tokenizers, flags, folder)
        try:
            server.wait_until_serving()
            yield server
        finally:
            server.channel.close()
            server.process.kill()
            server.process.wait()
