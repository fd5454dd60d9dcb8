"""Holds the program `tokenfeed` and its libraries. It is apart from the client so that the command starts quickly."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that.
    os.execv(Path(__file__).parent / "bin" / "tokenfeed", ["tokenfeed", *sys.argv[1:]])
