"""The files, servers and requests that the sections share.

A corpus of any size is links to the same four zstd Parquet files, which together fill one window. The server keys its
cache by path, so it reads and tokenizes each link anew. The store adds no network delay, but shares the cores.
"""

import contextlib
import dataclasses
import functools
import itertools
import random
import tempfile

import grpc
import pyarrow as pa
import pyarrow.parquet as pq

from bench.dataset import THREADS, cut_records
from support.object_store import BUCKET
from support.server import pb, serve, services

DISTINCT_FILES = 4
GROUP_RECORDS = 1000  # In a row group, as in FineWeb.
ROWS, LENGTH = 4, 8192
PLAN = {
    "packing": {"max_length": LENGTH, "append_eos": True},
    "batch_size": ROWS,
    "options": {"fields": [pb.FIELD_IDS], "add_special_tokens": False},
}


@dataclasses.dataclass(frozen=True)
class Source:
    name: str  # Also its folder.
    files: int
    size: int  # As stored.
    window: int

    def message(self, passes):
        dataset = {"files": [f"{self.name}/*"]}
        return pb.Source(name=self.name, dataset=dataset, passes=passes, window_bytes=self.window)


def write_parquet(path, texts, size=float("inf")):
    """Writes texts until they run out or the file has `size` bytes. Returns those that it wrote."""
    texts, written = iter(texts), []
    schema = pa.schema({"text": pa.string()})
    # A dictionary would hold a repeated record once, which real corpora do not gain from.
    with path.open("wb") as file, pq.ParquetWriter(file, schema, compression="zstd", use_dictionary=False) as writer:
        while file.tell() < size and (group := list(itertools.islice(texts, GROUP_RECORDS))):
            writer.write_table(pa.table({"text": group}, schema))
            written += group
    return written


def shuffled_for_ever(records, seed):
    order = random.Random(seed)
    while True:
        yield from order.sample(records, len(records))


def request(sources, passes=0, **more):
    messages = [source.message(passes) for source in sources]
    return pb.ReadMixtureRequest(**{"sources": messages, "plan": PLAN, "shuffle_seed": 1, **more})


def batches(call):
    return (reply.batch for reply in call if reply.HasField("batch"))


def tokens_in(batch):
    return sum(row.packed_length for row in batch.batch.packed.packing_info)


def windows_read(sources, batch):
    """About how many windows the run has taken of all its sources, once it has given `batch`."""
    passes = {progress.source: progress.passes for progress in batch.progress}
    return sum(passes[source.name] * source.size / source.window for source in sources)


def steps(server, sources, ranks, world_size, **more):
    """Each step's batches for the first `ranks` ranks, which keep in step and each have a connection."""
    options = [("grpc.use_local_subchannel_pool", 1)]
    with contextlib.ExitStack() as stack:
        calls = []
        for rank in range(ranks):
            stub = services.TokenizerServiceStub(stack.enter_context(grpc.insecure_channel(server.address, options)))
            calls.append(stub.ReadMixture(request(sources, rank=rank, world_size=world_size, **more)))
        for step in zip(*map(batches, calls), strict=True):
            yield [batch for batch in step if not batch.batch.filler]


class Setting:
    def __init__(self, folder, store, model, corpora, runs, options):
        self.folder, self.store, self.model, self.corpora = folder, store, model, corpora
        self.runs, self.options = runs, options
        self.window = int(options.window_mib * (1 << 20))
        self._names = (f"source-{i}" for i in itertools.count())

    @functools.cached_property
    def records(self):
        return cut_records(self.corpora[0])

    @functools.cached_property
    def originals(self):
        """The texts of each distinct file, by its path. Its key in the store is that path within `folder`."""
        (self.folder / "originals").mkdir()
        files = {}
        for i in range(DISTINCT_FILES):
            path = self.folder / "originals" / f"{i}.parquet"
            files[path] = write_parquet(path, shuffled_for_ever(self.records, i), self.window / DISTINCT_FILES)
            self.store.put(f"originals/{path.name}", path.read_bytes())
        return files

    def source_of_files(self, count):
        name, size = next(self._names), 0
        originals = itertools.cycle([(path.name, path.stat().st_size) for path in self.originals])
        for i, (original, stored) in enumerate(itertools.islice(originals, count)):
            self.store.link(f"originals/{original}", f"{name}/{i:06}.parquet")
            size += stored
        return Source(name, count, size, self.window)

    def source_of_bytes(self, size):
        mean = sum(path.stat().st_size for path in self.originals) / DISTINCT_FILES
        return self.source_of_files(max(1, round(size / mean)))

    @contextlib.contextmanager
    def serve(self, root=f"s3://{BUCKET}"):
        """A new server with an empty cache."""
        with tempfile.TemporaryDirectory(dir=self.folder) as cache:
            flags = "--threads", THREADS, "--data-root", root, "--cache-dir", cache
            with serve({self.model.name: self.model.file}, *flags, env=self.store.environment()) as server:
                yield server
