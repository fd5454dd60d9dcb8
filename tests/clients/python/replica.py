"""A server that tests kill and bring back at the same address, and what they feed it.

It does without support.server, whose grpcio-tools crashes in one process with conda-forge's PyTorch.
"""

import itertools
import json
import os
import random
import subprocess
import tempfile
import zlib
from pathlib import Path

import tokenfeed

ROOT = Path(__file__).resolve().parents[3]
PROGRAM = os.environ.get("TOKENFEED", ROOT / "build/tokenfeed")
SAMPLES = {name: ROOT / "tests/fixtures" / name for name in ("byte_bpe", "wordpiece")}


class Replica:
    def __init__(self, *flags):
        self._flags = flags
        self._folder = tempfile.TemporaryDirectory()
        self.address = f"unix:{self._folder.name}/socket"
        self._process = None

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.kill()
        self._folder.cleanup()

    def start(self, tokenizers=SAMPLES):
        """Does not wait for it: that is the client's job."""
        command = [PROGRAM, "serve", "--listen", self.address]
        command += [f"--tokenizer={name}={source}" for name, source in tokenizers.items()]
        self._process = subprocess.Popen([*command, "--metrics-listen", "127.0.0.1:0", *self._flags])

    def wait_until_serving(self):
        with tokenfeed.Tokenizer(self.address) as tokenizer:
            tokenizer.count([])

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def restart(self, tokenizers=SAMPLES):
        self.kill()
        self.start(tokenizers)


def sentences(count, longest=12):
    """Distinct texts of many lengths."""
    generator = random.Random(count)
    words = ["the", "server", "packs", "rows", "of", "tokens", "wörld", "語"]
    return [" ".join([str(n), *generator.choices(words, k=generator.randrange(longest))]) for n in range(count)]


def write_records(path: Path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def inspect(reader, step, data):
    """The sequences that `tokenfeed inspect` finds at a step of a data set's or a mixture's request."""
    with tempfile.TemporaryDirectory() as folder:
        request = Path(folder, "request.json")
        request.write_text(reader.request_json())
        command = [PROGRAM, "inspect", "-t", SAMPLES["byte_bpe"], "--data-root", data, "--cache-dir", f"{folder}/cache"]
        command += ["--output-format", "jsonl", "--step", str(step), request]
        return list(map(json.loads, subprocess.check_output(command, timeout=60).splitlines()))


def take(batches, count):
    return list(itertools.islice(batches, count))


def summary(batches):
    """Enough of each batch to tell it from any other."""
    return [(batch.index, batch.filler, zlib.crc32(batch.input_ids.__array__())) for batch in batches]
