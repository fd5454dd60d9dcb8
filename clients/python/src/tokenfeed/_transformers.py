"""What transformers means by the arguments of a tokenizer's call, and the form in which it answers."""

import array
import functools
import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from tokenfeed._batches import FIELDS, CollatedBatch, TensorType, array_of, convert, rows_of
from tokenfeed._chat import Chat
from tokenfeed._choice import check_choice
from tokenfeed._inputs import Input, check_inputs
from tokenfeed._plans import Collation, Side
from tokenfeed.v1 import collation_pb2, service_pb2

# Keys that transformers offers as methods of a batch.
ORIGINS = ("word_ids", "sequence_ids")
OPTIONAL_KEYS = ("token_type_ids", "attention_mask", "special_tokens_mask", "offset_mapping", "labels", *ORIGINS)
_TYPE_CODES = {collation_pb2.DATA_TYPE_BOOL: "B", collation_pb2.DATA_TYPE_INT32: "i"}


def gather_inputs(text: Any, text_pair: Any, is_split_into_words: bool) -> tuple[list[Input], bool]:
    """The inputs, and whether they were given as a batch."""
    if is_split_into_words:
        if text_pair is not None or isinstance(text, str):
            raise ValueError("is_split_into_words takes a list of words, or a list of such lists, and no text_pair")
        batched = len(text) > 0 and not isinstance(text[0], str)
        # An empty list of words is sent as "", which gets special tokens. `[]` would be read as ids, and get none.
        return [list(words) or "" for words in (text if batched else [text])], batched
    if isinstance(text, Chat) and text_pair is None:
        return [text], False
    if isinstance(text, str):
        return [(text, text_pair) if text_pair else text], False
    check_inputs(text)
    if text_pair is None:
        return [tuple(item) if isinstance(item, list) else item for item in text], True
    if isinstance(text_pair, str) or len(text_pair) != len(text):
        raise ValueError(f"text is a batch of {len(text)}, so text_pair must be one too")
    return list(zip(text, text_pair, strict=True)), True


class Lengths(NamedTuple):
    padding: Any
    """Either "longest" or "max_length", or None."""
    truncation: Any
    """A strategy or None."""
    max_length: int | None


def plain_int(value: Any) -> int | None:
    """The number as an int. An array or a tensor cannot key a cache, as it may change in place."""
    return None if value is None else operator.index(value)


def resolve_lengths(padding: Any, truncation: Any, max_length: int | None, model_max_length: int | None) -> Lengths:
    check_choice("padding", padding, [True, False, "longest", "max_length", "do_not_pad"])
    check_choice(
        "truncation", truncation, [True, False, None, "longest_first", "only_first", "only_second", "do_not_truncate"]
    )
    if truncation is None:
        truncation = max_length is not None and padding is False
    if max_length is None:
        max_length = model_max_length
    if max_length is None:
        padding, truncation = padding != "max_length" and padding, False
    padding = {True: "longest", False: None, "do_not_pad": None}.get(padding, padding)
    truncation = {True: "longest_first", False: None, "do_not_truncate": None}.get(truncation, truncation)
    return Lengths(padding, truncation, plain_int(max_length) if truncation or padding == "max_length" else None)


class PreparedCall(NamedTuple):
    """All that a call's arguments decide, but for its inputs and chat options."""

    request: bytes
    """A serialized CollateRequest."""
    keys: tuple[str, ...]
    """The batch's key for each tensor that the request asks for."""
    padded: bool
    must_fit: bool
    """Rows are padded to a length, and are not to be truncated to it."""


