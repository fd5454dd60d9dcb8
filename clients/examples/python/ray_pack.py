"""Ray Data packs a corpus into Parquet on two nodes, each through its own sidecar, and every record is in it once."""

from ray_cluster import two_nodes  # isort: split

import re
import socket
import sys
import tempfile
import urllib.request

import pyarrow.parquet
import ray.data

import tokenfeed
import tokenfeed.ray
from sidecar import sidecar, sums

MODEL = "distilbert/distilgpt2"
ROW = 256


def free_address() -> str:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


def tokens_made(metrics_address: str) -> int:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    metrics = opener.open(f"http://{metrics_address}/metrics").read().decode()
    return sum(int(float(value)) for value in re.findall(r"^tokenfeed_tokens_total\S* (\S+)", metrics, re.MULTILINE))


def main() -> None:
    texts = [record["prompt"] + record["completion"] for record in sums(40_000)]
    metrics = [free_address(), free_address()]
    with (
        sidecar(MODEL, metrics=metrics[0]) as first,
        sidecar(MODEL, metrics=metrics[1]) as second,
        tempfile.TemporaryDirectory() as output,
    ):
        with two_nodes(first, second):
            corpus = ray.data.from_items([{"text": text} for text in texts], override_num_blocks=16)
            plan = tokenfeed.Packing(ROW, dtype="int32", batch_size=256)
            tokenfeed.ray.pack(corpus, tokenfeed.Tokenizer(), plan).write_parquet(output)
        shares = [tokens_made(address) for address in metrics]
        rows = pyarrow.parquet.read_table(output).to_pylist()
        with tokenfeed.Tokenizer(first) as tokenizer:
            unpacked = tokenizer.batch_decode(
                row["input_ids"][start : start + length]
                for row in rows
                for start, length in zip(row["sequence_starts"], row["sequence_lengths"], strict=True)
            )

    print(f"{len(texts)} records in {len(rows)} rows, {sum(shares) / (len(rows) * ROW):.2%} full")
    print(f"The sidecars made {shares[0]} and {shares[1]} tokens.")
    if sorted(unpacked) != sorted(texts):
        sys.exit("The rows do not hold each record once.")
    if not all(shares):
        sys.exit("A sidecar did no work.")


if __name__ == "__main__":
    main()
