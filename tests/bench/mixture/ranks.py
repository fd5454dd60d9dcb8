"""What one cold pass costs a server that feeds one rank, 64 ranks, or one node of a large job."""

import sys
import zlib
from statistics import median

from bench.cpu import cpu_seconds
from bench.dataset import RANKS, peak_mb
from bench.mixture.setting import steps, tokens_in
from bench.report import table

# The ranks that the server feeds, and those of the whole job.
SHAPES = [(1, 1), (RANKS, RANKS), (8, 1024)]


def cold_pass(setting, source, ranks, world_size):
    """The server's CPU seconds and peak memory, and each batch's tokens and checksum."""
    with setting.serve() as server:
        start = cpu_seconds(server.process.pid)
        given = [
            (tokens_in(batch), zlib.crc32(batch.batch.packed.input_ids.data))
            for step in steps(server, [source], ranks, world_size, passes=1)
            for batch in step
        ]
        return cpu_seconds(server.process.pid) - start, peak_mb(server), given


def measure(setting):
    source = setting.source_of_bytes(setting.options.rank_windows * setting.window)
    rounds = [{shape: cold_pass(setting, source, *shape) for shape in SHAPES} for _ in range(setting.runs)]
    whole = rounds[0][1, 1][2]
    tokens = sum(count for count, _ in whole)

    def row(shape):
        ranks, world_size = shape
        seconds, memory, given = zip(*(passes[shape] for passes in rounds), strict=True)
        share = [batch for i, batch in enumerate(whole) if i % world_size < ranks]
        if any(batches != share for batches in given):
            sys.exit(f"{ranks} of {world_size} ranks did not get their share of one rank's batches")
        ratio = median(passes[shape][0] / passes[1, 1][0] for passes in rounds)
        return f"{ranks} of {world_size:,}", median(seconds), ratio, median(seconds) / tokens * 1e9, max(memory)

    columns = ["ranks", "server CPU, s", "÷ one rank", "CPU s for a billion tokens of the whole job", "peak MB"]
    table(f"A cold pass over {tokens / 1e6:,.0f} million tokens", columns, map(row, SHAPES))
