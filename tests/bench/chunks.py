"""From documents to the texts of chunks, through the Python client, beside other chunkers."""

import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
from statistics import median

import numpy as np

from bench import corpus
from bench.chunks_pass import CHUNKERS, flat
from bench.contenders import DATA, OFFLINE, WORK, install_peers, require_same
from bench.peers import load_reference
from bench.report import table
from support.server import BINARY, ROOT, pb, serve

PEER_PACKAGES = [
    "chonkie==1.7.0", "chonkie-core==0.10.2", "tokie==0.1.4", "semchunk==4.1.1", "langchain-text-splitters==1.2.0",
    "semantic-text-splitter==0.33.1", "tokenizers==0.23.3", "numpy==2.4.6",
]  # fmt: skip
NO_TRACING = {"LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false"}
LIMITS = {"bert-base-uncased": 256, "qwen3": 512}
SAMPLE_BYTES = 3_000_000
# These get only the start of the sample.
SLOW, SLOW_BYTES = {"semchunk, tokenizers", "LangChain", "semantic-text-splitter"}, 200_000
# It cuts at any token and gives decoded text, so it does another job and is left out of the ratios.
UNRANKED = "chonkie TokenChunker, tokie"


def install_client(folder):
    """This checkout's. In this process's own packages it would hide proto/."""
    options = ["--quiet", "--disable-pip-version-check", "--no-build-isolation", "--no-deps", "--target", folder]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, ROOT / "clients" / "python"], check=True)


def sample(whole, size):
    """Documents in a random order, so that a smaller sample is the start of a larger one and has the same mix."""
    documents = [text.encode() for text in flat(whole.requests())]
    random.Random(0).shuffle(documents)
    count = 1 + sum(total < size for total in itertools.accumulate(map(len, documents)))
    return corpus.write(f"{whole.name}-{size}", [documents[:count]], WORK)


def samples_by_chunker(whole):
    large, small = sample(whole, SAMPLE_BYTES), sample(whole, SLOW_BYTES)
    return {chunker: small if chunker in SLOW else large for chunker in CHUNKERS}


def check_ours(path, limit, documents, chunks, encodings):
    """The server's ids for each chunk must be the reference's for its text, and only white space may be left out."""
    request = pb.ChunkRequest(
        inputs=[{"text": text} for text in documents],
        options={"fields": [pb.FIELD_IDS]},
        chunking={"max_tokens": limit},
    )
    with serve({"model": path}) as server:
        reply = server.stub.Chunk(request)
    rows = np.frombuffer(reply.batch.input_ids.data, np.int32).reshape(len(reply.chunks), -1)
    ids = [row[: chunk.tokens].tolist() for row, chunk in zip(rows, reply.chunks, strict=True)]
    require_same(f"the ids of chunks, with {path}", ids, [encoding.ids for encoding in encodings])
    if "".join("".join(chunks).split()) != "".join("".join(documents).split()):
        sys.exit(f"tokenfeed's chunks do not make up the documents, with {path}")


def tokenizer_file(name):
    return str(DATA / "tokenizers" / name / "tokenizer.json")


def report(name, reference, title, samples, rounds):
    """Prints the table for one corpus, and returns its row of the summary. Samples and rounds are by chunker."""
    limit = LIMITS[name]

    def speed(chunker, clock):
        return samples[chunker].size / 1e6 / median(passes[chunker][clock] for passes in rounds)

    def row(chunker):
        chunks = rounds[0][chunker]["chunks"]
        encodings = reference.encode_batch_fast(chunks)
        if chunker == "tokenfeed":
            check_ours(tokenizer_file(name), limit, flat(samples[chunker].requests()), chunks, encodings)
        lengths = np.array(list(map(len, encodings)))
        speeds = speed(chunker, "cpu_seconds"), speed(chunker, "wall_seconds")
        shares = f"{lengths.mean() / limit:.0%}", f"{(lengths > limit).mean():.2%}"
        return chunker, samples[chunker].size / 1e6, *speeds, f"{len(chunks):,}", *shares

    def lead(clock):
        fastest = max(CHUNKERS.keys() - {"tokenfeed", UNRANKED}, key=lambda peer: speed(peer, clock))
        return fastest, speed("tokenfeed", clock) / speed(fastest, clock)

    columns = ["chunker", "MB", "MB per CPU second", "MB per wall second", "chunks", "mean fill", "over the limit"]
    table(f"Chunks of {title}, of at most {limit} tokens of {name}", columns, map(row, CHUNKERS))
    return name, title, *lead("cpu_seconds"), *lead("wall_seconds")


def race(name, corpora, runs, env):
    """Loading takes longer than chunking, so one fresh process does all corpora. Yields rows of the summary."""
    reference = load_reference(tokenizer_file(name))
    options = [tokenizer_file(name), LIMITS[name], reference.num_special_tokens_to_add(False)]

    def passes(chunker):
        arguments = [chunker, *options, *(samples[chunker].path for samples in corpora.values())]
        output = subprocess.check_output([sys.executable, "-m", "bench.chunks_pass", *map(str, arguments)], env=env)
        return dict(zip(corpora, map(json.loads, output.splitlines()), strict=True))

    rounds = [{chunker: passes(chunker) for chunker in CHUNKERS} for _ in range(runs)]
    for title, samples in corpora.items():
        its_rounds = [{chunker: each[chunker][title] for chunker in CHUNKERS} for each in rounds]
        yield report(name, reference, title, samples, its_rounds)


def chunks(_models, texts, runs):
    """Uses the first corpus and the last, and tokenizers of its own choice."""
    corpora = {whole.name: samples_by_chunker(whole) for whole in (texts[0], texts[-1])}
    with tempfile.TemporaryDirectory(dir=WORK) as client:
        install_client(client)
        paths = os.pathsep.join(map(str, [ROOT / "tests", client, install_peers(PEER_PACKAGES)]))
        env = os.environ | OFFLINE | NO_TRACING | {"PYTHONPATH": paths, "TOKENFEED": str(BINARY)}
        rows = [row for name in LIMITS for row in race(name, corpora, runs, env)]
    columns = ["tokenizer", "corpus", "fastest by CPU time", "ratio", "fastest by wall time", "ratio "]
    table("tokenfeed's speed over that of the fastest peer that cuts at boundaries", columns, rows)
