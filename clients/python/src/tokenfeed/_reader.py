"""What a data set and a mixture share: a rank, a stream that is read ahead and retried, and its batches."""

import contextlib
import os
from collections.abc import Callable, Generator, Iterable
from typing import Any, Generic, Literal, TypeAlias, TypeVar, cast

import grpc
from google.protobuf.json_format import MessageToJson

from tokenfeed._batches import B, TensorType, streamed_batch
from tokenfeed._choice import check_choice
from tokenfeed._connection import Operation
from tokenfeed._prefetch import prefetched
from tokenfeed._tokenizer import Tokenizer
from tokenfeed.v1 import service_pb2

Remainder: TypeAlias = Literal["pad", "drop", "uneven"]
T = TypeVar("T")


class Reader(Generic[B]):
    """Reads one rank's share of the batches that the server makes from its files."""

    _return_tensors: TensorType = "np"

    def __init__(
        self,
        tokenizer: Tokenizer,
        parts: tuple[str, ...],
        remainder: Remainder,
        rank: int | None,
        world_size: int | None,
        progress: bool,
    ) -> None:
        check_choice("remainder", remainder, ["pad", "drop", "uneven"])
        if (rank is None) != (world_size is None):
            raise ValueError("rank and world_size must be given together")
        self._connection = tokenizer._connection
        self._parts = parts
        self._remainder = remainder
        self._given_rank = None if rank is None or world_size is None else (rank, world_size)
        self._progress = progress

    def _rank(self) -> tuple[int, int]:
        rank, world_size = self._given_rank or self._default_rank()
        if not 0 <= rank < world_size:
            raise ValueError(f"rank is {rank}, but must be from 0 to below world_size, {world_size}")
        return rank, world_size

    def _default_rank(self) -> tuple[int, int]:
        return int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))

    def _batch(self, message: service_pb2.Batch) -> B:
        return cast(B, streamed_batch(message, self._return_tensors, self._parts))


def read_ahead(
    operation: Operation, attempt: Callable[[grpc.Channel], Iterable[T]]
) -> contextlib.closing[Generator[T, None, None]]:
    """What the attempts yield on another thread. Leaving the context cancels the call."""
    return contextlib.closing(prefetched(operation.retry(attempt), operation.cancel))


def request_json(request: Any) -> str:
    text: str = MessageToJson(request, preserving_proto_field_name=True)
    return text
