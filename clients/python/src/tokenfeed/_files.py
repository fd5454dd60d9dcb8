"""Which records of the server's files are read, and which of their keys."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from tokenfeed._chat import Chat
from tokenfeed._inputs import CUSTOMARY_KEYS, Columns, PromptCompletion, TokenIds, Words, column_names
from tokenfeed.v1 import service_pb2

Files: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
# A dictionary is a group: several inputs of one record, by the names of the batch's parts.
FileColumns: TypeAlias = Columns | Mapping[str, Columns]


@dataclasses.dataclass(frozen=True)
class Holdout:
    """Leaves out a fraction of the records, or takes only that fraction. Records with equal inputs fall on one side."""

    fraction: float
    _: dataclasses.KW_ONLY
    take: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.fraction <= 1:
            raise ValueError(f"the holdout's fraction is {self.fraction}, but must be from 0 to 1")


def check_extra_keys(extra_keys: object) -> None:
    if isinstance(extra_keys, str) or not isinstance(extra_keys, Sequence):
        raise TypeError(f"extra_keys is {extra_keys!r}, but must be a list")


def dataset_message(
    files: Files, columns: FileColumns, extra_keys: Sequence[str], holdout: Holdout | None
) -> service_pb2.Dataset:
    check_extra_keys(extra_keys)
    if not isinstance(holdout, Holdout | None):
        raise TypeError(f"holdout is {holdout!r}, but must be a Holdout")
    if isinstance(files, Mapping):
        raise TypeError("files is a dictionary, but must be paths or globs: for weights, give Sources to a Mixture")
    if hasattr(files, "column_names"):
        raise TypeError(f"files is a {type(files).__name__}, but must be paths or globs: write it with to_parquet")
    paths = [files] if isinstance(files, str | os.PathLike) else files
    message = service_pb2.Dataset(
        files=[os.fspath(path) for path in paths],
        extra_keys=extra_keys,
        holdout=None if holdout is None else dataclasses.asdict(holdout),
    )
    if not isinstance(columns, Mapping):
        message.column.CopyFrom(_column_message(columns))
    elif columns:
        message.group.columns.extend(map(_column_message, columns.values()))
    else:
        raise ValueError("columns is an empty dictionary, but a group needs a part")
    return message


def reads_pairs(dataset: service_pb2.Dataset) -> bool:
    return any(column.HasField("pair_keys") for column in (dataset.column, *dataset.group.columns))


def part_names(columns: FileColumns) -> tuple[str, ...]:
    """Empty unless the columns are a group."""
    return tuple(columns) if isinstance(columns, Mapping) else ()


def _column_message(columns: Columns) -> service_pb2.Column:
    names = column_names(columns)
    if isinstance(columns, Chat):
        return service_pb2.Column(chat_keys=_chat_keys(columns))
    if "" in names and isinstance(columns, TokenIds):  # The server would take it to mean that there are no labels.
        raise ValueError(f"columns is {columns!r}, but a name must not be empty")
    keys = service_pb2.ColumnPair(first=names[0], second=names[1] if len(names) == 2 else None)
    match columns:
        case str():
            return service_pb2.Column(text_key=columns)
        case Words():
            return service_pb2.Column(words_key=columns.words)
        case TokenIds():
            return service_pb2.Column(token_ids_keys=keys)
        case PromptCompletion():
            return service_pb2.Column(prompt_completion_keys=keys)
    return service_pb2.Column(pair_keys=keys)


def _chat_keys(columns: Chat) -> service_pb2.ChatKeys:
    prompt, messages = columns.messages if isinstance(columns.messages, PromptCompletion) else ("", columns.messages)
    # The client never sees the records, so it always asks for the customary keys. Otherwise a record's tools or
    # variables would be dropped unnoticed.
    tools = CUSTOMARY_KEYS["tools"] if columns.tools is None else columns.tools
    variables = CUSTOMARY_KEYS["variables"] if columns.variables is None else columns.variables
    if not (isinstance(messages, str) and isinstance(tools, str) and isinstance(variables, str)):
        raise TypeError(f"columns is {columns!r}, but its messages, tools and variables must be the names of keys")
    return service_pb2.ChatKeys(messages_key=messages, prompt_key=prompt, tools_key=tools, variables_key=variables)
