"""Python values, records and Parquet files as the API's inputs."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from tokenfeed.v1 import encoding_pb2


class PromptCompletion(NamedTuple):
    """One text, of which only the completion gets labels. As `columns`, the names of the two parts."""

    prompt: str
    completion: str


class Segment(NamedTuple):
    """A part of a text, such as a turn of a chat. A list of them is one input."""

    text: str
    exclude_from_loss: bool = False
    untrusted: bool = False
    """Special tokens in this part are spelt out rather than matched."""


# A text, a pair, a prompt and its completion, segments, words, final ids, or a record that has them in `columns`.
Input: TypeAlias = str | tuple[str, str] | Sequence[Segment] | Sequence[str] | Sequence[int] | Mapping[str, Any]
Columns: TypeAlias = str | tuple[str, str]
OnSkip: TypeAlias = Callable[[int, str], object]


def log_skip(index: int, reason: str) -> None:
    logging.getLogger("tokenfeed").warning("skipped input %d: %s", index, reason)


def column_names(columns: Columns) -> list[str]:
    if isinstance(columns, str):
        return [columns]
    if not isinstance(columns, tuple) or len(columns) != 2:
        raise TypeError(f"columns is {columns!r}, but must be a name, a tuple of two, or a PromptCompletion of two")
    return list(columns)


def check_inputs(inputs: object) -> None:
    """Refuses what would iterate as something other than its inputs: as characters, keys or columns."""
    if isinstance(inputs, str | bytes):
        raise TypeError("inputs is one string: put a text in a list, or name a Parquet file by a pathlib.Path")
    if isinstance(inputs, Mapping | PromptCompletion) or hasattr(inputs, "columns"):
        raise TypeError(f"inputs is a {type(inputs).__name__}, but must give one input or record at a time")


def read_parquet(path: os.PathLike[str], columns: Columns) -> Iterator[Mapping[str, Any]]:
    import pyarrow.parquet

    names = column_names(columns)
    with pyarrow.parquet.ParquetFile(path) as file:
        present = file.schema_arrow.names
        if missing := [name for name in names if name not in present]:
            raise ValueError(f"{os.fspath(path)} has no column {missing[0]!r}; it has {present}")
        for records in file.iter_batches(1024, columns=names):
            yield from records.to_pylist()


def to_messages(inputs: Iterable[Input], columns: Columns = "text") -> list[encoding_pb2.Input]:
    check_inputs(inputs)
    messages = []
    for index, value in enumerate(inputs):
        try:
            messages.append(to_message(value, columns))
        except (TypeError, ValueError) as error:
            raise ValueError(f"input {index}: {error}") from None
    return messages


def to_message(value: Any, columns: Columns) -> encoding_pb2.Input:
    """Raises TypeError or ValueError for a value that is no input."""
    if isinstance(value, str):
        return encoding_pb2.Input(text=value)
    if isinstance(value, Mapping):
        value = _select(value, columns)
    if hasattr(value, "tolist"):
        value = value.tolist()
    match value:
        case str():
            return encoding_pb2.Input(text=value)
        case PromptCompletion(str(prompt), str(completion)):
            parts = [Segment(prompt, exclude_from_loss=True), Segment(completion)]
            return encoding_pb2.Input(segments={"parts": [part._asdict() for part in parts]})
        case tuple([str(first), str(second)]):
            return encoding_pb2.Input(pair={"first": first, "second": second})
        case list([Segment(), *_]) if all(isinstance(part, Segment) and isinstance(part.text, str) for part in value):
            return encoding_pb2.Input(segments={"parts": [part._asdict() for part in value]})
        case list([str(), *_]):
            return encoding_pb2.Input(words=encoding_pb2.Words(items=value))
        case list([] | [int(), *_]):
            return encoding_pb2.Input(token_ids=encoding_pb2.TokenIds(ids=value))
    kind = type(value).__name__
    if isinstance(value, tuple | list):
        kind += " of " + ", ".join(type(item).__name__ for item in value[:3])
    raise TypeError(f"expected a text, a pair of texts, or a list of words, ids or Segments, not {kind}")


def _select(record: Mapping[str, Any], columns: Columns) -> Any:
    try:
        values = [record[name] for name in column_names(columns)]
    except KeyError as error:
        raise ValueError(f"the record has no key {error}; it has {list(record)}") from None
    if isinstance(columns, str):
        return values[0]
    return PromptCompletion(*values) if isinstance(columns, PromptCompletion) else tuple(values)
