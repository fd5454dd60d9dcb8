"""What a data set and a mixture share: a rank, a stream that is read ahead and retried, and its batches."""

import contextlib
import os
from collections.abc import Callable, Generator, Iterable
from typing import Any, Generic, Literal, TypeAlias, TypeVar, cast

import grpc
from google.protobuf.json_format import MessageToJson

from tokenfeed import _loaders
from tokenfeed._agreement import Job
from tokenfeed._batches import B, Conversion, TensorType, narrow, streamed_batch
from tokenfeed._choice import check_choice
from tokenfeed._connection import RetryingCall
from tokenfeed._files import reads_pairs
from tokenfeed._plans import Packing, Plan
from tokenfeed._prefetch import prefetched
from tokenfeed._reporting import warn
from tokenfeed._sidecar import locate
from tokenfeed._tokenizer import Tokenizer
from tokenfeed.v1 import service_pb2

Remainder: TypeAlias = Literal["pad", "drop", "uneven"]
T = TypeVar("T")


class Reader(Generic[B]):
    """Reads one rank's share of the batches that the server makes from its files."""

    _return_tensors: TensorType = "np"
    _conversion: Conversion
    # Recorded when the reader is pickled, since a spawned worker cannot find these out for itself.
    _inherited_job: Job | None = None
    _inherited_accelerate: _loaders.Accelerate | None = None
    _is_read_ahead = False
    """Whether accelerate's loader is iterating. It reads a batch ahead, so the position is past what was trained."""
    _loaded_state: dict[str, Any] | None = None
    """What `load_state_dict` was last given."""
    _original: Any = None
    """In a trainer's copy, the user's object that it was copied from."""

    def __init__(
        self,
        tokenizer: Tokenizer,
        plan: Plan[B],
        parts: tuple[str, ...],
        remainder: Remainder,
        rank: int | None,
        world_size: int | None,
        progress: bool,
    ) -> None:
        if not isinstance(tokenizer, Tokenizer):
            raise TypeError(
                f"the tokenizer is a {type(tokenizer).__name__}, but must be tokenfeed's: Tokenizer.from_transformers "
                "serves one of transformers"
            )
        check_choice("remainder", remainder, ["pad", "drop", "uneven"])
        if (rank is None) != (world_size is None):
            raise ValueError("rank and world_size must be given together")
        tokenizer._plan_message(plan)  # So that a bad plan is reported where it was written.
        self._tokenizer = tokenizer
        self._connection = tokenizer._connection
        self._plan = plan
        self._parts = parts
        self._remainder = remainder
        self._given_rank = None if rank is None or world_size is None else (rank, world_size)
        self._progress = progress

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_inherited_job": self._job(), "_inherited_accelerate": _loaders.calling_accelerate()}

    def _job(self) -> Job | None:
        return Job.current() or self._inherited_job

    def _located(self, dataset: service_pb2.Dataset) -> service_pb2.Dataset:
        if self._connection.sidecar is not None:
            dataset.files[:] = [locate(pattern) for pattern in dataset.files]
        return dataset

    def _check_start(self, datasets: Iterable[service_pb2.Dataset]) -> _loaders.Accelerate | None:
        """Checks that an iteration may start. Returns the details of accelerate's loader, if one is iterating."""
        if any(map(reads_pairs, datasets)):
            self._tokenizer._check_plan_suits_pairs(self._plan)
        accelerate = _loaders.calling_accelerate() or self._inherited_accelerate
        if accelerate is not None and accelerate.processes > 1 and self._rank()[1] > 1:
            raise _loaders.refusal("accelerate would divide this rank's batches among the ranks again, and lose most")
        if accelerate is not None and isinstance(self._plan, Packing):
            warn(
                "accelerate's loader is reading packed batches, whose sequences see each other unless the model gets "
                "batch.model_inputs(model): tokenfeed.transformers.Trainer and tokenfeed.accelerate.Feed see to that"
            )
        self._is_read_ahead = accelerate is not None
        return accelerate

    def _check_position_is_known(self) -> None:
        # accelerate itself may ask, since it knows which batch the state belongs to.
        if self._is_read_ahead and _loaders.calling_accelerate() is None:
            raise _loaders.refusal("accelerate reads ahead, so this state would lose a batch")

    def _check_ranks_agree(self, reading: bytes, share: int, found: bytes) -> None:
        if self._rank()[1] > 1 and (job := self._job()) is not None:
            job.check_agrees(reading, share, found, in_worker=_loaders.worker_info() is not None)

    def _rank(self) -> tuple[int, int]:
        rank, world_size = self._given_rank or self._default_rank()
        if not 0 <= rank < world_size:
            raise ValueError(f"rank is {rank}, but must be from 0 to below world_size, {world_size}")
        return rank, world_size

    def _default_rank(self) -> tuple[int, int]:
        return int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))

    def _plan_message(self) -> service_pb2.BatchPlan:
        plan = self._tokenizer._plan_message(self._plan)
        self._conversion = narrow(plan, self._return_tensors)
        return plan

    def _batch(self, message: service_pb2.Batch) -> B:
        return cast(B, streamed_batch(message, self._conversion, self._parts))


def read_ahead(
    call: RetryingCall, attempt: Callable[[grpc.Channel], Iterable[T]]
) -> contextlib.closing[Generator[T, None, None]]:
    """Runs and retries `attempt` on another thread, and gives what it yields. Leaving the context cancels the call."""
    return contextlib.closing(prefetched(call.retry(attempt), call.cancel))


def request_json(request: Any) -> str:
    text: str = MessageToJson(request, preserving_proto_field_name=True)
    return text
