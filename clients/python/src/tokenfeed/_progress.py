"""The progress of a data set's first reading, on standard error."""

import sys

from tokenfeed.v1 import service_pb2


class ProgressLine:
    """Redraws one line in a terminal. In a log, it writes a line for each tenth."""

    def __init__(self, shown: bool) -> None:
        self._shown = shown
        self._total_bytes = 0
        self._percent: int | None = None

    def update(self, response: service_pb2.ReadDatasetResponse) -> None:
        """Takes every response. The first that is not progress ends the line."""
        if not self._shown:
            return
        if response.HasField("progress"):
            self._total_bytes = response.progress.bytes_total
            percent = min(99, 100 * response.progress.bytes_read // max(self._total_bytes, 1))
            if sys.stderr.isatty():
                self._draw(percent, end="\r")
            elif self._percent is None or percent // 10 != self._percent // 10:
                self._draw(percent, end="\n")
            self._percent = percent
        elif self._percent is not None:
            self._draw(100, end="\n")
            self._percent = None

    def _draw(self, percent: int, end: str) -> None:
        line = f"tokenizing [{'#' * (percent // 5):<20}] {percent:3}% of {self._total_bytes / 1e6:,.1f} MB"
        print(line, end=end, file=sys.stderr, flush=True)
