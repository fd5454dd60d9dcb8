"""Reports the rows that truncation has left with nothing to learn from."""

from collections.abc import Callable

from tokenfeed._reporting import log
from tokenfeed.v1 import collation_pb2, packing_pb2, service_pb2


def report_unlabelled(
    batch: service_pb2.Batch | collation_pb2.EncodedBatch | packing_pb2.PackedBatch,
    name_of: Callable[[int], str] = "input {}".format,
) -> None:
    """Logs each input that truncation left without labels. `name_of` turns its index into its name in the message."""
    if isinstance(batch, service_pb2.Batch):
        indices = [*_packed(batch.packed), *(i for part in (batch.encoded, *batch.group.parts) for i in _cut(part))]
    else:
        indices = _packed(batch) if isinstance(batch, packing_pb2.PackedBatch) else _cut(batch)
    for index in dict.fromkeys(indices):
        log(f"{name_of(index)} has a row with no label left after truncation: raise max_length, or set skip_unlabelled")


def _cut(batch: collation_pb2.EncodedBatch) -> list[int]:
    if 0 not in batch.label_counts:
        return []
    # With overflow, the labels are in later windows.
    windowed = {index for index, window in zip(batch.input_indices, batch.window_indices, strict=True) if window}
    rows = zip(batch.input_indices, batch.label_counts, batch.lengths, strict=True)
    return [index for index, labels, length in rows if not labels and length > batch.seq_len and index not in windowed]


def _packed(batch: packing_pb2.PackedBatch) -> list[int]:
    full = (row for row in batch.packing_info if row.num_sequences == 1 and row.packed_length == batch.seq_len > 1)
    return [row.original_indices[0] for row in full if row.label_counts == [0]]
