"""What transformers means by the arguments of a tokenizer's call, and the form in which it answers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tokenfeed._batches import CollatedBatch, TensorType, collated_batch, convert, split_rows
from tokenfeed._chat import Chat
from tokenfeed._choice import check_choice
from tokenfeed._inputs import Input, check_inputs
from tokenfeed.v1 import collation_pb2

# Keys that transformers offers as methods of a batch.
ORIGINS = ("word_ids", "sequence_ids")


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
    return Lengths(padding, truncation, max_length if truncation or padding == "max_length" else None)


def shape_reply(
    message: collation_pb2.EncodedBatch,
    *,
    padded: bool,
    batched: bool,
    return_tensors: TensorType | None,
    return_length: bool,
    return_overflowing_tokens: bool,
) -> CollatedBatch:
    batch = collated_batch(message, "np")
    if not padded:
        batch.update({key: split_rows(flat, message.row_offsets) for key, flat in batch.items()})
    batch._origins = {key: batch.pop(key) for key in ORIGINS if key in batch}
    if return_length:
        batch["length"] = np.array([len(row) for row in batch["input_ids"]], np.int64)
    if return_overflowing_tokens:
        batch["overflow_to_sample_mapping"] = np.array(batch.input_indices, np.int64)

    for key, rows in batch.items():
        if return_tensors is not None:
            batch[key] = convert(rows, return_tensors)
        elif key == "length" or batched or return_overflowing_tokens:
            batch[key] = _lists(key, rows)
        else:
            batch[key] = _lists(key, rows)[0]
    return batch


def _lists(key: str, rows: Sequence[Any]) -> list[Any]:
    if key == "offset_mapping":
        return [list(map(tuple, row.tolist())) for row in rows]
    return [row.tolist() for row in rows]
