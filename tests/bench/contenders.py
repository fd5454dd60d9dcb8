"""Runs tokenfeed's core and its peers, each pass in a fresh process, and checks what they give."""

import dataclasses
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from support.server import BINARY, ROOT

DATA = ROOT.parent / "shared" / "data"
WORK = BINARY.parent / "bench"
CORE_BENCH = BINARY.parent / "tests" / "core_bench"
REFERENCE = "tokenizers"
PEER_PACKAGES = ["gigatoken==0.10.0", "tokie==0.1.4", "tokenizers==1.0.0"]
DATASETS_PACKAGES = ["datasets==5.2.0", "transformers==5.27.1", "jinja2"]
# A slower peer is measured on as much of the corpus as it gets through in this time.
PEER_SECONDS = 1.0
ONE_THREAD = {"RAYON_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false", "OPENBLAS_NUM_THREADS": "1"}
OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "TRANSFORMERS_VERBOSITY": "error"}


@dataclasses.dataclass(frozen=True)
class Model:
    name: str
    file: Path  # Its tokenizer.json.
    sentencepiece_file: Path | None


@dataclasses.dataclass(frozen=True)
class Pass:
    speed: float  # In MB of text a second.
    load_seconds: float
    peak_bytes: int
    result: bytes


def install_peers(arguments=PEER_PACKAGES):
    """They live apart from the other packages, as one is another version of the reference."""
    folder = WORK / f"peers-{hashlib.sha256(str(arguments).encode()).hexdigest()[:8]}"
    if not folder.exists():
        subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--target", folder, *arguments], check=True)
    return folder


def run(command, corpus, env=None):
    """None if the command fails, as a peer does with a tokenizer that it does not support."""
    with tempfile.NamedTemporaryFile() as result, tempfile.NamedTemporaryFile("r") as peak:
        command = ["/usr/bin/time", "--format=%M", f"--output={peak.name}", *map(str, command), result.name]
        process = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        if process.returncode != 0:
            return None
        figures = json.loads(process.stdout)
        speed = figures.get("bytes", corpus.size) / 1e6 / max(figures["seconds"], 1e-9)
        return Pass(speed, figures["load_seconds"], 1024 * int(peak.read()), result.read())


def run_core(model, corpus, mode="ids", threads=1, instruction_set=""):
    env = os.environ | {"INSTRUCTION_SET": instruction_set}
    done = run([CORE_BENCH, model.file, corpus.path, mode, threads], corpus, env)
    if done is None:
        sys.exit(f"core_bench failed with {model.file}")
    return done


def run_peer(peer, model, corpus, mode="ids", seconds=PEER_SECONDS, threads=ONE_THREAD):
    file = model.sentencepiece_file if peer == "sentencepiece" else model.file
    paths = [ROOT / "tests", *[install_peers()] * (peer in ("gigatoken", "tokie", "tokenizers-1"))]
    env = os.environ | threads | {"PYTHONPATH": os.pathsep.join(map(str, paths))}
    return file and run([sys.executable, "-m", "bench.peers", peer, file, corpus.path, mode, seconds], corpus, env)


def reference_ids(model, corpus):
    """The reference's ids for the whole corpus. They take minutes, so they are kept from run to run."""
    path = WORK / f"{hashlib.sha256(model.file.read_bytes() + corpus.path.read_bytes()).hexdigest()}.ids"
    if not path.exists():
        path.write_bytes(run_peer(REFERENCE, model, corpus, seconds="inf", threads={}).result)
    return path.read_bytes()


def require_same(what, ours, theirs):
    if ours != theirs:
        sys.exit(f"tokenfeed differs from the reference: {what}")
