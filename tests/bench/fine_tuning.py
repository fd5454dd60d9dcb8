"""CPU time from Parquet chats to an epoch of packed batches, beside TRL's own preparation."""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import pyarrow
import pyarrow.parquet

from bench.contenders import ONE_THREAD, WORK
from bench.report import table
from support.server import BINARY, ROOT

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CHATS = 20_000
TORCH = BINARY.parent / "torch"


def write_chats(corpus, path):
    """Of one to three exchanges, which take the corpus's words in order."""
    words = (word for texts in corpus.requests() for text in texts for word in text.split())
    rng = random.Random(0)

    def message(role, most):
        return {
            "role": role,
            "content": " ".join(word for _, word in zip(range(rng.randint(5, most)), words, strict=False)),
        }

    exchanges = (
        [[message("user", 80), message("assistant", 200)] for _ in range(rng.randint(1, 3))] for _ in range(CHATS)
    )
    chats = [[each for exchange in chat for each in exchange] for chat in exchanges]
    pyarrow.parquet.write_table(pyarrow.table({"messages": chats}), path, row_group_size=1000)


def one_pass(side, parquet):
    with tempfile.TemporaryDirectory(dir=WORK) as cache:
        places = {"HF_DATASETS_CACHE": cache, "TOKENFEED_CACHE_DIR": cache, "TOKENFEED": str(BINARY)}
        env = os.environ | ONE_THREAD | places | {"OMP_NUM_THREADS": "1", "HF_DATASETS_DISABLE_PROGRESS_BARS": "1"}
        env["PYTHONPATH"] = ""  # The client's source would hide the installed one.
        # By its path, as this package's imports are not all there beside PyTorch.
        command = [
            TORCH / "bin/python",
            "-P",
            Path(__file__).with_name("fine_tuning_pass.py"),
            side,
            MODEL,
            parquet,
            cache,
        ]
        return json.loads(subprocess.check_output(command, env=env).splitlines()[-1])


def fine_tuning(_models, texts, runs):
    subprocess.run([ROOT / "deploy/install-torch", TORCH], check=True)
    write_chats(texts[0], parquet := WORK / "chats.parquet")
    passes = [{side: one_pass(side, parquet) for side in ("trl", "tokenfeed")} for _ in range(runs)]
    if len({done["tokens"] for sides in passes for done in sides.values()}) != 1:
        sys.exit(f"the two sides gave different numbers of tokens: {passes}")

    def row(side):
        seconds = median(sides[side]["seconds"] for sides in passes)
        ratio = median(sides["trl"]["seconds"] / sides[side]["seconds"] for sides in passes)
        return side, passes[0][side]["rows"], seconds, ratio

    title = f"{CHATS:,} chats of {passes[0]['trl']['tokens'] / 1e6:.1f} million tokens, from Parquet to packed batches"
    table(title, ["loader", "rows of 2,048", "CPU seconds", "TRL's ÷ its"], map(row, passes[0]))
