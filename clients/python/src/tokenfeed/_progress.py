"""The progress of the server's reading of files, on standard error."""

import sys
import time

from tokenfeed.v1 import service_pb2


class ProgressLine:
    """Shows progress by redrawing one line in a terminal, or else by writing a line for every 10%."""

    def __init__(self, shown: bool, quiet_seconds: float = 0) -> None:
        """A wait is not shown until it has lasted `quiet_seconds`."""
        self._shown = shown
        self._quiet_seconds = quiet_seconds
        self._waiting_since: float | None = None
        self._total_bytes = 0
        self._percent: int | None = None

    def update(self, response: service_pb2.ReadDatasetResponse | service_pb2.ReadMixtureResponse) -> None:
        """Takes every response. The first that is not progress ends the line."""
        if not self._shown:
            return
        if not response.HasField("progress"):
            if self._percent is not None:
                self._draw(100, end="\n")
            self._percent = self._waiting_since = None
            return
        now = time.monotonic()
        if self._waiting_since is None:
            self._waiting_since = now
        if now - self._waiting_since < self._quiet_seconds or response.progress.bytes_total == 0:
            return
        self._total_bytes = response.progress.bytes_total
        percent = min(99, 100 * response.progress.bytes_read // self._total_bytes)
        if sys.stderr.isatty():
            self._draw(percent, end="\r")
        elif self._percent is None or percent // 10 != self._percent // 10:
            self._draw(percent, end="\n")
        self._percent = percent

    def _draw(self, percent: int, end: str) -> None:
        line = f"tokenizing [{'#' * (percent // 5):<20}] {percent:3}% of {self._total_bytes / 1e6:,.1f} MB"
        print(line, end=end, file=sys.stderr, flush=True)
