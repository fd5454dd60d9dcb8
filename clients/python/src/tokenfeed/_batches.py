"""Batches: dictionaries of arrays or tensors, with what is known of their rows."""

import json
import sys
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np
import numpy.typing as npt

from tokenfeed._choice import check_choice
from tokenfeed._reporting import warn
from tokenfeed.v1 import collation_pb2, encoding_pb2, packing_pb2, service_pb2

TensorType: TypeAlias = Literal["np", "pt"]
# A tensor is a copy of the reply in any case, so a reply for int64 tensors may be narrower, and widened in the copy.
Conversion: TypeAlias = TensorType | Literal["widened"]
B = TypeVar("B", bound="Batch")

# A batch's keys, which are transformers', with the field that asks for each and the tensor that holds it.
FIELDS = {
    "input_ids": (encoding_pb2.FIELD_IDS, "input_ids"),
    "token_type_ids": (encoding_pb2.FIELD_TYPE_IDS, "token_type_ids"),
    "attention_mask": (encoding_pb2.FIELD_ATTENTION_MASK, "attention_mask"),
    "special_tokens_mask": (encoding_pb2.FIELD_SPECIAL_TOKENS_MASK, "special_tokens_mask"),
    "offset_mapping": (encoding_pb2.FIELD_OFFSETS, "offsets"),
    "word_ids": (encoding_pb2.FIELD_WORD_IDS, "word_ids"),
    "sequence_ids": (encoding_pb2.FIELD_SEQUENCE_IDS, "sequence_ids"),
    "position_ids": (encoding_pb2.FIELD_POSITION_IDS, "position_ids"),
    "labels": (encoding_pb2.FIELD_LABELS, "labels"),
    "segment_ids": (encoding_pb2.FIELD_SEGMENT_IDS, "segment_ids"),
}
_DTYPES = {
    collation_pb2.DATA_TYPE_BOOL: "?",
    collation_pb2.DATA_TYPE_UINT16: "<u2",
    collation_pb2.DATA_TYPE_INT32: "<i4",
    collation_pb2.DATA_TYPE_INT64: "<i8",
}
_RAGGED = "rows of different lengths make no tensor: pass padding=True"


class Origin(NamedTuple):
    """Where a mixture found a record."""

    source: str
    file: str
    """Relative to the server's --data-root."""
    position: int
    """In a file of lines, the record's first byte once unpacked. In any other file, its number."""
    pass_index: int


class SourceProgress(NamedTuple):
    """How far a mixture has read one source, over all ranks."""

    rows: int
    passes: float
    """The passes done, and about how much of the next."""


class Batch(dict[str, Any]):
    """Tensors by name, each also an attribute. A NumPy array may be a read-only view of the reply."""

    index: int = 0
    """The batch's position in its stream or epoch, or its step in a mixture."""
    filler: bool = False
    """Only keeps this rank in step at the end: it holds no data, and its loss must get no weight."""
    label_counts: list[int]
    """With the field "labels": for each row, or each sequence if packed, how many of its labels are not -100."""
    extras: list[dict[str, Any]]
    """With `extra_keys`: for each row, or each sequence if packed, its record's values. A filler has one `{}`."""
    origins: list[Origin]
    """From a mixture: the batch's input indices point into this list. A filler has none."""
    progress: dict[str, SourceProgress]
    """From a mixture: how far each source has been read after this step, by name."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"the batch has no {name!r}; it has {list(self)}") from None

    def __setattr__(self, name: str, value: Any) -> None:
        # An attribute would hide the tensor from `batch.labels`, but not from `**batch`.
        if name in self or name in FIELDS:
            self[name] = value
        else:
            super().__setattr__(name, value)

    def to(self: B, device: Any, *, non_blocking: bool = False) -> B:
        """Makes every value a PyTorch tensor on `device`. As in transformers, it changes this batch and returns it."""
        self.update({key: _as_tensor(value).to(device, non_blocking=non_blocking) for key, value in self.items()})
        return self


class CollatedBatch(Batch):
    """One window to a row.

    The batch of a group holds no tensors itself, but a batch for each part, by name. Their rows are the same records.
    """

    input_indices: list[int]
    """For each row, its input's position in the call, stream or data set."""
    window_indices: list[int]
    """For each row, 0 for an input's main window, then 1, 2, ... for its overflow."""
    original_lengths: list[int]
    """For each row, its input's token count before truncation."""
    _origins: dict[str, Any]

    def word_ids(self, batch_index: int = 0) -> list[int | None]:
        """For each token of a row, the word that it came from."""
        return self._origin("word_ids", batch_index)

    def sequence_ids(self, batch_index: int = 0) -> list[int | None]:
        """For each token of a row, 0 or 1 for the text of a pair that it came from."""
        return self._origin("sequence_ids", batch_index)

    def _origin(self, key: str, row: int) -> list[int | None]:
        if (rows := self.get(key, self._origins.get(key))) is None:
            raise ValueError(
                f"{key} were not computed: pass return_offsets_mapping=True, or list them in a plan's fields"
            )
        return [None if value < 0 else value for value in rows[row].tolist()]


