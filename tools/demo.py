"""Starts a server, streams a sample text through it as a remote worker would, and stops it.

usage: demo.py SERVER_PROGRAM TOKENIZER_SOURCE
"""

import contextlib
import socket
import subprocess
import sys
import urllib.request
from collections.abc import Iterator
from typing import Any

import grpc
import numpy as np
import numpy.typing as npt

encoding = grpc.protos("tokenfeed/v1/encoding.proto")
service, service_grpc = grpc.protos_and_services("tokenfeed/v1/service.proto")

SAMPLE = [
    "Text goes in.",
    "An input that is longer than a row is cut into windows, and each window shares tokens with the one before.",
    "Batches come out.",
    "No token is lost.",
    "Short inputs share a row.",
]


def free_address() -> str:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


@contextlib.contextmanager
def server(program: str, source: str, metrics_address: str) -> Iterator[Any]:
    """A stub for a server that runs as long as the block."""
    address = free_address()
    command = [program, "serve", "--tokenizer", source, "--listen", address, "--metrics-listen", metrics_address]
    with subprocess.Popen(command) as process, grpc.insecure_channel(address) as channel:
        try:
            ready = grpc.channel_ready_future(channel)
            while not ready.done():
                with contextlib.suppress(subprocess.TimeoutExpired):
                    sys.exit(process.wait(0.05))
            yield service_grpc.TokenizerServiceStub(channel)
        finally:
            process.terminate()


def stream(stub: Any, plan: dict[str, Any]) -> list[Any]:
    """Sends the plan, then one text at a time."""
    requests = [service.StreamBatchesRequest(plan=plan)]
    requests += [service.StreamBatchesRequest(inputs=[{"text": text}]) for text in SAMPLE]
    return list(stub.StreamBatches(iter(requests), wait_for_ready=True))


def array(tensor: Any, dtype: str = "<i4") -> npt.NDArray[Any]:
    return np.frombuffer(tensor.data, dtype).reshape(tuple(tensor.shape))


def show_padded(stub: Any) -> None:
    print("\nA padded batch: rows of at most 12 tokens, with overflow windows that share 3\n")
    collation = {"batch_max": {"max_length": 12}, "return_overflowing": True, "stride": 3}
    fields = [encoding.FIELD_IDS, encoding.FIELD_ATTENTION_MASK]
    batch = stream(stub, {"collation": collation, "options": {"fields": fields}})[0].batch.encoded
    ids, mask = array(batch.input_ids), array(batch.attention_mask, "?")
    texts = stub.Decode(service.DecodeRequest(sequences=[{"ids": ids[row][mask[row]]} for row in range(len(ids))]))
    print("  input window  input_ids")
    for row, text in enumerate(texts.texts):
        cells = " ".join(f"{token:{len(str(ids.max()))}}" for token in ids[row])
        print(f"  {batch.input_indices[row]:5} {batch.window_indices[row]:6}  {cells}  {text!r}")


def show_packed(stub: Any) -> None:
    print("\nThe same texts, packed into rows of 20 tokens\n")
    *batches, last = stream(stub, {"packing": {"max_length": 20}})
    for packed in (response.batch.packed for response in batches):
        for ids, info in zip(array(packed.input_ids), packed.packing_info, strict=True):
            print("  input_ids  ", *ids)
            spans = [(span.start, span.end) for span in info.sequence_boundaries]
            print(f"  PackingInfo inputs {info.original_indices} at {spans}, {info.efficiency:.0%} full")
    stats = last.stats
    print(f"\n  {stats.packed_tokens} tokens in {stats.rows} rows; {stats.dropped_tokens} dropped")


def show_metrics(address: str) -> None:
    print("\nScraped from /metrics\n")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for line in opener.open(f"http://{address}/metrics").read().decode().splitlines():
        if line.startswith("tokenfeed_") and "_total" in line and not line.endswith(" 0"):
            print(f"  {line}")


def main(program: str, source: str) -> None:
    metrics_address = free_address()
    with server(program, source, metrics_address) as stub:
        show_padded(stub)
        show_packed(stub)
        show_metrics(metrics_address)


if __name__ == "__main__":
    main(*sys.argv[1:])
