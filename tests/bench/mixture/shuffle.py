"""How well windows shuffle a corpus that is sorted by topic, beside ReadDataset's shuffle of all of it.

This is a scale model, with short records. Its windows have 32 pieces each, as one of the default size does, and that
number is what limits the topics in a step. A topic is a stretch of neighbouring records.
"""

import itertools
import json
import sys

import numpy as np

from bench.report import table
from support.server import pb

CORPUS_BYTES = 32 << 20
FILES = 8
RECORD_CHARACTERS = 100
WINDOWS = [4, 32]  # In the corpus. At the default size, those would be 1 GiB and 8 GiB.
TOPICS = [10, 100]
STEP_RECORDS = 512
DATASET = {"files": ["sorted/*"], "extra_keys": ["id"]}
PLAN = {"collation": {"unpadded": {}}, "batch_size": STEP_RECORDS, "options": {"fields": [pb.FIELD_IDS]}}


def write_files(setting):
    """Returns the number of records. Each one's id is its position."""
    texts, ids = itertools.cycle(setting.records), itertools.count()
    (setting.folder / "sorted").mkdir()
    for i in range(FILES):
        content = bytearray()
        while len(content) < CORPUS_BYTES / FILES:
            content += json.dumps({"id": next(ids), "text": next(texts)[:RECORD_CHARACTERS]}).encode() + b"\n"
        (setting.folder / "sorted" / f"{i}.jsonl").write_bytes(content)
    return next(ids)


def mixture_batches(server, windows, **seed):
    source = {"name": "sorted", "dataset": DATASET, "passes": 1, "window_bytes": CORPUS_BYTES // windows}
    call = server.stub.ReadMixture(pb.ReadMixtureRequest(sources=[source], plan=PLAN, **seed))
    return (reply.batch.batch for reply in call if reply.HasField("batch"))


def epoch_batches(server):
    call = server.stub.ReadDataset(pb.ReadDatasetRequest(dataset=DATASET, plan=PLAN, shuffle_seed=1))
    return (reply.batch for reply in call if reply.HasField("batch"))


def row(name, batches, records):
    steps = [[json.loads(extras)["id"] for extras in batch.extras_json] for batch in batches]
    if sorted(itertools.chain(*steps)) != list(range(records)):
        sys.exit(f"{name}: the pass does not hold each record once")
    whole = np.array([step for step in steps if len(step) == STEP_RECORDS])
    figures = []
    for topics in TOPICS:
        shares = np.array([np.bincount(step * topics // records, minlength=topics) for step in whole]) / STEP_RECORDS
        # The share of a step's records that would have to change topic for it to mirror the corpus.
        misplaced = np.abs(shares - 1 / topics).sum(axis=1) / 2
        figures += [(shares > 0).sum(axis=1).mean(), 100 * misplaced.mean()]
    return name, *figures


def measure(setting):
    records = write_files(setting)
    columns = ["order"]
    for topics in TOPICS:
        columns += [f"topics in a step, of {topics}", f"% off the mix of {topics}"]
    with setting.serve(root=setting.folder) as server:

        def orders():
            yield "not shuffled", mixture_batches(server, WINDOWS[0])
            for windows in WINDOWS:
                yield f"a corpus of {windows} windows", mixture_batches(server, windows, shuffle_seed=1)
            yield "ReadDataset's global shuffle", epoch_batches(server)

        title = f"Steps of {STEP_RECORDS:,} from {records:,} records that are sorted by topic"
        table(title, columns, (row(*order, records) for order in orders()))
