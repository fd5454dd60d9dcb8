"""How long a new server with an empty cache takes to give a first batch, as the corpus grows."""

import dataclasses
import sys
import time
from statistics import median

import pyarrow.fs

from bench.dataset import peak_mb
from bench.mixture.setting import batches, request, windows_read
from bench.report import table
from support.object_store import BUCKET

WORLD_SIZE = 8
MIXED_SOURCES = 3


@dataclasses.dataclass(frozen=True)
class Start:
    seconds: float  # From the call to its first batch.
    listing_seconds: float
    peak_mb: float


def cold_start(setting, sources, checkpoint, expected):
    with setting.serve() as server:
        start = time.perf_counter()
        call = server.stub.ReadMixture(request(sources, world_size=WORLD_SIZE, checkpoint=checkpoint))
        # The first report of progress comes as the first window is begun, which is when the listing ends.
        reply = next(call)
        listed = time.perf_counter()
        batch = reply.batch if reply.HasField("batch") else next(batches(call))
        done = Start(time.perf_counter() - start, listed - start, peak_mb(server))
    if batch != expected:
        sys.exit(f"batch {expected.batch.index} of the mixture changed with a restart")
    return done


def run_to_checkpoint(setting, sources):
    """The run's first batch, a late checkpoint, the batch after that, and the server's peak memory on the way."""
    with setting.serve() as server:
        run = batches(server.stub.ReadMixture(request(sources, world_size=WORLD_SIZE)))
        first = next(run)
        late = next(batch for batch in run if windows_read(sources, batch) >= setting.options.late_windows)
        return first, late.checkpoint, next(run), peak_mb(server)


def pyarrow_listing_seconds(setting, sources):
    start = time.perf_counter()
    for source in sources:
        if len(setting.store.client.get_file_info(pyarrow.fs.FileSelector(f"{BUCKET}/{source.name}"))) != source.files:
            sys.exit(f"the store does not list the {source.files} files that were linked")
    return time.perf_counter() - start


def row(setting, sources):
    theirs = pyarrow_listing_seconds(setting, sources)
    first, checkpoint, following, running_mb = run_to_checkpoint(setting, sources)
    fresh = [cold_start(setting, sources, b"", first) for _ in range(setting.runs)]
    resumed = [cold_start(setting, sources, checkpoint, following) for _ in range(setting.runs)]
    both = fresh + resumed
    return (
        len(sources),
        f"{sum(source.files for source in sources):,}",
        sum(source.size for source in sources) / 1e9,
        median(done.seconds for done in fresh),
        median(done.seconds for done in resumed),
        median(done.listing_seconds for done in both),
        theirs,
        median(done.seconds - done.listing_seconds for done in both),
        max(done.peak_mb for done in both),
        running_mb,
    )


def mixtures(setting):
    sizes = [gigabytes * 1e9 for gigabytes in setting.options.mixture_gb]
    for size in sizes:
        yield [setting.source_of_bytes(size)]
    # The first batch of several sources needs a window of each.
    yield [setting.source_of_bytes(sizes[0]) for _ in range(MIXED_SOURCES)]
    if setting.options.listed_files > 0:
        yield [setting.source_of_files(setting.options.listed_files)]


def measure(setting):
    options = setting.options
    columns = ["sources", "files", "GB", "first batch, s", f"after {options.late_windows:g} windows, s"]
    columns += ["of which listing, s", "pyarrow's listing, s", "the rest, s", "peak MB", "peak MB over those windows"]
    title = f"A cold start on links to zstd Parquet in an object store, with windows of {options.window_mib:g} MiB"
    table(title, columns, (row(setting, sources) for sources in mixtures(setting)))
