"""How long calls of up to 1 MB take beside each kind of heavy work."""

import contextlib
import itertools
import math
import random
import statistics
import sys
import time
import zlib

import grpc

from bench.fairness.clients import Caller, running
from bench.fairness.setting import WORKERS, cpu_clock, texts_request
from bench.report import cell as figure
from bench.report import table
from support.workloads import SERVICE

SIZES = {"5B": 5, "60KB": 60_000, "70KB": 70_000, "250KB": 250_000, "1MB": 1_000_000}
LOADS = {
    "bulk": lambda setting: [Caller("CountTokens", setting.bulk_request)] * 6,
    "readers": lambda setting: [setting.reader] * 6,
    "epochs": lambda setting: setting.stubborn_loaders,
    "spaceless": lambda setting: [setting.spaceless(setting.models[0])] * 2,
    "globs": lambda setting: [setting.globs] * 16,
}
CELLS = list(itertools.product(["idle", *LOADS, "mix"], ["CountTokens", "Encode"], SIZES))
TEXTS = 8  # Of each size.
# In each round of all probes, so that even a single cell is spread over the load's phases.
ROUND_PAUSE_SECONDS = 0.025
# These bound the run on a server that starves calls: a cell is given up once its calls are this late in all.
DEADLINE_SECONDS = 3
PATIENCE_MS = 2500


def p99(times):
    return sorted(times)[math.ceil(0.99 * len(times)) - 1]


class Probe:
    """Calls of one method and size, whose replies must never change."""

    def __init__(self, method, size, prose):
        self._method = SERVICE + method
        starts = range(0, TEXTS * SIZES[size], SIZES[size])
        self._requests = [texts_request([prose[at : at + SIZES[size]].decode(errors="ignore")]) for at in starts]
        self._digests = {}

    def time(self, server, index):
        """In milliseconds; infinite for a call that expired or was turned away."""
        call = server.channel.unary_unary(self._method)
        start = time.perf_counter()
        try:
            reply = call(self._requests[index % TEXTS], timeout=DEADLINE_SECONDS)
        except grpc.RpcError as error:
            if error.code().name not in ("DEADLINE_EXCEEDED", "UNAVAILABLE") or server.process.poll() is not None:
                raise
            return math.inf
        elapsed = 1000 * (time.perf_counter() - start)
        digest = zlib.crc32(reply)
        if self._digests.setdefault(index % TEXTS, digest) != digest:
            sys.exit(f"{self._method} gave two answers to one request")
        return elapsed


def sample(server, probes, count, targets):
    """Each probe's times. They take turns, so that all see the same phases of the load."""
    times = {key: [] for key in probes}
    late = dict.fromkeys(probes, 0)
    chance = random.Random(0)
    pause = ROUND_PAUSE_SECONDS / len(probes)
    for index in range(count):
        for key in chance.sample(list(probes), len(probes)):
            if late[key] < PATIENCE_MS:
                # A call that follows another at once would find the worker that the other has just left.
                time.sleep(pause * chance.uniform(0.5, 1.5))
                times[key].append(probes[key].time(server, index))
                late[key] += max(0, times[key][-1] - targets[key]) if targets else 0
    return times


def sample_beside(setting, load, probes, targets):
    """The times, and a row that shows how heavy the load was."""
    clients = [client for name, make in LOADS.items() if load in (name, "mix") for client in make(setting)]
    with setting.serve() as server, contextlib.ExitStack() as stack:
        sample(server, probes, TEXTS, None)  # Warms the word caches.
        if load in ("readers", "mix"):
            setting.reader(server.channel)  # They are to read, not to load.
        pid, outcomes = stack.enter_context(running(server.address, clients))
        time.sleep(1)
        clocks = [time.monotonic, cpu_clock(server.process.pid), cpu_clock(pid)]
        before = [clock() for clock in clocks]
        times = sample(server, probes, setting.samples, targets)
        seconds, *cpu = [clock() - start for clock, start in zip(clocks, before, strict=True)]
    ended = ", ".join(f"{count} {outcome}" for outcome, count in sorted(outcomes.items())) or "none"
    return times, (load, seconds, *(each / seconds for each in cpu), ended)


def measure(setting, cells):
    prose = " ".join(setting.prose).encode()
    probes = {key: Probe(*key, prose) for key in dict.fromkeys(cell[1:] for cell in cells)}
    with setting.serve() as server:
        sample(server, probes, TEXTS, None)
        idle = sample(server, probes, setting.samples, None)
    targets = {key: 3 * statistics.median(times) + 10 for key, times in idle.items()}
    loads = []

    def rows_of(load, times):
        for key, each in times.items():
            shown = ["no answer" if ms == math.inf else figure(ms) for ms in (statistics.median(each), p99(each))]
            is_met = len(each) == setting.samples and p99(each) <= targets[key] < math.inf
            failed = each.count(math.inf)
            yield load, *key, len(each), failed, *shown, targets[key], "met" if is_met else "MISSED"

    def rows():
        yield from rows_of("idle", idle)
        for load, group in itertools.groupby(cells, lambda cell: cell[0]):
            if load != "idle":
                times, row = sample_beside(setting, load, {cell[1:]: probes[cell[1:]] for cell in group}, targets)
                loads.append(row)
                yield from rows_of(load, times)

    columns = ["beside", "method", "size", "calls", "unanswered", "median", "p99", "target", "verdict"]
    table(f"Latency with {setting.models[0].name} and {WORKERS} workers, ms", columns, rows())
    print(
        f"\nThe target is 3 × the idle median + 10 ms. A call is unanswered if it is refused or takes"
        f" {DEADLINE_SECONDS} s. A cell ends early, as missed, once its calls are {PATIENCE_MS} ms late in all."
    )
    if loads:
        table("The loads", ["load", "seconds", "server's cores", "load clients' cores", "calls that ended"], loads)