class PackedSequence(NamedTuple):
    """An input, or a piece of one, as it lies in a packed batch."""

    input_index: int
    """Its input's position in the call, stream or data set."""
    offset: int
    """How many of its input's tokens come before it."""
    row: int
    span: slice
    """`logits[row, span]` are its logits."""
    tensors: dict[str, Any]
    """Views of its part of each tensor."""


class PackedBatch(Batch):
    """Several sequences to a row. Give a model `**batch.model_inputs(model)`, which keeps them apart, not `**batch`."""

    efficiency: float
    """The share of the positions that is not padding."""
    _rows: Sequence[packing_pb2.PackingInfo]
    _cu_seqlens: list[int]

    def unpack(self) -> list[PackedSequence]:
        """The sequences, row by row."""
        sequences = []
        for row, info in enumerate([] if self.filler else self._rows):
            for index, offset, at in zip(
                info.original_indices, info.source_offsets, info.sequence_boundaries, strict=True
            ):
                span = slice(at.start, at.end)
                tensors = {key: value[row, span] for key, value in self.items()}
                sequences.append(PackedSequence(index, offset, row, span, tensors))
        return sequences

    def model_inputs(self, attention: Any = "causal") -> dict[str, Any]:
        """The keyword arguments with which a transformers model attends only within each sequence.

        Pass the model itself. The first time, `tokenfeed.torch.check_separation` finds what it needs, or raises. The
        tensors are then on its device.

        A name in its place is checked against no model: "causal" is for a decoder with SDPA or eager attention, "flash"
        for FlashAttention, and "bidirectional" for an encoder such as BERT with SDPA or eager attention.
        """
        if "position_ids" not in self:
            raise ValueError("model_inputs() needs 'position_ids' among the plan's fields")
        # Never the padding mask: given one, transformers stops looking for sequences in the positions.
        inputs = {key: self[key] for key in ("input_ids", "position_ids", "token_type_ids", "labels") if key in self}
        if callable(attention):
            from tokenfeed._separation import inputs_for

            return inputs_for(attention, {key: _as_tensor(value) for key, value in inputs.items()}, self._cu_seqlens)
        check_choice("attention", attention, ["causal", "flash", "bidirectional"])
        if "transformers" in sys.modules:
            warn(
                "without the model, model_inputs() cannot tell whether it keeps packed sequences apart, and many "
                "do not: call model_inputs(model)"
            )
        lengths = np.diff(self._cu_seqlens)
        block = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths).reshape(tuple(self["input_ids"].shape))
        if attention == "bidirectional":
            inputs.pop("labels", None)  # They are a causal model's.
            together = block[:, None, :, None] == block[:, None, None, :]
            mask = np.where(together, np.float32(0), np.finfo(np.float32).min)
            return {**inputs, "attention_mask": self._beside_ids(mask)}
        if attention == "flash":
            inputs = {key: value.reshape(1, -1) for key, value in inputs.items()}
            inputs["cu_seq_lens_q"] = inputs["cu_seq_lens_k"] = self._beside_ids(np.array(self._cu_seqlens, np.int32))
            inputs["max_length_q"] = inputs["max_length_k"] = int(lengths.max(initial=0))
            inputs["seq_idx"] = self._beside_ids(block.reshape(1, -1))
        return {**inputs, "use_cache": False}

    def _beside_ids(self, array: npt.NDArray[Any]) -> Any:
        ids = self["input_ids"]
        return array if isinstance(ids, np.ndarray) else convert(array, "pt").to(ids.device)


