"""How inputs become batches. The comments in proto/ specify each option."""

import abc
import copy
import dataclasses
from collections.abc import Sequence
from typing import Any, Generic, Literal, TypeAlias, cast

from tokenfeed._batches import FIELDS, B, CollatedBatch, PackedBatch
from tokenfeed._chat import ChatOptions, options_message
from tokenfeed._choice import check_choice, enum_value
from tokenfeed._defaults import DefaultFields, DefaultInt, DefaultStr
from tokenfeed.v1 import collation_pb2, encoding_pb2, packing_pb2, service_pb2

Side: TypeAlias = Literal["right", "left"]
Truncation: TypeAlias = Literal["longest_first", "only_first", "only_second"]

_RIGHT = cast(Side, DefaultStr("right"))
_BATCH_SIZE = DefaultInt(32)
_COLLATED = DefaultFields(["input_ids", "attention_mask"])
_PACKED = DefaultFields(["input_ids", "position_ids", "labels"])


@dataclasses.dataclass(frozen=True, kw_only=True)
class Plan(abc.ABC, Generic[B]):
    """What `Collation` and `Packing` have in common."""

    fields: Sequence[str] = ()
    """The keys of each batch."""
    dtype: Literal["int64", "int32", "uint16"] = "int64"
    batch_size: int = _BATCH_SIZE
    max_batch_tokens: int = 0
    pad_token_id: int | None = None
    add_special_tokens: bool = True
    split_special_tokens: bool = False
    append_eos: bool = False
    first_position: int = 0
    skip_bad_inputs: bool = False
    skip_unlabelled: bool = False
    """Skips and reports an input that has no label left after truncation."""
    chat: ChatOptions | None = None

    def __post_init__(self) -> None:
        for option, value in vars(self).items():
            if isinstance(value, int) and value < 0:
                raise ValueError(f"{option} is {value}, but must not be negative")
        self._message("")  # So that a bad option is reported where it was written.

    def __deepcopy__(self, memo: object) -> "Plan[B]":
        return copy.copy(self)  # It is frozen, and its defaults must stay defaults.

    @abc.abstractmethod
    def _message(self, tokenizer: str) -> service_pb2.BatchPlan: ...

    def _batch_plan(self, tokenizer: str, **layout: Any) -> service_pb2.BatchPlan:
        if isinstance(self.fields, str) or "input_ids" not in self.fields:
            raise ValueError(f"fields is {self.fields!r}, but must be a list that has 'input_ids'")
        for key in self.fields:
            check_choice("a field", key, list(FIELDS))
        check_choice("dtype", self.dtype, ["int64", "int32", "uint16"])
        if self.batch_size < 1:
            raise ValueError(f"batch_size is {self.batch_size}, but must be positive")
        return service_pb2.BatchPlan(
            tokenizer=tokenizer,
            options=encoding_pb2.EncodeOptions(
                add_special_tokens=self.add_special_tokens,
                split_special_tokens=self.split_special_tokens,
                fields=[FIELDS[key][0] for key in self.fields],
                chat=options_message(self.chat),
            ),
            tensors={"id_dtype": enum_value(collation_pb2.DataType, "dtype", self.dtype)},
            batch_size=self.batch_size,
            max_batch_tokens=self.max_batch_tokens,
            skip_bad_inputs=self.skip_bad_inputs,
            skip_unlabelled=self.skip_unlabelled,
            **layout,
        )


@dataclasses.dataclass(frozen=True)
class Collation(Plan[CollatedBatch]):
    """One window to a row, padded. Inputs are truncated to `max_length`, if that is given."""

    max_length: int | None = None
    _: dataclasses.KW_ONLY
    fields: Sequence[str] = _COLLATED
    padding: Literal["longest", "max_length"] = "longest"
    pad_to_multiple_of: int | None = None
    padding_side: Side = _RIGHT
    truncation: Truncation = "longest_first"
    truncation_side: Side = _RIGHT
    return_overflowing_tokens: bool = False
    stride: int = 0
    group_by_length: bool = False

    def _message(self, tokenizer: str) -> service_pb2.BatchPlan:
        check_choice("padding", self.padding, ["longest", "max_length"])
        if self.max_length is not None and self.max_length < 1:
            raise ValueError(f"max_length is {self.max_length}, but must be positive")
        options = collation_pb2.CollationOptions(
            batch_max={"max_length": self.max_length or 0},
            pad_token_id=self.pad_token_id,
            padding_side=enum_value(collation_pb2.Side, "padding_side", self.padding_side),
            truncation_side=enum_value(collation_pb2.Side, "truncation_side", self.truncation_side),
            truncation_strategy=enum_value(collation_pb2.TruncationStrategy, "truncation", self.truncation),
            return_overflowing=self.return_overflowing_tokens,
            stride=self.stride,
            pad_to_multiple_of=self.pad_to_multiple_of,
            append_eos=self.append_eos,
            first_position=self.first_position,
        )
        if self.padding == "max_length":
            if self.max_length is None:
                raise ValueError("padding='max_length' needs a max_length")
            if self.max_length % (self.pad_to_multiple_of or 1):
                raise ValueError(f"max_length is {self.max_length}, but must be a multiple of pad_to_multiple_of")
            options.fixed = self.max_length
        return self._batch_plan(tokenizer, collation=options, group_by_length=self.group_by_length)


@dataclasses.dataclass(frozen=True)
class Packing(Plan[PackedBatch]):
    """Several sequences to each row of `max_length` positions."""

    max_length: int
    _: dataclasses.KW_ONLY
    fields: Sequence[str] = _PACKED
    strategy: Literal["densest", "best_fit", "first_fit", "similar_length", "random", "sequential", "concatenate"] = (
        "densest"
    )
    overlong: Literal["split", "truncate", "skip", "reject"] | None = None
    """Default: a plain text is split; a pair, a chat, or an input with a part excluded from loss, is skipped."""
    separator_token_id: int | None = None
    max_sequences_per_pack: int = 0
    min_sequence_length: int = 0
    seed: int = 0
    """For the strategy "random"."""

    def _message(self, tokenizer: str) -> service_pb2.BatchPlan:
        options = packing_pb2.PackingOptions(
            max_length=self.max_length,
            strategy=enum_value(packing_pb2.PackingStrategy, "strategy", self.strategy),
            overlong=enum_value(packing_pb2.OverlongPolicy, "overlong", self.overlong),
            pad_token_id=self.pad_token_id,
            separator_token_id=self.separator_token_id,
            append_eos=self.append_eos,
            max_sequences_per_pack=self.max_sequences_per_pack,
            min_sequence_length=self.min_sequence_length,
            seed=self.seed,
            first_position=self.first_position,
        )
        return self._batch_plan(tokenizer, packing=options)


def check_packing(plan: object) -> None:
    if not isinstance(plan, Packing):
        raise TypeError(f"plan is {plan!r}, but must be a Packing")
