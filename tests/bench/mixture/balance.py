"""How evenly a step's attention cost, the sum of squared sequence lengths, falls on the ranks."""

import contextlib
import itertools
import sys

import numpy as np

from bench.mixture.setting import LENGTH, ROWS, Source, steps, write_parquet
from bench.report import table

RANKS = 8
STEPS = 200


def upload(setting, corpus):
    """The corpus's own documents, as their lengths are what matters here."""
    path = setting.folder / f"{corpus.name}.parquet"
    write_parquet(path, itertools.chain.from_iterable(corpus.requests()))
    setting.store.put(f"{corpus.name}/0.parquet", path.read_bytes())
    return Source(corpus.name, 1, path.stat().st_size, setting.window)


def row_costs(server, sources, balance):
    """An array by step, rank and row."""

    def costs(batch):
        rows = batch.batch.packed.packing_info
        return [sum((span.end - span.start) ** 2 for span in row.sequence_boundaries) for row in rows]

    with contextlib.closing(steps(server, sources, RANKS, RANKS, balance=balance)) as run:
        return np.array([list(map(costs, step)) for step in itertools.islice(run, STEPS)])


def measure(setting):
    sources = [upload(setting, corpus) for corpus in setting.corpora]
    with setting.serve() as server:
        plain, even = (row_costs(server, sources, balance) for balance in (False, True))
    if not np.array_equal(np.sort(plain.reshape(STEPS, -1)), np.sort(even.reshape(STEPS, -1))):
        sys.exit("balance changed the rows of a step")

    def row(name, costs):
        ranks = costs.sum(axis=2)
        ratios = ranks.max(axis=1) / ranks.mean(axis=1)
        return name, f"{ratios.mean():.3f}", f"{ratios.max():.3f}"

    rows = [row("without `balance`", plain), row("with `balance`", even)]
    names = ", ".join(source.name for source in sources)
    title = f"The slowest of {RANKS} ranks ÷ their mean, with {ROWS} rows of {LENGTH:,} from {names}"
    table(title, ["dealing", f"mean of {STEPS} steps", "worst step"], rows)
