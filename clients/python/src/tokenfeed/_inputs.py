"""Python values and records as the API's inputs."""

import dataclasses
import os
import re
import reprlib
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from itertools import islice
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias

from tokenfeed._chat import Chat, chat_message, is_message
from tokenfeed._reporting import log, printable
from tokenfeed.v1 import encoding_pb2, service_pb2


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


@dataclasses.dataclass(frozen=True)
class Words:
    """A text that is already split into a list of words. As `columns`, the name of that list."""

    words: Any


@dataclasses.dataclass(frozen=True)
class TokenIds:
    """Final ids, of which some may be excluded from loss. As `columns`, the names of the ids and of the labels."""

    ids: Any
    labels: Any = None
    """For each id, that id, or -100 to exclude it from loss. Labels are not shifted."""
    _: dataclasses.KW_ONLY
    exclude_from_loss: Any = None
    """Instead of labels: for each id, whether it is excluded. It cannot name a column."""


# A text, a pair, a prompt and its completion, segments, words, final ids, messages, a chat, or a record that has
# them in `columns`.
Input: TypeAlias = (
    str
    | tuple[str, str]
    | Sequence[Segment]
    | Sequence[str]
    | Sequence[int]
    | Sequence[Mapping[str, Any]]
    | Words
    | TokenIds
    | Chat
    | Mapping[str, Any]
)
Columns: TypeAlias = str | tuple[str, str] | Chat | Words | TokenIds
OnSkip: TypeAlias = Callable[[int, str], object]

_ABSENT = object()
_NO_LABEL = -100
# Where TRL's and OpenAI's records have the other parts of a chat.
CUSTOMARY_KEYS = {"tools": "tools", "variables": "chat_template_kwargs"}
# Where TRL's records say which of their ids are trained, if not under "labels".
_MASK_KEYS = ("assistant_masks", "completion_mask")
_JSON_MESSAGES = re.compile(r'\s*\[\s*\{\s*"(role|content|from)"\s*:')
_JSON_SHAREGPT = re.compile(r'\s*\[\s*\{\s*"(from|value)"\s*:')


def log_skip(index: int, reason: str) -> None:
    log(f"skipped input {index}: {reason}")


def column_names(columns: Columns) -> list[str]:
    if isinstance(columns, str):
        return [columns]
    if isinstance(columns, Chat):
        return column_names(columns.messages) + [
            name for name in (columns.tools, columns.variables) if isinstance(name, str)
        ]
    match columns:
        case Words(str(name)) | TokenIds(str(name), None, exclude_from_loss=None):
            return [name]
        case TokenIds(str(ids), str(labels), exclude_from_loss=None):
            return [ids, labels]
        case tuple([str() | int(), str() | int()]):  # pandas numbers the columns of a file that has no header.
            return list(columns)
    raise TypeError(
        f"columns is {columns!r}, but must be a name, a tuple or PromptCompletion of two, or a Chat, Words or TokenIds "
        "of names. Only a Dataset or a Source also takes a dictionary of those"
    )


def holder_of(name: str, present: Container[str]) -> str | None:
    """Which of a record's keys is `name` or, as "meta" does for "meta.text", holds it."""
    while name not in present:
        name, dot, _ = name.rpartition(".")
        if not dot:
            return None
    return name


def columns_to_read(columns: Columns, present: Sequence[str]) -> list[str]:
    """Those of a table's columns that are named, and those that a chat or ids must not lose unnoticed."""
    wanted = {
        *(holder_of(name, present) for name in column_names(columns)),
        *CUSTOMARY_KEYS.values(),
        "labels",
        *_MASK_KEYS,
    }
    return [name for name in present if name in wanted]


def check_inputs(inputs: object) -> None:
    """Refuses what would iterate as something other than its inputs: as characters, keys or columns."""
    if isinstance(inputs, str | bytes):
        raise TypeError("inputs is one string: put a text in a list, or name a Parquet file by a pathlib.Path")
    if isinstance(inputs, Mapping | PromptCompletion | Chat) or hasattr(inputs, "columns"):
        advice = ': pass its to_dict("records")' if hasattr(inputs, "iloc") else ""
        raise TypeError(f"inputs is a {type(inputs).__name__}, but must give one input or record at a time{advice}")


def wants_labels(plan: service_pb2.BatchPlan) -> bool:
    return plan.skip_unlabelled or encoding_pb2.FIELD_LABELS in plan.options.fields


def to_messages(inputs: Iterable[Input], columns: Columns = "text", labelled: bool = False) -> list[encoding_pb2.Input]:
    check_inputs(inputs)
    messages = []
    for index, value in enumerate(inputs):
        try:
            messages.append(to_message(value, columns, labelled))
        except (TypeError, ValueError) as error:
            raise ValueError(printable(f"input {index}: {error}")) from None
    return messages


def to_message(value: Any, columns: Columns, labelled: bool = False) -> encoding_pb2.Input:
    """Raises TypeError or ValueError for a value that is no input. If `labelled`, ids take their record's labels."""
    if isinstance(value, str):
        return encoding_pb2.Input(text=value)
    if isinstance(value, Mapping):
        record, value = value, _as_list(_select(value, columns))
        if labelled:
            value = _with_labels(value, record)
    value = _as_list(value)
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
        case Words():
            words = _list_of(str, "words", value.words)
            return encoding_pb2.Input(words=encoding_pb2.Words(items=words))
        case TokenIds():
            return encoding_pb2.Input(token_ids=_ids_message(value))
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
        case os.PathLike():
            raise TypeError("a path is no input: give stream() one pathlib.Path, or a list that has only those")
    kind = type(value).__name__
    if isinstance(value, tuple | list):
        kind += " of " + ", ".join(type(item).__name__ for item in value[:3])
    raise TypeError(f"expected a text, a pair of texts, or a list of words, ids, messages or Segments, not {kind}")


