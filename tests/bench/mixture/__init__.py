"""ReadMixture on generated corpora in a MinIO on loopback."""

import argparse
import sys
import tempfile
from pathlib import Path

from bench.contenders import WORK
from bench.mixture import balance, pace, ranks, shuffle, speed, start
from bench.mixture.setting import Setting
from support.object_store import MINIO, MISSING, object_store

SECTIONS = {"start": start, "speed": speed, "pace": pace, "ranks": ranks, "balance": balance, "shuffle": shuffle}


def positive(text):
    if not float(text) > 0:
        raise argparse.ArgumentTypeError("it must be more than 0")
    return float(text)


def add_arguments(group):
    def add(flag, default, text, **more):
        more = {"type": positive, "metavar": "N"} | more
        shown = " ".join(map(str, default)) if isinstance(default, list) else default
        group.add_argument(flag, default=default, help=f"{text}; default: {shown}", **more)

    add("--sections", list(SECTIONS), "what to measure", nargs="+", type=str, choices=SECTIONS, metavar="SECTION")
    add("--window-mib", 256, "each source's window; a generated file has a quarter of that")
    add("--mixture-gb", [1, 10], "start: the sizes of the corpora, as stored", nargs="+")
    add("--listed-files", 100_000, "start: the files in the largest corpus, or 0 for none", type=int)
    add("--late-windows", 2.5, "start: the windows that are read before the checkpoint")
    add("--peers", list(speed.PEERS), "speed: the peers", nargs="*", type=str, choices=speed.PEERS, metavar="PEER")
    add("--peer-mb", 16, "speed: the text that the peers tokenize")
    add("--pace", 10, "pace: the millions of tokens that the whole job takes a second")
    add("--edges", 3, "pace: the windows' edges to cross")
    add("--rank-windows", 2, "ranks: the size of the corpus, in windows")


def mixture(models, texts, runs, options):
    """Uses the first tokenizer and corpus, but every corpus for `balance`."""
    if not MINIO.exists():
        sys.exit(MISSING)
    with tempfile.TemporaryDirectory(dir=WORK) as folder, object_store() as store:
        setting = Setting(Path(folder), store, models[0], texts, runs, options)
        for name in options.sections:
            SECTIONS[name].measure(setting)
