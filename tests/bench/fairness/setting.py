"""The servers, texts and files that the parts of the suite share. Each is made when first needed."""

import contextlib
import functools
import itertools
import json
import re
import sys
import tempfile

from bench.cpu import cpu_seconds
from bench.fairness.clients import Caller, EpochLoader, Reader
from support import workloads
from support.server import BINARY, pb, serve

WORKERS = 2
BULK_BYTES = 16_000_000
EPOCH_BYTES = 64_000_000
SHORT_RECORDS = 400_000


def cpu_clock(pid):
    """A function that gives a process's CPU seconds, finer than the hundredths in /proc."""
    return functools.partial(cpu_seconds, pid)


def family_of(model):
    stages = json.loads(model.file.read_bytes())
    kind = stages["model"]
    if "merges" in kind:  # Older files give no type.
        return "byte-bpe" if "ByteLevel" in json.dumps(stages.get("pre_tokenizer")) else "bpe"
    return "unigram" if isinstance(kind["vocab"], list) else "wordpiece"


def texts_request(texts):
    """Serves for both CountTokens and Encode, whose inputs have the same field number."""
    return pb.CountTokensRequest(inputs=[{"text": text} for text in texts]).SerializeToString()


def take(corpus, size):
    """Texts of about `size` bytes in all. A small corpus is repeated."""
    for text in itertools.cycle(text for texts in corpus.requests() for text in texts):
        yield text
        size -= len(text.encode())
        if size <= 0:
            return


class Setting:
    def __init__(self, folder, models, corpora, samples, rounds, baseline):
        self.models, self.corpora = models, corpora
        self.samples, self.rounds, self.baseline = samples, rounds, baseline
        self._folder = folder
        self.root = folder / "data"
        self.root.mkdir()

    @contextlib.contextmanager
    def serve(self, *flags, model=None, binary=BINARY):
        """A new server with an empty cache, so that no measurement inherits another's backlog."""
        model = model or self.models[0]
        with tempfile.TemporaryDirectory(dir=self._folder) as cache, tempfile.TemporaryFile("a+") as log:
            flags += (f"--threads={WORKERS}", f"--data-root={self.root}", f"--cache-dir={cache}")
            flags += ("--max-cache-bytes=2GiB",)
            try:
                with serve({model.name: model.file}, *flags, program=[binary], log=log) as server:
                    yield server
                    if server.process.poll() is not None:
                        sys.exit(f"the server exited with {server.process.returncode}")
            except BaseException:  # Otherwise the log would only break up the tables.
                log.seek(0)
                sys.stderr.write(log.read())
                raise

    @functools.cached_property
    def prose(self):
        return list(take(self.corpora[0], EPOCH_BYTES))

    @functools.cached_property
    def bulk_request(self):
        return texts_request(take(self.corpora[-1], BULK_BYTES))

    def _word(self, size):
        """One word to any pre-tokenizer, of real letter sequences, so that there is much to merge."""
        letters = re.sub(r"[\W\d_]+", "", "".join(take(self.corpora[0], 2_000_000)).lower()).encode()
        return (letters * (size // len(letters) + 1))[:size].decode(errors="ignore")

    def spaceless(self, model):
        count = 1 if family_of(model).endswith("bpe") else workloads.SPACELESS_PARTS
        return Caller("CountTokens", texts_request([self._word(workloads.SPACELESS_BYTES // count)] * count))

    @functools.cached_property
    def reader(self):
        (self.root / "short.txt").write_text("hello world\n" * SHORT_RECORDS)
        plan = {"packing": {"max_length": 2048, "pad_token_id": 0}, "batch_size": 4}
        request = pb.ReadDatasetRequest(dataset={"files": ["short.txt"]}, plan=plan, shuffle_seed=1)
        return Reader(request.SerializeToString())

    @functools.cached_property
    def globs(self):
        workloads.write_globbed_files(self.root)
        return Reader(workloads.globs_request(), timeout=0.5)

    @functools.cached_property
    def epoch_loader(self):
        return EpochLoader(self.root / "epoch.txt", self.prose)

    @functools.cached_property
    def stubborn_loaders(self):
        """After some prose come records without spaces, which cannot be cut into slices."""
        word = self._word(workloads.SPACELESS_BYTES // workloads.SPACELESS_PARTS)
        texts = self.prose[: len(self.prose) // 4] + [word] * 3
        return [EpochLoader(self.root / f"stubborn-{index}.txt", texts) for index in range(3)]
