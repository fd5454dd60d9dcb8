"""Shared memory between a data set and its copies in a loader's workers, which may outlive an epoch."""

import json
import os
import zlib
from typing import Any

import torch

from tokenfeed._dataset import Position

_WORKERS = 256


class Board:
    """Lets a data set tell its copies in a loader's workers where to start, and lets those check on each other.

    The owner is the process that made the board. A pass is one iteration over the loader. The owner posts the position
    at which the next pass starts, and each worker records the pass that it reads.
    """

    def __init__(self) -> None:
        self.owner = os.getpid()
        self._start = torch.zeros(512, dtype=torch.uint8)
        self._posts = torch.zeros(1, dtype=torch.int64)
        self._handover = torch.full([2], -1, dtype=torch.int64)
        """Set by `hand_over`: the number of the post that a worker started from, and the epoch to read next."""
        self._passes = torch.zeros(_WORKERS, 3, dtype=torch.int64)
        """For each worker, checksums of its last pass's fingerprint, start and identity."""
        self.uncounted = torch.zeros(1, dtype=torch.bool)
        """Set by workers whose batches the data set will not see."""
        self.__setstate__({})

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        # Any pickler but multiprocessing's gives private copies of the tensors, so share them again.
        for tensor in (self._start, self._posts, self._handover, self._passes, self.uncounted):
            tensor.share_memory_()

    def post(self, start: Position) -> None:
        text = json.dumps(start).encode().ljust(len(self._start))
        self._start.copy_(torch.frombuffer(bytearray(text), dtype=torch.uint8))
        self._posts += 1

    def read(self) -> tuple[Position, int]:
        """Returns where the next pass starts, and the number of the owner's latest post, for `hand_over`."""
        post, (handed_post, handed_epoch) = int(self._posts), self._handover.tolist()
        if handed_post == post:
            return Position(handed_epoch), post
        return Position(*json.loads(self._start.numpy().tobytes())), post

    def hand_over(self, post: int, epoch: int) -> None:
        """Has the next pass start at `epoch`, unless the owner has posted again since `post`."""
        self._handover[1] = epoch
        self._handover[0] = post

    def repeats(self, worker: int, start: Position) -> bool:
        """Whether the last pass that `agrees` recorded for this worker also began at `start`."""
        return int(self._passes[worker % _WORKERS, 1]) == _checksum(start)

    def agrees(self, worker: int, loader_pass: object, start: Position, fingerprint: str) -> bool:
        """Records a worker's pass, and returns whether all workers recorded in that pass have the same `fingerprint`.

        `loader_pass` must be equal for the workers of one pass, and differ between passes.
        """
        entry = [_checksum(fingerprint), _checksum(start), _checksum([loader_pass, start])]
        # The pass's identity is written last, so that no other worker compares a half-written entry.
        for at, value in enumerate(entry):
            self._passes[worker % _WORKERS, at] = value
        return all(other[0] == entry[0] for other in self._passes.tolist() if other[2] == entry[2])


def _checksum(value: object) -> int:
    return 1 + zlib.crc32(json.dumps(value).encode())
