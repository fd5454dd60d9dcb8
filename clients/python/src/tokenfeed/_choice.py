"""Options that take one of a few values."""

from collections.abc import Sequence
from typing import Any


def check_choice(option: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise ValueError(f"{option} is {value!r}, but must be one of {', '.join(map(repr, choices))}")


def enum_value(enum: Any, option: str, value: str | None) -> Any:
    """The member of one of the API's enums that is called `value`, in lower case and without its prefix."""
    unspecified, *names = enum.keys()
    if value is None:
        return enum.Value(unspecified)
    prefix = unspecified.removesuffix("UNSPECIFIED")
    check_choice(option, value, [name.removeprefix(prefix).lower() for name in names])
    return enum.Value(prefix + value.upper())
