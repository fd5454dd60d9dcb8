"""A Ray Data stage that tokenizes and packs."""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import ray.data

from tokenfeed._batches import PackedBatch
from tokenfeed._inputs import Columns, column_names, columns_to_read
from tokenfeed._plans import Packing, check_packing
from tokenfeed._tables import table_records
from tokenfeed._tokenizer import Tokenizer

__all__ = ["pack"]


def pack(
    dataset: ray.data.Dataset,
    tokenizer: Tokenizer,
    plan: Packing,
    *,
    columns: Columns = "text",
    lookahead: int = 8192,
    **map_options: Any,
) -> ray.data.Dataset:
    """The records as packed rows, ready for `write_parquet`.

    A row has each of the plan's fields as a list, and its `sequence_starts` and `sequence_lengths`. Each of Ray's
    blocks is packed by itself, through the server that the tokenizer's address means on the node that has the block.
    Skipped records are logged.

    Args:
        columns: Where a record has its input: a key, a tuple of two for a pair, a `PromptCompletion` or a `Chat`.
        lookahead: How many records are packed together.
        map_options: Go to `Dataset.map_batches`.
    """
    check_packing(plan)
    names = column_names(columns)
    names += [name for name in columns_to_read(columns, dataset.columns() or []) if name not in names]

    def pack_block(block: pa.Table) -> Iterator[pa.Table]:
        records = table_records(block)  # A list, so that the stream can always resume.
        for batch in tokenizer.stream(records, plan, columns=columns, lookahead=lookahead, on_skip=_log_skip):
            yield _table(batch)

    options = {"batch_size": None, **map_options}
    return dataset.select_columns(names).map_batches(pack_block, batch_format="pyarrow", **options)


def _log_skip(index: int, reason: str) -> None:
    logging.getLogger("tokenfeed").warning("skipped record %d of a block: %s", index, reason)


def _table(batch: PackedBatch) -> pa.Table:
    rows, length = batch["input_ids"].shape
    offsets = np.arange(rows + 1, dtype=np.int32) * length
    table = {key: pa.ListArray.from_arrays(offsets, tensor.ravel()) for key, tensor in batch.items()}
    spans = [info.sequence_boundaries for info in batch._rows]
    table["sequence_starts"] = pa.array([[span.start for span in row] for row in spans], pa.list_(pa.int32()))
    table["sequence_lengths"] = pa.array(
        [[span.end - span.start for span in row] for row in spans], pa.list_(pa.int32())
    )
    return pa.table(table)
