"""Reads Arrow's tables as records, without the null members that a shared schema adds to their objects."""

import glob
import itertools
import json
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from tokenfeed._inputs import Columns, column_names, columns_to_read, holder_of
from tokenfeed._reporting import printable

_DATA_FILE = re.compile(r".+\.(parquet|arrow|jsonl?|csv|tsv|txt)(\.\w+)?", re.IGNORECASE)


def records_of(inputs: Iterable[Any] | os.PathLike[str], columns: Columns) -> Iterable[Any]:
    """The inputs, which may be the paths of Parquet files or a Hugging Face data set."""
    paths = [inputs] if isinstance(inputs, os.PathLike) else inputs
    if isinstance(paths, list | tuple) and paths and all(isinstance(path, os.PathLike) for path in paths):
        return itertools.chain.from_iterable(_read_parquet(path, columns) for path in paths)
    assert not isinstance(inputs, os.PathLike)
    schema = getattr(getattr(inputs, "features", None), "arrow_schema", None)
    if schema is None:
        return inputs
    fields = [field for field in schema if field.name in columns_to_read(columns, schema.names)]
    return (record | _restore_members(record, fields) for record in inputs)


def check_names_no_files(inputs: object) -> None:
    """Refuses a list of strings that all name data files, which would be tokenized as texts."""
    if isinstance(inputs, list | tuple) and inputs and all(map(_names_files, inputs)):
        raise TypeError(
            f"the inputs are the names of files, such as {inputs[0]!r}, which would be taken for texts: give Parquet "
            "files as pathlib.Paths, or give any files to a Dataset"
        )


def _names_files(value: object) -> bool:
    if not (isinstance(value, str) and len(value) < 4096 and value.isprintable() and _DATA_FILE.fullmatch(value)):
        return False
    # URLs of the web are left alone, as they may well be the texts.
    found = glob.iglob(value, recursive=True)  # noqa: PTH207, as Path.glob takes no absolute pattern.
    return value.startswith(("s3://", "gs://", "hf://", "~/")) or os.access(value, os.F_OK) or any(found)


def table_records(table: Any) -> list[dict[str, Any]]:
    fields = list(table.schema)
    return [_restore_members(record, fields, parse_json=True) for record in table.to_pylist()]


def _read_parquet(path: os.PathLike[str], columns: Columns) -> Iterator[dict[str, Any]]:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        present = file.schema_arrow.names
        if missing := [name for name in column_names(columns) if holder_of(name, present) is None]:
            raise ValueError(printable(f"{os.fspath(path)} has no column {missing[0]!r}; it has {present}"))
        for table in file.iter_batches(1024, columns=columns_to_read(columns, present)):
            yield from table_records(table)


def _restore_members(members: dict[str, Any], fields: Iterable[Any], parse_json: bool = False) -> dict[str, Any]:
    known = (field for field in fields if field.name in members)
    return {field.name: _restore(members[field.name], field.type, parse_json) for field in known}


def _restore(value: Any, kind: Any, parse_json: bool) -> Any:
    """Drops the null members of structs, since Arrow gives each object the keys of all the others, as nulls.

    Nulls in a JSON column are the user's own, and are kept.
    """
    if getattr(kind, "extension_name", None) == "arrow.json":
        return json.loads(value) if parse_json and value is not None else value
    if isinstance(value, dict) and hasattr(kind, "fields"):
        members = _restore_members(value, kind.fields, parse_json)
        return {key: item for key, item in members.items() if item is not None}
    if isinstance(value, list) and value and not isinstance(value[0], int) and hasattr(kind, "value_type"):
        return [_restore(item, kind.value_type, parse_json) for item in value]
    return value
