"""How long a server goes on working after a call is cancelled, as its CPU clock shows."""

import math
import time
from concurrent.futures import ThreadPoolExecutor

from bench.fairness.setting import cpu_clock, family_of
from bench.report import table
from support.workloads import SERVICE, epoch_request

FAMILIES = ["byte-bpe", "bpe", "wordpiece", "unigram"]
CELLS = [(f"spaceless-{family}",) for family in FAMILIES] + [("globs",), ("epoch",), ("plan",)]
# The CPU seconds that the server has spent on the call when it is cancelled. Each finds it in another phase.
MOMENTS = [0.1, 0.25, 0.6, 1.5]
TARGET_MS = 100
STEP_SECONDS = 0.01
BUSY_CORES = 0.15
# Short, so that giving freed memory back to the system, which comes later, does not pass for the call's work.
QUIET_SECONDS = 0.05
LONGEST_SECONDS = 4


def busy_ms(cpu):
    """From now to the end of the last step in which the server was busy."""
    start = last_busy = now = time.monotonic()
    used = cpu()
    while now - last_busy < QUIET_SECONDS:
        if last_busy - start > LONGEST_SECONDS:
            return math.inf
        time.sleep(STEP_SECONDS)
        then, used_then, now, used = now, used, time.monotonic(), cpu()
        if used - used_then > BUSY_CORES * (now - then):
            last_busy = now
    return 1000 * (last_busy - start)


def cancel_at(server, method, request, moment):
    """None if the call ends first."""
    cpu = cpu_clock(server.process.pid)
    due = cpu() + moment
    call = server.channel.unary_stream(SERVICE + method)(request, timeout=60)
    with ThreadPoolExecutor(1) as pool:
        replies = pool.submit(list, call)
        while cpu() < due and not replies.done():
            time.sleep(0.002)
        if call.cancel():
            return busy_ms(cpu)
        replies.result()
        return None


def row(setting, name, model):
    if name == "globs":
        call = "ReadDataset", setting.globs.request
    elif name == "epoch":
        call = "ReadDataset", setting.epoch_loader.request
    elif name == "plan":  # Rows so short that planning outweighs tokenizing.
        call = "ReadDataset", epoch_request(setting.epoch_loader.files, max_length=2, seed=1)
    else:
        call = "CountTokens", setting.spaceless(model).request
    times = []
    for moment in MOMENTS:
        with setting.serve(model=model) as server:
            if name == "plan":
                setting.epoch_loader(server.channel)  # Leaves the tokens in the cache.
            elapsed = cancel_at(server, *call, moment)
        if elapsed is None:
            break
        times.append(elapsed)
        if elapsed == math.inf:
            break
    shown = [f"over {1000 * LONGEST_SECONDS:,}" if each == math.inf else round(each) for each in times]
    verdict = "ended first" if not times else "met" if max(times) <= TARGET_MS else "MISSED"
    return name, model.name, *shown, *["-"] * (len(MOMENTS) - len(times)), verdict


def measure(setting, cells):
    def rows():
        for (name,) in cells:
            family = name.partition("spaceless-")[2]
            if model := next((model for model in setting.models if not family or family_of(model) == family), None):
                yield row(setting, name, model)
            else:
                yield name, "none given", *["-"] * len(MOMENTS), "not measured"

    columns = ["work", "tokenizer", *(f"after {moment} CPU s" for moment in MOMENTS), f"≤ {TARGET_MS} ms"]
    table("From cancellation until the server is idle, ms", columns, rows())
    print("\nA row stops where the call ends before it can be cancelled, or is over the longest wait.")
