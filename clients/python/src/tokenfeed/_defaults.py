"""Marks a plan's default values, so that they can be told from equal values that a user gave.

Only a default gives way to a setting of the tokenizer or the trainer. `dataclasses.asdict` must still give plain
values, which YAML can write. It deep-copies numbers and strings, and rebuilds tuples from generators, so these classes
return the plain type in just those cases.
"""

from collections.abc import Iterable, Iterator
from typing import Any


class Default:
    pass


class DefaultInt(int, Default):
    def __deepcopy__(self, memo: object) -> int:
        return int(self)


class DefaultStr(str, Default):
    def __deepcopy__(self, memo: object) -> str:
        return str(self)


class DefaultFields(tuple[str, ...], Default):
    def __new__(cls, fields: Iterable[str]) -> Any:
        return tuple(fields) if isinstance(fields, Iterator) else super().__new__(cls, fields)
