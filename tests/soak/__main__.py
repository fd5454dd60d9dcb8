"""Has many clients use and misuse one server. docs/operations.md has the method."""

import argparse
import collections
import statistics
import sys
import tempfile
import time
from concurrent import futures
from pathlib import Path

import psutil

from soak.calls import Calls, write_dataset
from soak.clients import Client
from support.programs import peak_resident_bytes
from support.server import FIXTURES, serve

MAX_BYTES = 10**9
# From the second quarter of the run to the last.
MAX_GROWTH = 1.1


def soak(server, calls, clients, seconds):
    """The count of each outcome, and the server's resident bytes in each second."""
    process = psutil.Process(server.process.pid)
    end = time.monotonic() + seconds
    resident = []
    with futures.ThreadPoolExecutor(clients) as pool:
        runs = [pool.submit(Client(server.address, calls, seed).run, end) for seed in range(clients)]
        while time.monotonic() < end:
            resident.append(process.memory_info().rss)
            time.sleep(1)
    if server.process.poll() is not None:
        sys.exit(f"the server exited with {server.process.returncode}")
    return sum((run.result() for run in runs), collections.Counter()), resident


def gauge(server, name):
    return next(float(line.split()[1]) for line in server.metrics().splitlines() if line.startswith(name))


def main():
    parser = argparse.ArgumentParser("./dev soak", description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--clients", type=int, default=200)
    parser.add_argument("--tokenizer", type=Path, default=FIXTURES / "byte_bpe", help="a folder with a tokenizer.json")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_dataset(Path(folder))
        with serve({"model": arguments.tokenizer}, "--data-root", folder, "--cache-dir", f"{folder}/cache") as server:
            calls = Calls(server, arguments.tokenizer)
            outcomes, resident = soak(server, calls, arguments.clients, arguments.seconds)
            time.sleep(2)
            left = gauge(server, "tokenfeed_inflight_bytes")
            peak = peak_resident_bytes(server.process.pid)
            server.process.terminate()
            code = server.process.wait(30)

    for (habit, outcome), count in sorted(outcomes.items()):
        print(f"{habit:12} {outcome:20} {count:9,}")
    size = len(resident) // 4
    quarters = [statistics.median(resident[size * index :][:size]) for index in range(4)]
    print("resident MB, median of each quarter:", *(round(each / 1e6) for each in quarters))
    print(f"resident MB at most: {peak / 1e6:.0f}; bytes in flight afterwards: {left:.0f}; exit code: {code}")
    if peak > MAX_BYTES:
        sys.exit("the server took too much memory")
    if left or code or quarters[3] > MAX_GROWTH * quarters[1]:
        sys.exit("the server did not give back what it held")


main()
