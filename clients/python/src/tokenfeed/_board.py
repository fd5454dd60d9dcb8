"""Shared memory between a data set and its copies in a loader's workers, which may outlive an epoch."""

import json
import os
import zlib
from typing import Any

import torch

from tokenfeed._dataset import Position

_WORKERS = 256


class Board:
    """The owner posts where the next pass starts. Workers answer with what they have read."""

    def __init__(self) -> None:
        self.owner = os.getpid()
        self._start = torch.zeros(512, dtype=torch.uint8)
        self._posts = torch.zeros(1, dtype=torch.int64)
        self._handover = torch.full([2], -1, dtype=torch.int64)
        """The post that a worker has read, and the epoch that is due after its pass."""
        self._passes = torch.zeros(_WORKERS, 3, dtype=torch.int64)
        """For each worker, checksums of its last pass's fingerprint, start and identity."""
        self.uncounted = torch.zeros(1, dtype=torch.bool)
        """Set by workers whose batches the data set will not see."""
        self.__setstate__({})

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        # Only multiprocessing's own pickler keeps memory shared.
        for tensor in (self._start, self._posts, self._handover, self._passes, self.uncounted):
            tensor.share_memory_()

    def post(self, start: Position) -> None:
        text = json.dumps(start).encode().ljust(len(self._start))
        self._start.copy_(torch.frombuffer(bytearray(text), dtype=torch.uint8))
        self._posts += 1

    def read(self) -> tuple[Position, int]:
        """Where a pass starts, and the number of the post that says so."""
        post, (handed_post, handed_epoch) = int(self._posts), self._handover.tolist()
        if handed_post == post:
            return Position(handed_epoch), post
        return Position(*json.loads(self._start.numpy().tobytes())), post

    def hand_over(self, post: int, epoch: int) -> None:
        """Has the next pass start at `epoch`, unless the owner has posted again since `post`."""
        self._handover[1] = epoch
        self._handover[0] = post

    def repeats(self, worker: int, start: Position) -> bool:
        """Whether a worker's last pass started there too."""
        return int(self._passes[worker % _WORKERS, 1]) == _checksum(start)

    def agrees(self, worker: int, loader_pass: object, start: Position, fingerprint: str) -> bool:
        """Enters a worker's pass. Returns whether all workers that have entered the same one read the same epoch."""
        entry = [_checksum(fingerprint), _checksum(start), _checksum([loader_pass, start])]
        for at, value in enumerate(entry):  # The identity comes last, so that no half of an entry is compared.
            self._passes[worker % _WORKERS, at] = value
        return all(other[0] == entry[0] for other in self._passes.tolist() if other[2] == entry[2])


def _checksum(value: object) -> int:
    return 1 + zlib.crc32(json.dumps(value).encode())
