"""A Ray Data stage that tokenizes and packs."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute
import ray.data

from tokenfeed._batches import PackedBatch
from tokenfeed._files import check_extra_keys
from tokenfeed._inputs import Columns, column_names, columns_to_read, holder_of
from tokenfeed._plans import Packing, check_packing
from tokenfeed._reporting import log
from tokenfeed._tables import table_records
from tokenfeed._tokenizer import Tokenizer

__all__ = ["pack"]


def pack(
    dataset: ray.data.Dataset,
    tokenizer: Tokenizer,
    plan: Packing,
    *,
    columns: Columns = "text",
    extra_keys: Sequence[str] = (),
    lookahead: int = 8192,
    **map_options: Any,
) -> ray.data.Dataset:
    """The records as packed rows, ready for `write_parquet`.

    A row has each of the plan's fields as a list, and its `sequence_starts` and `sequence_lengths`. Each of Ray's
    blocks is packed by itself, through the server that the tokenizer's address means on the node that has the block.
    Skipped records are logged.

    Args:
        columns: Where a record has its input: a key, a tuple of two for a pair, or a `PromptCompletion`, `Chat`,
            `Words` or `TokenIds` of keys.
        extra_keys: Each becomes a further column: a list of the values that the row's sequences had in their records.
        lookahead: How many records are packed together.
        map_options: Go to `Dataset.map_batches`.
    """
    check_packing(plan)
    check_extra_keys(extra_keys)
    if taken := {*plan.fields, "sequence_starts", "sequence_lengths"}.intersection(extra_keys):
        raise ValueError(f"extra_keys has {min(taken)!r}, which is already a column of the packed rows")
    present = dataset.columns() or []
    # A name that matches no column is kept, so that Ray reports it.
    names = [holder_of(name, present) or name for name in (*column_names(columns), *extra_keys)]
    names = list(dict.fromkeys([*names, *columns_to_read(columns, present)]))

    def pack_block(block: pa.Table) -> Iterator[pa.Table]:
        # A list, so that the stream can always resume.
        records = table_records(block.select(columns_to_read(columns, block.column_names)))
        extras = {key: _column(block, key) for key in extra_keys}
        for batch in tokenizer.stream(records, plan, columns=columns, lookahead=lookahead, on_skip=_log_skip):
            yield _table(batch, extras)

    options = {"batch_size": None, **map_options}
    return dataset.select_columns(names).map_batches(pack_block, batch_format="pyarrow", **options)


def _log_skip(index: int, reason: str) -> None:
    log(f"skipped record {index} of a block: {reason}")


def _column(table: pa.Table, key: str) -> pa.ChunkedArray:
    """The values of a key that may be nested."""
    holder = holder_of(key, table.column_names) or key
    if holder == key:
        return table[key]
    return pyarrow.compute.struct_field(table[holder], key[len(holder) + 1 :].split("."))


def _table(batch: PackedBatch, extras: dict[str, pa.ChunkedArray]) -> pa.Table:
    rows, length = batch["input_ids"].shape
    offsets = np.arange(rows + 1, dtype=np.int32) * length
    table = {key: pa.ListArray.from_arrays(offsets, tensor.ravel()) for key, tensor in batch.items()}
    spans = [info.sequence_boundaries for info in batch._rows]
    table["sequence_starts"] = pa.array([[span.start for span in row] for row in spans], pa.list_(pa.int32()))
    table["sequence_lengths"] = pa.array(
        [[span.end - span.start for span in row] for row in spans], pa.list_(pa.int32())
    )
    records = [index for info in batch._rows for index in info.original_indices]
    for key, values in extras.items():
        table[key] = pa.ListArray.from_arrays(table["sequence_starts"].offsets, values.take(records).combine_chunks())
    return pa.table(table)
