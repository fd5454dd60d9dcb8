"""A server that tests kill and bring back at the same address, and what they feed it."""

import json
import random
import tempfile
import zlib
from pathlib import Path

from support.server import FIXTURES, Server

SAMPLES = {"byte_bpe": FIXTURES / "byte_bpe", "wordpiece": FIXTURES / "wordpiece"}


class Replica:
    def __init__(self, *flags):
        self._flags = flags
        self._folder = tempfile.TemporaryDirectory()
        self.address = f"unix:{self._folder.name}/socket"
        self.server = None

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.kill()
        self._folder.cleanup()

    def start(self, tokenizers=SAMPLES):
        """Does not wait for it: that is the client's job."""
        self.server = Server(tokenizers, self._flags, self._folder.name)

    def kill(self):
        if self.server:
            self.server.channel.close()
            self.server.process.kill()
            self.server.process.wait()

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


def summary(batches):
    """Enough of each batch to tell it from any other."""
    return [(batch.index, batch.filler, zlib.crc32(batch.input_ids.__array__())) for batch in batches]
