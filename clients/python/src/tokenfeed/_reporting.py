"""Errors and warnings. Control characters in their messages, which may quote a user's data, are escaped."""

import logging
import sys
import warnings


class Error(Exception):
    """A call failed. `code` is the name of its gRPC status, such as "NOT_FOUND"."""

    def __init__(self, message: str, code: str = "UNKNOWN") -> None:
        # Line feeds are kept, since PyTorch re-raises a worker's error with the whole traceback as its message.
        super().__init__("\n".join(map(printable, str(message).split("\n"))))
        self.code = code


def printable(text: str) -> str:
    """The text with its control characters escaped, so that it cannot forge a line or steer a terminal."""
    return text if text.isprintable() else "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def log(message: str, level: int = logging.WARNING) -> None:
    """Reports what happened to the data or the server."""
    logging.getLogger("tokenfeed").log(level, "%s", printable(message))


def warn(message: str) -> None:
    """Reports a doubtful use of the API, at the caller's own line."""
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(printable(message), stacklevel=level)
