"""Python values and records as the API's inputs."""

import dataclasses
import logging
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from tokenfeed._chat import Chat, chat_message, is_message
from tokenfeed.v1 import encoding_pb2


class PromptCompletion(NamedTuple):
    """One text, of which only the completion gets labels. As `columns`, the names of the two parts.

    Both may be lists of messages instead, which are then one chat.
    """

    prompt: Any
    completion: Any


class Segment(NamedTuple):
    """A part of a text. A list of them is one input."""

    text: str
    exclude_from_loss: bool = False
    untrusted: bool = False
    """Special tokens in this part are spelt out rather than matched."""


# A text, a pair, a prompt and its completion, segments, words, final ids, messages, a chat, or a record that has
# them in `columns`.
Input: TypeAlias = (
    str
    | tuple[str, str]
    | Sequence[Segment]
    | Sequence[str]
    | Sequence[int]
    | Sequence[Mapping[str, Any]]
    | Chat
    | Mapping[str, Any]
)
Columns: TypeAlias = str | tuple[str, str] | Chat
OnSkip: TypeAlias = Callable[[int, str], object]

# Where TRL's and OpenAI's records have the other parts of a chat.
_CUSTOMARY_KEYS = {"tools": "tools", "variables": "chat_template_kwargs"}
_JSON_MESSAGES = re.compile(r'\s*\[\s*\{\s*"(role|content|from)"\s*:')


def log_skip(index: int, reason: str) -> None:
    logging.getLogger("tokenfeed").warning("skipped input %d: %s", index, reason)


def column_names(columns: Columns) -> list[str]:
    if isinstance(columns, str):
        return [columns]
    if isinstance(columns, Chat):
        return column_names(columns.messages) + [
            name for name in (columns.tools, columns.variables) if isinstance(name, str)
        ]
    if not isinstance(columns, tuple) or len(columns) != 2:
        raise TypeError(f"columns is {columns!r}, but must be a name, a tuple or PromptCompletion of two, or a Chat")
    return list(columns)


def columns_to_read(columns: Columns, present: Sequence[str]) -> list[str]:
    """Those of a table's columns that are named, and those that a chat must not lose unnoticed."""
    wanted = {*column_names(columns), *_CUSTOMARY_KEYS.values()}
    return [name for name in present if name in wanted]


def check_inputs(inputs: object) -> None:
    """Refuses what would iterate as something other than its inputs: as characters, keys or columns."""
    if isinstance(inputs, str | bytes):
        raise TypeError("inputs is one string: put a text in a list, or name a Parquet file by a pathlib.Path")
    if isinstance(inputs, Mapping | PromptCompletion | Chat) or hasattr(inputs, "columns"):
        advice = ': pass its to_dict("records")' if hasattr(inputs, "iloc") else ""
        raise TypeError(f"inputs is a {type(inputs).__name__}, but must give one input or record at a time{advice}")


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
        case Chat():
            messages = _as_messages(value.messages)
            return encoding_pb2.Input(chat=chat_message(dataclasses.replace(value, messages=messages)))
        case PromptCompletion():
            return encoding_pb2.Input(chat=chat_message(Chat(_as_messages(value))))
        case list([first, *_]) if is_message(first):
            return encoding_pb2.Input(chat=chat_message(Chat(value)))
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
    raise TypeError(f"expected a text, a pair of texts, or a list of words, ids, messages or Segments, not {kind}")


def _as_messages(value: Any) -> Any:
    """A prompt and a completion as one list, in which only the completion is trained."""
    if not isinstance(value, PromptCompletion):
        return value
    if not all(map(_is_messages, value)):
        raise TypeError("a prompt and its completion must both be texts, or both lists of messages")
    return [*({**message, "weight": 0} for message in value.prompt), *value.completion]


def _is_messages(value: Any) -> bool:
    return not isinstance(value, str) and hasattr(value, "__len__") and any(map(is_message, islice(value, 1)))


def _optional(record: Mapping[str, Any], key: Any) -> Any:
    value = record.get(key)
    # pandas has NaN for a value that a record lacks.
    return None if isinstance(value, float) else value


def _select(record: Mapping[str, Any], columns: Columns) -> Any:
    if not isinstance(columns, Chat):
        values = _values_of(record, columns)
        if _is_messages(values[0]):
            _check_nothing_is_lost(record, Chat(columns))
        elif columns != "text" and isinstance(values[0], str) and _JSON_MESSAGES.match(values[0]):
            raise ValueError(f"{column_names(columns)[0]!r} holds messages as JSON: give columns=Chat({columns!r})")
        return _shaped(values, columns)
    _check_nothing_is_lost(record, columns)
    messages = _shaped(_values_of(record, columns.messages), columns.messages)
    return Chat(messages, _optional(record, columns.tools), _optional(record, columns.variables))


def _shaped(values: list[Any], columns: Columns) -> Any:
    if isinstance(columns, str):
        return values[0]
    return PromptCompletion(*values) if isinstance(columns, PromptCompletion) else tuple(values)


def _check_nothing_is_lost(record: Mapping[str, Any], columns: Chat) -> None:
    for part, key in _CUSTOMARY_KEYS.items():
        value = _optional(record, key)
        if value is not None and len(value) > 0 and getattr(columns, part) not in record:
            raise ValueError(
                f"the record has {key}, which would be lost: give columns=Chat({columns.messages!r}, {part}={key!r})"
            )


def _values_of(record: Mapping[str, Any], columns: Columns) -> list[Any]:
    try:
        return [record[name] for name in column_names(columns)]
    except KeyError as error:
        raise ValueError(f"the record has no key {error}; it has {list(record)}") from None
