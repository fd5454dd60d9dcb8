"""Arrow's tables as records, as they were before they had to share a schema."""

import json
import os
from collections.abc import Iterable, Iterator
from typing import Any

from tokenfeed._inputs import Columns, column_names, columns_to_read, holder_of


def records_of(inputs: Iterable[Any] | os.PathLike[str], columns: Columns) -> Iterable[Any]:
    """The inputs, which may be the path of a Parquet file or a Hugging Face data set."""
    if isinstance(inputs, os.PathLike):
        return _read_parquet(inputs, columns)
    schema = getattr(getattr(inputs, "features", None), "arrow_schema", None)
    if schema is None:
        return inputs
    fields = [field for field in schema if field.name in columns_to_read(columns, schema.names)]
    return (record | _restore_members(record, fields) for record in inputs)


def table_records(table: Any) -> list[dict[str, Any]]:
    fields = list(table.schema)
    return [_restore_members(record, fields, parse_json=True) for record in table.to_pylist()]


def _read_parquet(path: os.PathLike[str], columns: Columns) -> Iterator[dict[str, Any]]:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        present = file.schema_arrow.names
        if missing := [name for name in column_names(columns) if holder_of(name, present) is None]:
            raise ValueError(f"{os.fspath(path)} has no column {missing[0]!r}; it has {present}")
        for table in file.iter_batches(1024, columns=columns_to_read(columns, present)):
            yield from table_records(table)


def _restore_members(members: dict[str, Any], fields: Iterable[Any], parse_json: bool = False) -> dict[str, Any]:
    known = (field for field in fields if field.name in members)
    return {field.name: _restore(members[field.name], field.type, parse_json) for field in known}


def _restore(value: Any, kind: Any, parse_json: bool) -> Any:
    """A struct gives each object the members of all the others, as nulls. Within JSON, a null is the user's own."""
    if getattr(kind, "extension_name", None) == "arrow.json":
        return json.loads(value) if parse_json and value is not None else value
    if isinstance(value, dict) and hasattr(kind, "fields"):
        members = _restore_members(value, kind.fields, parse_json)
        return {key: item for key, item in members.items() if item is not None}
    if isinstance(value, list) and value and not isinstance(value[0], int) and hasattr(kind, "value_type"):
        return [_restore(item, kind.value_type, parse_json) for item in value]
    return value