def _as_list(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


def plain_list(value: Any) -> Any:
    """An array, a tensor or any other iterable as a list, and a number of theirs as Python's own."""
    value = _as_list(value)
    return list(value) if isinstance(value, Iterable) and not isinstance(value, list | str) else value


def id_list(value: Any) -> list[int]:
    """One id or several, as a list."""
    ids = plain_list(value)
    ids = [ids] if isinstance(ids, int) else ids
    if isinstance(ids, list) and set(map(type, ids)) != {int}:
        ids = list(map(_as_list, ids))
    if (least := min(_list_of(int, "ids", ids), default=0)) < 0:
        advice = ": leave out the labels that are -100" if least == _NO_LABEL else ""
        raise ValueError(f"{least} is no id{advice}")
    return list(ids)


def _with_labels(value: Any, record: Mapping[str, Any]) -> Any:
    """Final ids for which `columns` names no labels, with those that their record has."""
    match value:
        case TokenIds(ids, None, exclude_from_loss=None) | (list([int(), *_]) as ids):
            if isinstance(labels := _as_list(record.get("labels")), list | tuple):
                return TokenIds(ids, labels)
            for key in _MASK_KEYS:
                if _optional(record, key) is not None:
                    raise ValueError(
                        f"the record has {key}, which would be lost: give it labels, with -100 where that is 0"
                    )
    return value


def _list_of(kind: type, what: str, value: Any) -> Sequence[Any]:
    items = _as_list(value)
    if not isinstance(items, list | tuple) or not all(issubclass(found, kind) for found in set(map(type, items))):
        raise TypeError(f"the {what} are {reprlib.repr(value)}, but must be a list of {kind.__name__}")
    return items


def _ids_message(value: TokenIds) -> encoding_pb2.TokenIds:
    ids = _list_of(Integral, "ids", value.ids)
    if value.labels is None and value.exclude_from_loss is None:
        return encoding_pb2.TokenIds(ids=ids)
    if value.labels is None:
        what, excluded = "exclude_from_loss flags", _list_of(bool, "exclude_from_loss flags", value.exclude_from_loss)
    elif value.exclude_from_loss is None:
        labels = _list_of(Integral, "labels", value.labels)
        for at, (token, label) in enumerate(zip(ids, labels, strict=False)):
            if label not in (token, _NO_LABEL):
                raise ValueError(
                    f"label {at} is {label}, which is neither its id, {token}, nor -100; labels must not be shifted"
                )
        what, excluded = "labels", [bool(label == _NO_LABEL) for label in labels]
    else:
        raise ValueError("give labels or exclude_from_loss, not both")
    if len(excluded) != len(ids):
        raise ValueError(f"there are {len(ids)} ids, but {len(excluded)} {what}")
    return encoding_pb2.TokenIds(ids=ids, exclude_from_loss=excluded)


def _as_messages(value: Any) -> Any:
    """A prompt and a completion as one list, in which only the completion is trained."""
    if not isinstance(value, PromptCompletion):
        return value
    if not all(map(_is_messages, value)):
        raise TypeError("a prompt and its completion must both be texts, or both lists of messages")
    return [*({**message, "weight": 0} for message in value.prompt), *value.completion]


def _is_messages(value: Any) -> bool:
    return not isinstance(value, str) and hasattr(value, "__len__") and any(map(is_message, islice(value, 1)))


def _is_sharegpt(messages: Any) -> bool:
    """Many templates would render such messages as nothing."""
    if isinstance(messages, str):
        return bool(_JSON_SHAREGPT.match(messages)) and '"role"' not in messages
    first = next(iter(messages)) if _is_messages(messages) else None
    return isinstance(first, Mapping) and "from" in first and first.get("role") is None


def _optional(record: Mapping[str, Any], key: Any) -> Any:
    value = _look_up(record, key)
    # pandas has NaN for a value that a record lacks.
    return None if value is _ABSENT or isinstance(value, float) else value


def _look_up(record: Any, key: Any) -> Any:
    """The value of a key that may be nested, or `_ABSENT`."""
    if not isinstance(record, Mapping) or not isinstance(key, str) or (holder := holder_of(key, record)) is None:
        return _ABSENT
    return record[key] if holder == key else _look_up(record[holder], key[len(holder) + 1 :])


def _select(record: Mapping[str, Any], columns: Columns) -> Any:
    if isinstance(columns, Words | TokenIds):
        values = _values_of(record, columns)
        if values[-1] is None:  # Labels that are null would otherwise train on every id.
            raise ValueError(f"the value of {column_names(columns)[-1]!r} is null")
        return type(columns)(*values)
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
    if any(map(_is_sharegpt, _values_of(record, columns.messages))):
        raise ValueError(
            'the record has ShareGPT\'s "from" and "value", which only a Dataset or a Source reads: '
            'rename them to "role" and "content"'
        )
    for part, key in CUSTOMARY_KEYS.items():
        value = _optional(record, key)
        if value is not None and len(value) > 0 and _look_up(record, getattr(columns, part)) is _ABSENT:
            raise ValueError(
                f"the record has {key}, which would be lost: give columns=Chat({columns.messages!r}, {part}={key!r})"
            )


def _values_of(record: Mapping[str, Any], columns: Columns) -> list[Any]:
    values = []
    for name in column_names(columns):
        try:
            values.append(record[name])
        except KeyError:
            if (nested := _look_up(record, name)) is _ABSENT:
                raise ValueError(f"the record has no key {name!r}; it has {list(record)}") from None
            values.append(nested)
    return values