def check_tensor_type(return_tensors: object) -> None:
    check_choice("return_tensors", return_tensors, ["np", "pt"])


def narrow(plan: service_pb2.BatchPlan, return_tensors: TensorType) -> Conversion:
    """Has the plan ask for the narrowest reply that gives the same batches, and returns how to convert that."""
    if return_tensors == "np" or plan.tensors.id_dtype != collation_pb2.DATA_TYPE_INT64:
        return return_tensors
    plan.tensors.id_dtype = collation_pb2.DATA_TYPE_INT32
    return "widened"


def convert(array: npt.NDArray[Any], return_tensors: Conversion) -> Any:
    if return_tensors == "np":
        return array
    if array.dtype == object:
        raise ValueError(_RAGGED)
    import torch

    if return_tensors == "widened":
        return torch.from_numpy(array.astype(np.int64))
    # PyTorch has no read-only tensors, so it cannot share the reply's bytes.
    return torch.from_numpy(array if array.flags.writeable else array.copy())


def _as_tensor(value: Any) -> Any:
    if hasattr(value, "to"):
        return value
    if isinstance(value, list) and len({len(row) for row in value if isinstance(row, list)}) > 1:
        raise ValueError(_RAGGED)
    return convert(np.asarray(value), "pt")


def array_of(tensor: collation_pb2.Tensor) -> npt.NDArray[Any]:
    return np.frombuffer(tensor.data, _DTYPES[tensor.dtype]).reshape(tuple(tensor.shape))


def _tensors(message: Any, return_tensors: Conversion) -> dict[str, Any]:
    present = {field.name: value for field, value in message.ListFields()}
    return {
        key: convert(array_of(tensor), return_tensors)
        for key, (_, name) in FIELDS.items()
        if (tensor := present.get(name)) is not None
    }


def rows_of(message: collation_pb2.EncodedBatch) -> CollatedBatch:
    """A batch with all that the message tells of its rows, and no tensors yet."""
    batch = CollatedBatch()
    # Slicing gives a list, several times as fast as iterating; and Batch.__setattr__ is slow.
    vars(batch).update(
        input_indices=message.input_indices[:],
        window_indices=message.window_indices[:],
        original_lengths=message.lengths[:],
        _origins={},
    )
    if message.label_counts:
        batch.label_counts = list(message.label_counts)
    return batch


def collated_batch(message: collation_pb2.EncodedBatch, return_tensors: Conversion) -> CollatedBatch:
    batch = rows_of(message)
    batch.update(_tensors(message, return_tensors))
    return batch


def packed_batch(message: packing_pb2.PackedBatch, return_tensors: Conversion) -> PackedBatch:
    batch = PackedBatch(_tensors(message, return_tensors))
    # A copy, as a part of the message would keep all of it in memory.
    batch._rows = list(packing_pb2.PackedBatch(packing_info=message.packing_info).packing_info)
    batch._cu_seqlens = list(message.cu_seqlens)
    if label_counts := [count for info in batch._rows for count in info.label_counts]:
        batch.label_counts = label_counts
    batch.efficiency = sum(info.packed_length for info in batch._rows) / max(len(batch._rows) * message.seq_len, 1)
    return batch


def _grouped_batch(message: service_pb2.Batch, return_tensors: Conversion, names: Sequence[str]) -> CollatedBatch:
    parts = [collated_batch(part, return_tensors) for part in message.group.parts]
    for part in parts:
        part.index, part.filler = message.index, message.filler
    batch = CollatedBatch(zip(names, parts, strict=True))
    batch.input_indices, batch.window_indices, batch._origins = parts[0].input_indices, parts[0].window_indices, {}
    return batch


def streamed_batch(message: service_pb2.Batch, return_tensors: Conversion, parts: Sequence[str] = ()) -> Batch:
    """`parts` are the names of a group's parts."""
    batch: Batch
    if parts:
        batch = _grouped_batch(message, return_tensors, parts)
    elif message.HasField("packed"):
        batch = packed_batch(message.packed, return_tensors)
    else:
        batch = collated_batch(message.encoded, return_tensors)
    batch.index, batch.filler = message.index, message.filler
    if message.extras_json:
        batch.extras = list(map(json.loads, message.extras_json))
    return batch