@functools.lru_cache(256, typed=True)
def prepare_call(
    tokenizer: str,
    lengths: Lengths,
    wanted: tuple[object, ...],
    add_special_tokens: bool,
    split_special_tokens: bool,
    pad_to_multiple_of: int | None,
    pad_token_id: int | None,
    padding_side: Side,
    truncation_side: Side,
    return_overflowing_tokens: bool,
    stride: int,
) -> PreparedCall:
    """`wanted` has a truth value for each of OPTIONAL_KEYS. This takes longer than a short call, so it is cached."""
    must_fit = lengths.max_length is not None and not lengths.truncation
    multiple = pad_to_multiple_of if lengths.padding and pad_to_multiple_of else 1
    keys = ("input_ids", *itertools.compress(OPTIONAL_KEYS, wanted))
    plan = Collation(
        math.ceil((lengths.max_length or 0) / multiple) * multiple if must_fit else lengths.max_length,
        fields=keys,
        dtype="int32",  # With masks of one byte. Widening them here costs less than sending them wide.
        add_special_tokens=add_special_tokens,
        split_special_tokens=split_special_tokens,
        padding=lengths.padding or "longest",
        pad_to_multiple_of=multiple,
        pad_token_id=pad_token_id,
        padding_side=padding_side,
        truncation=lengths.truncation or "longest_first",
        truncation_side=truncation_side,
        return_overflowing_tokens=return_overflowing_tokens and not must_fit,
        stride=stride,
    )._message(tokenizer)
    if not lengths.padding:
        plan.collation.unpadded.max_length = lengths.max_length or 0
    request = service_pb2.CollateRequest(
        tokenizer=tokenizer, options=plan.options, collation=plan.collation, tensors=plan.tensors
    )
    return PreparedCall(request.SerializeToString(), keys, bool(lengths.padding), must_fit)


def shape_reply(
    message: collation_pb2.EncodedBatch,
    call: PreparedCall,
    *,
    batched: bool,
    return_tensors: TensorType | None,
    return_length: bool,
    return_overflowing_tokens: bool,
) -> CollatedBatch:
    batch = rows_of(message)
    count = len(batch.input_indices)
    if call.must_fit and (longest := max(batch.original_lengths, default=0)) > message.seq_len:
        raise ValueError(f"an input has {longest} tokens, and max_length is {message.seq_len}: pass truncation=True")
    is_one_list = not (batched or return_overflowing_tokens)
    bounds = [message.seq_len * row for row in range(count + 1)] if call.padded else message.row_offsets

    for key in call.keys:
        tensor = getattr(message, FIELDS[key][1])
        if key in ORIGINS:
            batch._origins[key] = _arrays(tensor, call.padded, bounds)
        elif return_tensors is not None:
            batch[key] = convert(_arrays(tensor, call.padded, bounds), return_tensors)
        else:
            # Without NumPy, whose calls cost more than a short text's list.
            flat: list[Any] = array.array(_TYPE_CODES[tensor.dtype], tensor.data).tolist()
            if key == "offset_mapping":
                flat = list(zip(flat[::2], flat[1::2], strict=True))
            batch[key] = flat if is_one_list else [flat[start:end] for start, end in itertools.pairwise(bounds)]

    if return_length:
        batch["length"] = _column([end - start for start, end in itertools.pairwise(bounds)], return_tensors)
    if return_overflowing_tokens:
        batch["overflow_to_sample_mapping"] = _column(list(batch.input_indices), return_tensors)
    return batch


def _arrays(tensor: collation_pb2.Tensor, padded: bool, bounds: Sequence[int]) -> npt.NDArray[Any]:
    """The tensor as int64: a matrix if its rows are of one length, or else an array of arrays."""
    flat = array_of(tensor).astype(np.int64)
    if padded:
        return flat
    rows = [flat[start:end] for start, end in itertools.pairwise(bounds)]
    if len({len(row) for row in rows}) <= 1:
        return flat.reshape(len(rows), len(flat) // max(len(rows), 1), *flat.shape[1:])
    return np.fromiter(rows, object, len(rows))


def _column(values: list[int], return_tensors: TensorType | None) -> Any:
    return values if return_tensors is None else convert(np.array(values, np.int64), return_tensors)
