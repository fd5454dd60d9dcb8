"""Tokens per CPU second of a cold mixture, beside the core and other loaders.

The mixture and the core get the same records. The peers tokenize a sample of them, and read from a local folder,
which spares them the cost of an S3 client.
"""

import itertools
import os
import sys
import tempfile
from statistics import median

import numpy as np

from bench import corpus
from bench.contenders import DATASETS_PACKAGES, OFFLINE, ONE_THREAD, install_peers, run_core
from bench.cpu import cpu_seconds
from bench.mixture.setting import LENGTH, ROWS, Source, batches, request, tokens_in, write_parquet
from bench.packing import run
from bench.report import table
from support.server import ROOT

PEERS = {
    "datasets": DATASETS_PACKAGES,
    # It needs PyTorch, which takes some gigabytes.
    "streaming": ["mosaicml-streaming==0.13.0", "torch==2.16.0", "torchvision==0.29.2"],
}
CORE, DATASETS = "the core, on one thread", "`datasets` streaming, tokenizing and packing"
REQUEST_RECORDS = 500  # About 1 MB.


def as_corpus(setting, name, texts):
    requests = [
        [text.encode() for text in texts[i : i + REQUEST_RECORDS]] for i in range(0, len(texts), REQUEST_RECORDS)
    ]
    return corpus.write(name, requests, setting.folder)


def core_pass(setting, same):
    """The tokens and the seconds."""
    done = run_core(setting.model, same)
    return len(done.result) // 4, same.size / 1e6 / done.speed


def mixture_pass(setting, source, expected, **place):
    """The CPU seconds of the server, of this process as its client, and of the store."""
    with setting.serve(**place) as server:
        pids = server.process.pid, os.getpid(), setting.store.process.pid
        before, tokens = np.array([cpu_seconds(pid) for pid in pids]), 0
        for batch in batches(server.stub.ReadMixture(request([source], passes=1))):
            np.frombuffer(batch.batch.packed.input_ids.data, np.int32).reshape(-1, LENGTH)
            tokens += tokens_in(batch)
        seconds = [cpu_seconds(pid) for pid in pids] - before
    if tokens != expected:
        sys.exit(f"the mixture gave {tokens} tokens, and the core {expected}")
    return seconds


def peer_pass(setting, peer, sample, sample_tokens, tokens):
    """What bench.mixture.peers prints: the tokens and the CPU seconds of each of the peer's stages."""
    with tempfile.TemporaryDirectory(dir=setting.folder) as folder:
        # By its path, as this package's imports need not be there beside a peer's own versions of libraries.
        script = ROOT / "tests" / "bench" / "mixture" / "peers.py"
        paths = {"PYTHONPATH": str(install_peers(PEERS[peer])), "HF_HOME": folder, "TMPDIR": folder}
        env = setting.store.environment(**ONE_THREAD, **OFFLINE, **paths, PYTHONWARNINGS="ignore::UserWarning")
        arguments = peer, setting.model.file, sample, folder, ROWS, LENGTH, tokens // LENGTH
        stages = run([sys.executable, "-P", script, *arguments], env)
    if stages[0]["tokens"] != sample_tokens // LENGTH * LENGTH:
        sys.exit(f"{peer} packed {stages[0]['tokens']} tokens, and the core gave {sample_tokens}")
    return [stage["seconds"] / stage["tokens"] for stage in stages]


def write_sample(setting, texts):
    """The peers' file, and its tokens with one more for the end of each text."""
    sizes = itertools.accumulate(len(text.encode()) for text in texts)
    count = 1 + sum(1 for _ in itertools.takewhile(lambda size: size < setting.options.peer_mb * 1e6, sizes))
    path = setting.folder / "sample.parquet"
    written = write_parquet(path, texts[:count])
    return path, core_pass(setting, as_corpus(setting, "sample", written))[0] + len(written)


def measure(setting):
    texts = [text for some in setting.originals.values() for text in some]
    size = sum(path.stat().st_size for path in setting.originals)
    source = Source("originals", len(setting.originals), size, setting.window)
    same, sample = as_corpus(setting, "records", texts), write_sample(setting, texts)

    def costs():
        """The CPU seconds for one token, in one pass of each."""
        tokens, seconds = core_pass(setting, same)
        yield CORE, seconds / tokens
        tokens += len(texts)
        server, client, store = mixture_pass(setting, source, tokens) / tokens
        yield "a mixture from the store, server and client", server + client
        yield "its server alone", server
        yield "its server, its client and MinIO", server + client + store
        server, client, _ = mixture_pass(setting, source, tokens, root=setting.folder) / tokens
        yield "a mixture from a folder, server and client", server + client
        if "datasets" in setting.options.peers:
            yield DATASETS, *peer_pass(setting, "datasets", *sample, tokens)
        if "streaming" in setting.options.peers:
            preparing, reading = peer_pass(setting, "streaming", *sample, tokens)
            yield "MosaicML `streaming`, reading its shards", reading
            yield "preparing those shards", preparing
            yield "preparing them and reading them once", preparing + reading

    passes = [dict(costs()) for _ in range(setting.runs)]

    def ratio(name, other):
        return median(cost[other] / cost[name] for cost in passes) if other in passes[0] else "–"

    rows = (
        (name, 1e-6 / median(cost[name] for cost in passes), ratio(name, DATASETS), ratio(name, CORE))
        for name in passes[0]
    )
    title = f"A cold pass over {size / 1e6:,.0f} MB of zstd Parquet with {setting.model.name}"
    table(title, ["loader", "million tokens a CPU second", "× `datasets`", "÷ the core"], rows)
