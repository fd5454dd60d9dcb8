"""Throughput beside a baseline binary's. The two take turns, as a shared machine's speed drifts."""

import contextlib
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from bench.fairness.clients import Caller, connect
from bench.fairness.setting import WORKERS, cpu_clock, texts_request
from bench.report import table
from support.server import BINARY

WORK = {
    "count-1": lambda setting: [Caller("CountTokens", setting.bulk_request)],
    "count-6": lambda setting: [Caller("CountTokens", setting.bulk_request)] * 6,
    "encode-1": lambda setting: [Caller("Encode", setting.bulk_request)],
    "encode-6": lambda setting: [Caller("Encode", setting.bulk_request)] * 6,
    "small": lambda setting: [Caller("Encode", texts_request([" ".join(setting.prose[:200])[:200]]))] * 4,
    "read": lambda setting: [setting.reader] * 2,
    "epoch": lambda setting: [setting.epoch_loader],
}
CELLS = [(name,) for name in WORK]
TURN_SECONDS = 0.7
TARGET = 0.95


def turn(server, channels, clients, counts_calls, seconds=TURN_SECONDS):
    """Calls or megabytes for each second, and for each of the server's CPU seconds. Every call is let finish."""

    def loop(client, channel):
        sizes = [client(channel)]
        while time.monotonic() < start + seconds:
            sizes.append(client(channel))
        return len(sizes) if counts_calls else sum(sizes) / 1e6

    cpu = cpu_clock(server.process.pid)
    start, cpu_start = time.monotonic(), cpu()
    with ThreadPoolExecutor(len(clients)) as pool:
        done = sum(pool.map(loop, clients, channels))
    return done / (time.monotonic() - start), done / (cpu() - cpu_start)


def row(setting, servers, name):
    clients = WORK[name](setting)
    counts_calls = name == "small"
    results = [[] for _ in servers]
    with contextlib.ExitStack() as stack:
        channels = [[stack.enter_context(connect(server.address)) for _ in clients] for server in servers]
        sides = list(zip(servers, channels, results, strict=True))
        for server, own, _ in sides:
            turn(server, own, clients, counts_calls, seconds=0)  # Warms the caches and the connections.
        for _ in range(setting.rounds):
            for server, own, turns in sides + sides[::-1]:  # A steady drift cancels out.
                turns.append(turn(server, own, clients, counts_calls))
    unit = "calls/s" if counts_calls else "MB/s out" if name == "read" else "MB/s in"
    rates = [statistics.median(rate for rate, _ in turns) for turns in results]
    if len(servers) == 1:
        return name, unit, *rates
    ratios, cpu_ratios = ([ours[at] / theirs[at] for ours, theirs in zip(*results, strict=True)] for at in (0, 1))
    ratio, spread = statistics.median(ratios), f"{min(ratios):.2f} to {max(ratios):.2f}"
    return name, unit, *rates, ratio, spread, statistics.median(cpu_ratios), "met" if ratio >= TARGET else "MISSED"


def measure(setting, cells):
    binaries, columns = [BINARY], ["work", "unit", "tokenfeed"]
    if setting.baseline:
        binaries.append(setting.baseline)
        columns += ["baseline", "ratio", "its range", "ratio per CPU second", f"ratio ≥ {TARGET}"]
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(setting.serve(binary=binary)) for binary in binaries]
        title = f"Throughput with {setting.models[0].name} and {WORKERS} workers"
        table(title, columns, (row(setting, servers, name) for (name,) in cells))
