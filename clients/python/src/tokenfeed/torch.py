"""PyTorch data sets over files that the server reads, and a loader that keeps their position exact."""

import functools
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import torch
import torch.distributed
import torch.utils.data

from tokenfeed import _dataset, _mixture
from tokenfeed._batches import B
from tokenfeed._dataset import Position
from tokenfeed._reader import Reader

__all__ = ["DataLoader", "Dataset", "Mixture"]


class _Board:
    """Shared memory between a data set and its copies in workers, which may outlive an epoch."""

    def __init__(self) -> None:
        self.owner = os.getpid()
        self._start = torch.zeros(512, dtype=torch.uint8).share_memory_()
        self.uncounted = torch.zeros(1, dtype=torch.bool).share_memory_()
        """Set by workers whose batches the data set will not see."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start.share_memory_()  # Only multiprocessing's own pickler keeps memory shared.
        self.uncounted.share_memory_()

    def post(self, start: Position) -> None:
        text = json.dumps(start).encode().ljust(len(self._start))
        self._start.copy_(torch.frombuffer(bytearray(text), dtype=torch.uint8))

    def read(self) -> Position:
        return Position(*json.loads(self._start.numpy().tobytes()))


class _TorchReader(Reader[B], torch.utils.data.IterableDataset):  # type: ignore[misc, type-arg, unused-ignore]
    """Gives batches of tensors, and takes the rank of torch.distributed once that is initialized."""

    _return_tensors = "pt"
    _inherited_rank: tuple[int, int] | None = None

    def __getstate__(self) -> dict[str, Any]:
        # A spawned worker is in no process group.
        return {**vars(self), "_inherited_rank": _distributed_rank() or self._inherited_rank}

    def _default_rank(self) -> tuple[int, int]:
        return _distributed_rank() or self._inherited_rank or super()._default_rank()


class Mixture(_mixture.Mixture[B], _TorchReader[B]):
    """`tokenfeed.Mixture`, with batches of tensors, and the rank of torch.distributed once that is initialized.

    Its items are whole batches, so a loader needs `batch_size=None`. It refuses a loader's workers.
    """


class Dataset(_dataset.Dataset[B], _TorchReader[B]):
    """`tokenfeed.Dataset`, with batches of tensors, and the rank of torch.distributed once that is initialized.

    Its items are whole batches, so a loader needs `batch_size=None`. They are the same for any number of workers.
    """

    _board: _Board
    _counted = False
    """In a worker: whether the loader counts its batches."""

    def __iter__(self) -> Iterator[B]:
        if (worker := torch.utils.data.get_worker_info()) is None:
            return self._iterate_here()
        if not self._counted:
            self._board.uncounted[0] = True
        return self._read(self._board.read(), worker.id, worker.num_workers)

    def set_epoch(self, epoch: int) -> None:
        super().set_epoch(epoch)
        self._post()

    def state_dict(self) -> dict[str, Any]:
        if self._board.uncounted[0] or torch.utils.data.get_worker_info() is not None:
            raise RuntimeError(
                "this loader does not tell the data set which of its workers' batches were taken: "
                "use tokenfeed.torch.DataLoader, or num_workers=0"
            )
        return super().state_dict()

    def _iterate_here(self) -> Iterator[B]:
        for batch in super().__iter__():
            self._post()
            yield batch

    def _iterate_workers(self, start_workers: Callable[[], Iterable[B]]) -> Iterator[B]:
        # The board keeps the start meanwhile, as a worker may first look at it after others have delivered.
        self._post()
        try:
            yield from self._count(start_workers())
        finally:
            self._post()

    def _seek(self, position: Position) -> None:
        super()._seek(position)
        self._post()
        self._board.uncounted[0] = False

    def _post(self) -> None:
        # Ranks that were handed one data set must not share a board.
        if not hasattr(self, "_board") or self._board.owner != os.getpid():
            self._board = _Board()
        self._board.post(self._position)


class DataLoader(torch.utils.data.DataLoader):  # type: ignore[misc, type-arg, unused-ignore]
    """PyTorch's loader, which also moves a `Dataset`'s position as its workers' batches are taken."""

    dataset: Dataset[Any] | Mixture[Any]

    def __init__(
        self,
        dataset: Dataset[Any] | Mixture[Any],
        *,
        worker_init_fn: Callable[[int], None] | None = None,
        **options: Any,
    ) -> None:
        """Takes PyTorch's options, such as `num_workers` and `pin_memory`, but none that batches or reorders."""
        if refused := {"batch_size", "collate_fn", "in_order"} & set(options):
            raise TypeError(f"{min(refused)} does not apply: the data set's plan makes the batches and their order")
        if isinstance(dataset, _mixture.Mixture) and options.get("num_workers"):
            raise ValueError(_mixture.NO_WORKERS)
        start_worker = functools.partial(_start_worker, worker_init_fn)
        super().__init__(dataset, batch_size=None, worker_init_fn=start_worker, **options)

    def __iter__(self) -> Any:
        if self.num_workers and not isinstance(self.dataset, _mixture.Mixture):
            return self.dataset._iterate_workers(super().__iter__)
        return super().__iter__()

    def state_dict(self) -> dict[str, Any]:
        return self.dataset.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.dataset.load_state_dict(state)


def _start_worker(then: Callable[[int], None] | None, worker_id: int) -> None:
    worker: Any = torch.utils.data.get_worker_info()
    worker.dataset._counted = True
    if then is not None:
        then(worker_id)


def _distributed_rank() -> tuple[int, int] | None:
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        return torch.distributed.get_rank(), torch.distributed.get_world_size()
    return None
