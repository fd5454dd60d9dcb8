"""How long a worker that trains at a steady pace waits for a batch, as the run passes from window to window."""

import time
from statistics import median

from bench.dataset import peak_mb
from bench.mixture.setting import LENGTH, ROWS, batches, request, windows_read
from bench.report import table

WORLD_SIZE = 64


def measure(setting):
    windows = setting.options.edges + 0.25
    sources = [setting.source_of_bytes((setting.options.edges + 2) * setting.window)]
    step_seconds = WORLD_SIZE * ROWS * LENGTH / (setting.options.pace * 1e6)
    with setting.serve() as server:
        run = batches(server.stub.ReadMixture(request(sources, world_size=WORLD_SIZE)))
        waits = []
        while True:
            start = time.perf_counter()
            batch = next(run)
            waits.append(time.perf_counter() - start)
            if len(waits) > 1 and windows_read(sources, batch) >= windows:
                break
            time.sleep(step_seconds)
        memory = peak_mb(server)
    first, *later = waits
    rows = {
        "windows read": windows_read(sources, batch),
        "steps": len(waits),
        "a step's training, ms": 1e3 * step_seconds,
        "wait for the first window, ms": 1e3 * first,
        "median wait after that, ms": 1e3 * median(later),
        "longest wait after that, ms": 1e3 * max(later),
        "waiting ÷ training, %": 100 * sum(later) / (len(later) * step_seconds),
        "peak resident memory, MB": memory,
    }
    title = f"One of {WORLD_SIZE} ranks in a job that takes {setting.options.pace:g} million tokens a second"
    table(title, ["measure", "value"], rows.items())
