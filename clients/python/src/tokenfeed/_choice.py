"""Options that take one of a few values."""

from collections.abc import Sequence


def check_choice(option: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise ValueError(f"{option} is {value!r}, but must be one of {', '.join(map(repr, choices))}")
