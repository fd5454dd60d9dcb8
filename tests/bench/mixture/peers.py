"""Times another loader in a process of its own, for speed.py.

    python peers.py datasets|streaming TOKENIZER PARQUET FOLDER BATCH_SIZE LENGTH ROWS

It prints each stage's tokens and CPU seconds, which leave out imports and loading the tokenizer. `streaming` prepares
shards in FOLDER, and then reads ROWS rows from them, repeating rows as needed.
"""

import itertools
import json
import sys
import time

import numpy as np
import tokenizers


class Packer:
    """Joins texts end to end, each followed by one more token, and cuts them into rows."""

    def __init__(self, path, length):
        self._tokenizer = tokenizers.Tokenizer.from_file(path)
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._length = length
        self._rest = []

    def __call__(self, texts):
        encodings = self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        parts = itertools.chain.from_iterable((encoding.ids, [0]) for encoding in encodings)
        ids = np.fromiter(itertools.chain(self._rest, *parts), np.int32)
        whole = len(ids) - len(ids) % self._length
        self._rest = ids[whole:].tolist()
        return ids[:whole].reshape(-1, self._length)


def report(stage):
    start = time.process_time()
    tokens = stage()
    print(json.dumps({"tokens": tokens, "seconds": time.process_time() - start}))


def run_datasets(pack, parquet, batch_size):
    import datasets

    def stream():
        records = datasets.load_dataset("parquet", data_files=parquet, split="train", streaming=True)
        rows = records.shuffle(seed=1).map(
            lambda batch: {"input_ids": list(pack(batch["text"]))}, batched=True, remove_columns=["text"]
        )
        return sum(np.stack(batch["input_ids"]).size for batch in rows.iter(batch_size))

    report(stream)


def run_streaming(pack, parquet, batch_size, folder, rows):
    import pyarrow.parquet as pq
    import streaming

    def prepare():
        tokens = 0
        with streaming.MDSWriter(out=folder, columns={"input_ids": "ndarray:int32"}) as writer:
            for batch in pq.ParquetFile(parquet).iter_batches(1000):
                for row in pack(batch["text"].to_pylist()):
                    writer.write({"input_ids": row})
                    tokens += row.size
        return tokens

    def read():
        shards = streaming.StreamingDataset(local=folder, shuffle=True, batch_size=batch_size, epoch_size=rows)
        return sum(batch["input_ids"].numel() for batch in streaming.StreamingDataLoader(shards, batch_size=batch_size))

    report(prepare)
    report(read)


def main(peer, tokenizer, parquet, folder, batch_size, length, rows):
    pack = Packer(tokenizer, int(length))
    if peer == "datasets":
        run_datasets(pack, parquet, int(batch_size))
    else:
        run_streaming(pack, parquet, int(batch_size), f"{folder}/shards", int(rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
