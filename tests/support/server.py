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
for _name in ("chat", "chunking", "encoding", "collation", "packing", "service"):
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
    def __init__(self, tokenizers, flags, folder, program=(BINARY,), token=None, log=None, env=None):
        self.address = f"unix:{folder}/socket"
        self.metrics_address = f"127.0.0.1:{free_port()}"
        command = [*program, "serve", "--listen", self.address, "--metrics-listen", self.metrics_address, *flags]
        command += [f"--tokenizer={name}={source}" for name, source in tokenizers.items()]
        self.metadata = [("authorization", f"Bearer {token}")] if token else []
        if token:
            Path(folder, "token").write_text(token)
            command.append(f"--token-file={folder}/token")
        self.process = subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, stderr=log, env=env)
        self.channel = grpc.insecure_channel(self.address, CHANNEL_OPTIONS)
        self.stub = services.TokenizerServiceStub(self.channel)

    def wait_until_serving(self):
        while self.process.poll() is None:
            with contextlib.suppress(grpc.RpcError):
                request = pb.ListTokenizersRequest()
                self.stub.ListTokenizers(request, timeout=0.5, metadata=self.metadata, wait_for_ready=True)
                return
        raise RuntimeError(f"the server exited with {self.process.returncode}")

    def metrics(self):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return opener.open(f"http://{self.metrics_address}/metrics").read().decode()

    def gauge(self, name):
        return next(float(line.split()[1]) for line in self.metrics().splitlines() if line.startswith(f"{name} "))


@contextlib.contextmanager
def serve(tokenizers, *flags, **options):
    """A running server of `tokenizers`, a dictionary of sources by name.

    The options are `program`, the command line up to `serve`; `token`, which calls then need as the server's
    `metadata`; `log`, a file for its standard error; and `env`, its variables in place of this process's.
    """
    with tempfile.TemporaryDirectory() as folder:
        server = Server(tokenizers, flags, folder, **options)
        try:
            server.wait_until_serving()
            yield server
        finally:
            server.channel.close()
            server.process.kill()
            server.process.wait()
