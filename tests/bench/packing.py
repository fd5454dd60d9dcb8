"""The packing planners beside their peers, and what the densest strategy's search costs and saves."""

import gzip
import itertools
import json
import os
import subprocess
import sys

import numpy as np
from tokenizers import Tokenizer

from bench.contenders import DATA, DATASETS_PACKAGES, OFFLINE, ONE_THREAD, WORK, install_peers
from bench.report import table
from support.server import BINARY, ROOT

# TRL's own list of dependencies would bring PyTorch, which packing does not use.
PEER_INSTALLS = [["--no-deps", "trl==1.20.0", "seqpacker==0.1.3"], DATASETS_PACKAGES]
MOST_FOR_TRL = 200_000
WINDOW = 1024
CAPACITIES = [256, 384, 512, 1024, 2048, 8192, 65_536, 1 << 20]
# The search may cost more than tokenizing does only where it saves more than this share of the rows.
WORTHWHILE = 0.001
LENGTHS = WORK / "lengths.u32"


def histogram_lengths(name):
    path = DATA / "packing" / f"{name}.json"
    if not path.exists():
        sys.exit(f"the packing suite needs {path}")
    counts = json.loads(path.read_text())["counts"]
    return np.random.default_rng(0).permutation(np.repeat(np.arange(1, len(counts) + 1, dtype=np.uint32), counts))


def corpus_lengths(name, model, records):
    with gzip.open(DATA / "corpus" / f"{name}.jsonl.gz") as lines:
        texts = [" ".join(map(str, json.loads(line).values())) for line in itertools.islice(lines, records)]
    return np.array([len(encoding) for encoding in Tokenizer.from_file(str(model.file)).encode_batch_fast(texts)])


def split(lengths, capacity):
    """Cuts what is longer than a row, as the server does by default."""
    pieces = -(-lengths.astype(np.int64) // capacity)
    cut = np.full(pieces.sum(), capacity, np.uint32)
    cut[pieces.cumsum() - 1] = lengths - (pieces - 1) * capacity
    return cut


def run(command, env=None):
    output = subprocess.run(list(map(str, command)), env=env, stdout=subprocess.PIPE, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def run_planners(lengths, capacity, window, runs):
    lengths.tofile(LENGTHS)
    return run([BINARY.parent / "tests" / "packing_bench", LENGTHS, capacity, window, runs])


def run_peer(peer, lengths, capacity, runs):
    lengths.tofile(LENGTHS)
    paths = [ROOT / "tests", *map(install_peers, PEER_INSTALLS)]
    env = os.environ | ONE_THREAD | OFFLINE | {"PYTHONPATH": os.pathsep.join(map(str, paths))}
    return run([sys.executable, "-m", "bench.packing_peers", peer, LENGTHS, capacity, runs], env)[0]


def race(name, lengths, capacity, runs):
    [ours] = run_planners(lengths, capacity, len(lengths), runs)
    peers = [run_peer("seqpacker", lengths, capacity, runs)]
    if len(lengths) <= MOST_FOR_TRL:
        peers.append(run_peer("TRL", lengths, capacity, runs))
    if any(peer["rows"] != ours["best_fit"]["rows"] for peer in peers):
        sys.exit(f"best fit differs from its peers on {name}: {ours}, {peers}")
    rows = [f"{count:,}" for count in (len(lengths), capacity, ours["best_fit"]["rows"], ours["densest"]["rows"])]
    times = [1e3 * done["seconds"] for done in (ours["densest"], ours["best_fit"], *peers)]
    return name, *rows, *times, *["–"] * (2 - len(peers)), min(times[2:]) / times[1]


def search_cost(name, lengths, window, runs):
    """One row of the table, over all capacities."""
    savings, costs, unearned = [], [], [0.0]
    for capacity in CAPACITIES:
        pieces = split(lengths, capacity)
        windows = run_planners(pieces, capacity, window or len(pieces), runs)
        for done in windows:
            best_fit, densest = done["best_fit"], done["densest"]
            costs.append(1e9 * (densest["seconds"] - best_fit["seconds"]) / done["tokens"])
            if densest["rows"] >= (1 - WORTHWHILE) * best_fit["rows"]:
                unearned.append(costs[-1])
        before, after = (sum(done[planner]["rows"] for done in windows) for planner in ("best_fit", "densest"))
        savings.append(100 * (1 - after / before))
    return name, f"{window:,}" if window else "all", *savings, max(costs), max(unearned)


def packing(models, _texts, runs):
    squad, wikipedia = histogram_lengths("squad_384"), histogram_lengths("wikipedia_512")
    races = [
        ("SQuAD", squad, 384),
        ("SQuAD, a sample", squad[:10_000], 384),
        ("Wikipedia", wikipedia, 512),
        ("Wikipedia, a sample", wikipedia[:MOST_FOR_TRL], 512),
        ("Wikipedia, a sample", wikipedia[:MOST_FOR_TRL], 8192),
    ]
    columns = ["lengths", "sequences", "capacity", "best fit, rows", "densest, rows", "densest, ms", "best fit, ms"]
    columns += ["seqpacker, ms", "TRL, ms", "best fit × faster peer"]
    table("Planning rows", columns, (race(*case, runs) for case in races))

    samples = {"SQuAD": squad[: 10 * WINDOW], "Wikipedia": wikipedia[: 10 * WINDOW]}
    for name, records in (("sft", 5000), ("squad", 2000), ("english", 2048)):
        samples[f"{name} corpus"] = corpus_lengths(name, models[0], records)
    columns = ["lengths", "window", *(f"{capacity:,}" for capacity in CAPACITIES)]
    columns += ["most ns a token", f"most when saving ≤ {WORTHWHILE:.1%}"]
    rows = (search_cost(*sample, window, runs) for sample in samples.items() for window in (64, WINDOW, None))
    table("Rows that the search saves at each capacity, %, and its cost", columns, rows)
