"""Times another library's best fit, for packing.py: python -m bench.packing_peers PEER LENGTHS CAPACITY RUNS"""

import json
import sys
import time
from statistics import median

import numpy as np


def prepare_trl(lengths, capacity):
    """It takes nothing less than the tokens, so each is one byte. By default it would pack 1,000 at a time."""
    import datasets
    import pyarrow as pa
    from trl.data_utils import pack_dataset

    datasets.disable_progress_bars()
    ids = pa.ListArray.from_arrays(np.append(0, lengths.cumsum()), np.ones(lengths.sum(), np.int8))
    dataset = datasets.Dataset(pa.table({"input_ids": ids}), fingerprint="lengths")
    return lambda: len(pack_dataset(dataset, capacity, "bfd", {"batch_size": None}))


def prepare_seqpacker(lengths, capacity):
    """Its default algorithm, through the call that makes no Python objects."""
    import seqpacker

    packer = seqpacker.Packer(capacity=capacity, strategy="obfd")
    return lambda: len(packer.pack_flat(lengths)[1]) + 1


def main(peer, path, capacity, runs):
    prepare = {"TRL": prepare_trl, "seqpacker": prepare_seqpacker}[peer]
    pack = prepare(np.fromfile(path, np.uint32).astype(np.int64), int(capacity))
    times = []
    for _ in range(int(runs)):
        start = time.perf_counter()
        rows = pack()
        times.append(time.perf_counter() - start)
    print(json.dumps({"rows": rows, "seconds": median(times)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
