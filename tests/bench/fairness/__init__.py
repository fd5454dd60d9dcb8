"""Whether one caller can hurt another on a server with two workers, and what preventing that costs."""

import argparse
import fnmatch
import tempfile
from pathlib import Path

from bench.contenders import WORK
from bench.fairness import cancellation, latency, memory, streams, throughput
from bench.fairness.setting import Setting

PARTS = {"latency": latency, "throughput": throughput, "cancel": cancellation, "streams": streams, "memory": memory}
CELLS = [(name, *cell) for name, part in PARTS.items() for cell in part.CELLS]
QUICK_SAMPLES = 30


def matching(pattern):
    """A pattern's missing parts match anything."""
    parts = pattern.split("/")
    cells = [cell for cell in CELLS if len(parts) <= len(cell) and all(map(fnmatch.fnmatchcase, cell, parts))]
    if not cells:
        raise argparse.ArgumentTypeError(f"no cell matches {pattern}")
    return cells


def program(text):
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text).resolve()


def positive(text):
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def add_arguments(group):
    def choices(part):
        return "".join(f"/{{{','.join(dict.fromkeys(names))}}}" for names in zip(*part.CELLS, strict=True))

    names = "; ".join(name + choices(part) for name, part in PARTS.items())
    group.add_argument(
        "--cells",
        nargs="+",
        type=matching,
        default=[CELLS],
        metavar="CELL",
        help=f"such as latency/bulk or 'latency/*/Encode/1MB'; default: all of {names}",
    )
    group.add_argument("--samples", type=positive, default=200, help="the calls timed for each latency; default: 200")
    group.add_argument(
        "--quick", action="store_true", help=f"at most {QUICK_SAMPLES} samples, and one round of throughput"
    )
    group.add_argument("--baseline", type=program, metavar="BINARY", help="a tokenfeed to compare throughput with")


def fairness(models, texts, runs, options):
    """Uses the first tokenizer and corpus, but the last corpus for bulk calls and each family for cancellation."""
    chosen = {cell for cells in options.cells for cell in cells}
    samples, rounds = (min(options.samples, QUICK_SAMPLES), 1) if options.quick else (options.samples, runs)
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        setting = Setting(Path(folder), models, texts, samples, rounds, options.baseline)
        for name, part in PARTS.items():
            if cells := [cell for cell in part.CELLS if (name, *cell) in chosen]:
                part.measure(setting, cells)
