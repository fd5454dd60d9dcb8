"""PyTorch data sets over files that the server reads, and a loader that keeps their position exact."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import torch
import torch.utils.data

from tokenfeed import _dataset, _mixture
from tokenfeed._batches import B
from tokenfeed._board import Board
from tokenfeed._dataset import Position
from tokenfeed._loaders import worker_info
from tokenfeed._reader import Reader
from tokenfeed._reporting import Error, warn
from tokenfeed._separation import check_separation

__all__ = ["DataLoader", "Dataset", "Mixture", "check_separation"]

_UNCOUNTED = (
    "this loader does not tell the data set which of its workers' batches were taken: use tokenfeed.torch.DataLoader, "
    "the state of torchdata's StatefulDataLoader, or num_workers=0"
)


class _TorchReader(Reader[B], torch.utils.data.IterableDataset):  # type: ignore[misc, type-arg, unused-ignore]
    """Gives batches of tensors, and takes the rank of torch.distributed once that is initialized.

    torchdata's StatefulDataLoader is recognised by its asking each worker for its state before the first batch. Under
    it only worker 0 reads, so that this worker's position is the whole rank's, and can be resumed at any world size.
    Little is lost by that, since the server does the work.
    """

    _return_tensors = "pt"
    _board: Board
    # These are set in a worker.
    _is_asked_for_state = False
    _is_moved = False
    """Whether this worker's copy was given a position since its last pass began."""

    def _default_rank(self) -> tuple[int, int]:
        job = self._job()
        return super()._default_rank() if job is None else (job.rank, job.world_size)

    def _own_board(self) -> Board:
        # Ranks that were handed one data set must not share a board.
        if not hasattr(self, "_board") or self._board.owner != os.getpid():
            self._board = Board()
        return self._board


class Mixture(_mixture.Mixture[B], _TorchReader[B]):
    """`tokenfeed.Mixture`, with batches of tensors, and the rank of torch.distributed once that is initialized.

    Its items are whole batches, so a loader needs `batch_size=None`. Only torchdata's loader may have workers.
    """

    def _start_at(self, position: _mixture.Position) -> None:
        super()._start_at(position)
        self._is_moved = worker_info() is not None
        if not (self._is_moved and hasattr(self, "_board")):
            self._own_board().uncounted[0] = False

    def __iter__(self) -> Iterator[B]:
        if (worker := worker_info()) is None:
            return super().__iter__()
        self._check_can_start()
        is_moved, self._is_moved = self._is_moved, False
        return self._iterate_in_worker(worker.id, is_moved)

    def state_dict(self) -> dict[str, Any]:
        if worker_info() is not None:
            self._is_asked_for_state = True
        elif self._board.uncounted[0]:
            raise RuntimeError(_UNCOUNTED)
        return super().state_dict()

    def _iterate_in_worker(self, worker: int, is_moved: bool) -> Iterator[B]:
        if not self._is_asked_for_state:
            raise RuntimeError(_mixture.NO_WORKERS)
        if worker > 0:
            return
        if self._board.uncounted[0] and not is_moved:
            raise RuntimeError(
                "a second pass of the loader's workers would repeat the mixture's batches: keep one iterator, or load "
                "the loader's state first"
            )
        self._board.uncounted[0] = True
        yield from self._count()


class Dataset(_dataset.Dataset[B], _TorchReader[B]):
    """`tokenfeed.Dataset`, with batches of tensors, and the rank of torch.distributed once that is initialized.

    Its items are whole batches, so a loader needs `batch_size=None`. They are the same for any number of workers.
    """

    # These are set in a worker.
    _counted = False
    """Whether the loader is tokenfeed's `DataLoader`, which moves the original's position as batches are taken."""
    _passes = 0
    _reads_a_part = False

    def __iter__(self) -> Iterator[B]:
        if (worker := worker_info()) is None:
            return self._posting(super().__iter__())
        start, post = self._board.read()
        if not self._is_moved:
            self._position = start
        elif worker.id == 0 and self._is_resumed:
            # If the loaded state is from an epoch's end, torchdata abandons this pass and starts another. That one must
            # start from the loaded epoch, not from the owner's post.
            self._board.hand_over(post, self.epoch)
        self._is_moved, self._passes = False, self._passes + 1
        self._check_can_start(self._position)
        if not self._counted:
            self._board.uncounted[0] = True
        return self._iterate_in_worker(worker, post)

    def set_epoch(self, epoch: int) -> None:
        super().set_epoch(epoch)
        self._post()

    def state_dict(self) -> dict[str, Any]:
        in_worker = worker_info() is not None
        if self._reads_a_part if in_worker else self._board.uncounted[0]:
            raise RuntimeError(_UNCOUNTED)
        self._is_asked_for_state = in_worker
        return super().state_dict()

    def _posting(self, batches: Iterable[B]) -> Iterator[B]:
        for batch in batches:
            self._post()
            yield batch

    def _iterate_in_worker(self, worker: Any, post: int) -> Iterator[B]:
        start = self._position
        if self._is_asked_for_state and not self._counted:
            if worker.id == 0:
                yield from self._count(self._read(start))
                self._board.hand_over(post, self.epoch)
                self._is_moved = False
            return
        self._reads_a_part = True
        can_differ = start.next_batch > 0 or self._request.HasField("shuffle_seed")
        if worker.id == 0 and can_differ and not self._counted and self._board.repeats(worker.id, start):
            warn(
                f"the loader reads epoch {start.epoch} again, from batch {start.next_batch}: call set_epoch before each"
            )
        if start.next_batch > 0:
            self._check_workers_agree(start, start.fingerprint)
        yield from self._read(start, worker.id, worker.num_workers)

    def _check_epoch_agrees(self, start: Position, share: int, fingerprint: str) -> None:
        super()._check_epoch_agrees(start, share, fingerprint)
        if self._reads_a_part:
            self._check_workers_agree(start, fingerprint)

    def _check_workers_agree(self, start: Position, fingerprint: str) -> None:
        worker = worker_info()
        if not self._board.agrees(worker.id, [worker.seed - worker.id, self._passes], start, fingerprint):
            message = "the loader's workers find different files, as one was added or changed while they started"
            raise Error(message, "FAILED_PRECONDITION")

    def _iterate_workers(self, start_workers: Callable[[], Iterable[B]]) -> Iterator[B]:
        # The board must show the start for the whole pass, since a slow worker may first read it after others have
        # delivered batches.
        self._post()
        try:
            yield from self._count(start_workers())
        finally:
            self._post()

    def _seek(self, position: Position) -> None:
        super()._seek(position)
        self._post()
        if worker_info() is None:
            self._board.uncounted[0] = False

    def _post(self) -> None:
        if worker_info() is None or not hasattr(self, "_board"):
            self._own_board().post(self._position)
        self._is_moved = worker_info() is not None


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
