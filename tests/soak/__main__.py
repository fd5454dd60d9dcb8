"""Has many clients use and misuse one server. docs/testing.md has the method."""

import argparse
import collections
import contextlib
import re
import secrets
import signal
import statistics
import sys
import tempfile
import threading
import time
from concurrent import futures
from pathlib import Path

import grpc

from soak.calls import Calls, write_dataset
from soak.cgroup import MemoryGroup
from soak.clients import HABITS, REFUSALS, Client, Trial
from soak.costly import CostlyCalls, write_expanding_tokenizer
from support.programs import loopback, run
from support.server import BINARY, FIXTURES, ROOT, serve

# The server's --max-memory where no cgroup limits it.
MAX_BYTES = 10**9
# From the second quarter of the run to the last.
MAX_GROWTH = 1.1
T5 = ROOT.parent / "shared" / "data" / "tokenizers" / "t5-small"
UNITS = {"": 1, "MB": 10**6, "GB": 10**9, "MiB": 2**20, "GiB": 2**30}


def size(text):
    match = re.fullmatch(r"([\d.]+)(|[MG]i?B)", text)
    if not match:
        raise argparse.ArgumentTypeError("write it as 1GB, 1.5GiB or 800MB")
    return int(float(match[1]) * UNITS[match[2]])


def parse_arguments():
    parser = argparse.ArgumentParser("./dev soak", description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--clients", type=int, default=200)
    parser.add_argument("--tokenizer", type=Path, default=FIXTURES / "byte_bpe", help="a folder with a tokenizer.json")
    parser.add_argument(
        "--expanding-tokenizer",
        type=Path,
        default=T5 if T5.exists() else None,
        help="one whose normalizer expands U+FDFA; default: T5's if it is at hand, else a small one like it",
    )
    parser.add_argument(
        "--memory",
        type=size,
        metavar="SIZE",
        help="run the server in a new cgroup with this limit, such as 1GB; default: give it --max-memory of 1 GB",
    )
    parser.add_argument(
        "--habits",
        nargs="+",
        choices=HABITS,
        default=list(HABITS),
        metavar="HABIT",
        help=f"any of {', '.join(HABITS)}; usual calls take the others' turns; default: all",
    )
    return parser.parse_args()


class Memory:
    """A process's resident bytes over time. The peak is noted as it goes, since a killed process has none."""

    def __init__(self, process):
        self._process = process
        self.resident = []
        self.peak = 0

    def sample(self):
        """False once the process has ended."""
        with contextlib.suppress(OSError, KeyError):
            status = Path(f"/proc/{self._process.pid}/status").read_text()
            sizes = {name: int(kib) << 10 for name, kib in re.findall(r"(Vm\w+):\s+(\d+)", status)}
            self.resident.append(sizes["VmRSS"])
            self.peak = max(self.peak, sizes["VmHWM"])
        return self._process.poll() is None


def soak(trial, memory, count, seconds):
    """The count of each outcome, and of each fault."""
    clients = [Client(trial, seed) for seed in range(count)]
    start = time.monotonic()
    with futures.ThreadPoolExecutor(count) as pool:
        runs = [pool.submit(client.run) for client in clients]
        try:
            while memory.sample() and time.monotonic() < start + seconds:
                time.sleep(0.05)
        except BaseException:
            trial.server.process.kill()  # Or the open calls would hold up an interruption.
            raise
        finally:
            trial.over.set()
        print(f"ran for {time.monotonic() - start:.0f} s")
    for each in runs:
        each.result()
    nothing = collections.Counter()
    return sum((each.outcomes for each in clients), nothing), sum((each.faults for each in clients), nothing)


def report(outcomes):
    refusals = collections.Counter()
    for (habit, status, flags), count in sorted(outcomes.items()):
        print(f"{habit:12} {status:20} {count:9,}  {flags}".rstrip())
        if status in REFUSALS:
            refusals[flags or "no flag"] += count
    print("refusals:", ", ".join(f"{count:,} by {flags}" for flags, count in refusals.most_common()) or "none")


def failures_of_survivor(server, memory, outcomes, habits):
    # Refusing everything is one way to stay within any limit.
    for habit in {"usual", "compresses"}.intersection(habits):
        if not outcomes[habit, "OK", ""]:
            yield f"no call of the habit {habit} succeeded"
    length = max(1, len(memory.resident) // 4)
    quarters = [statistics.median(memory.resident[length * index :][:length] or [0]) for index in range(4)]
    print("resident MB, median of each quarter:", *(round(each / 1e6) for each in quarters))
    if quarters[3] > MAX_GROWTH * quarters[1]:
        yield "the server's memory kept growing"
    time.sleep(2)
    if memory.sample():
        if left := server.gauge("tokenfeed_inflight_bytes"):
            yield f"the server still counts {left:,.0f} bytes in flight"
        server.process.terminate()
        server.process.wait(30)


def failures_of(arguments, stack):
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    try:
        group = MemoryGroup(arguments.memory, stack) if arguments.memory else None
    except OSError as error:
        sys.exit(f"cannot make a cgroup for --memory: {error}")
    expanding = arguments.expanding_tokenizer or write_expanding_tokenizer(folder / "expanding")
    write_dataset(folder)
    costly = CostlyCalls(folder, arguments.tokenizer, expanding)
    health_address = loopback()
    flags = [f"--data-root={folder}", f"--cache-dir={folder}/cache", "--max-cache-bytes=8GiB"]
    flags += [f"--health-listen={health_address}", *([] if group else [f"--max-memory={MAX_BYTES}"])]
    program = [*(group.launcher if group else []), BINARY]
    tokenizers = {"model": arguments.tokenizer, "expanding": expanding}
    server = stack.enter_context(serve(tokenizers, *flags, program=program, token=secrets.token_hex(16)))
    memory = Memory(server.process)
    try:
        calls = Calls(server, arguments.tokenizer)
    except grpc.RpcError as error:
        yield f"the idle server failed a call with {error.code().name}: {error.details()}"
    else:
        known = set(re.findall(r"--[a-z-]+", run(BINARY, "serve", "--help")))
        trial = Trial(server, health_address, known, calls, costly, arguments.habits, threading.Event())
        outcomes, faults = soak(trial, memory, arguments.clients, arguments.seconds)
        report(outcomes)
        yield from (f"{count:,} × {fault}" for fault, count in faults.most_common())
        if server.process.poll() is None:
            yield from failures_of_survivor(server, memory, outcomes, arguments.habits)
        elif server.process.returncode == 0:
            yield "the server stopped by itself"
    code = server.process.poll()
    print(f"resident MB at most: {memory.peak / 1e6:.0f}; exit code: {code}")
    if code:
        yield f"the server was killed by {signal.Signals(-code).name}" if code < 0 else f"the server exited with {code}"
    if group:
        print(f"OOM kills in the cgroup: {group.oom_kills()}")
        if group.oom_kills():
            yield "the cgroup ran out of memory"
    elif memory.peak > MAX_BYTES:
        yield "the server took more than its --max-memory"


def main():
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the server and the cgroup go too.
    with contextlib.ExitStack() as stack:
        failures = list(failures_of(arguments, stack))
    if failures:
        sys.exit("\n".join(f"FAILED: {failure}" for failure in failures))


main()
