"""The server beside a gRPC server that does no work, both called from C++."""

import contextlib
import json
import subprocess
import tempfile
import types
from statistics import median

from bench.report import table
from support.server import BINARY, serve

PROGRAM = BINARY.parent / "tests" / "transport_bench"


def client(*arguments):
    return json.loads(subprocess.run([PROGRAM, *arguments], stdout=subprocess.PIPE, check=True).stdout)


@contextlib.contextmanager
def echo_server(reply_bytes):
    with tempfile.TemporaryDirectory() as folder:
        address = f"unix:{folder}/socket"
        with subprocess.Popen([PROGRAM, "echo", address, str(reply_bytes)], stdout=subprocess.PIPE) as process:
            try:
                process.stdout.readline()
                yield types.SimpleNamespace(address=address, pid=process.pid)
            finally:
                process.kill()


def one_run(model, corpus):
    """For each measure, our figure and the echo server's."""
    with serve({model.name: model.file}) as server:
        ours = client("stream", server.address, corpus.path)
    with serve({model.name: model.file}) as server, echo_server(ours["bytes_per_request"]) as echo:
        theirs = client("stream", echo.address, corpus.path)
        calls = client("call", server.address, echo.address, corpus.path)
    return {
        "StreamBatches, packed, MB/s": [corpus.size / 1e6 / side["seconds"] for side in (ours, theirs)],
        "200-byte Encode, median, µs": [1e6 * calls[side][0] for side in ("encode", "empty")],
        "200-byte Encode, 99th percentile, µs": [1e6 * calls[side][1] for side in ("encode", "empty")],
    }


def transport(models, texts, runs):
    results = [one_run(models[0], texts[0]) for _ in range(runs)]

    def row(measure):
        ours, theirs = (median(result[measure][side] for result in results) for side in (0, 1))
        return measure, ours, theirs, ours / theirs

    title = f"Transport, with {models[0].name} on {texts[0].name}"
    table(title, ["measure", "tokenfeed", "a server that does no work", "ratio"], map(row, results[0]))
