"""StreamBatches over an iterable. If its replica goes away, it either carries on exactly or raises.

Without `max_delay`, the server's replies follow from the plan and the inputs alone. So a broken stream is sent again
from its start, and the replies that were already delivered are checked against their checksum and passed over.
"""

import asyncio
import concurrent.futures
import itertools
import os
import threading
import zlib
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Generator, Iterable, Iterator, Sequence, Sized
from typing import Any, Generic, TypeAlias, cast

import grpc

from tokenfeed._batches import B, TensorType, check_tensor_type, narrow, streamed_batch
from tokenfeed._connection import Connection, RetryingCall
from tokenfeed._inputs import Columns, Input, OnSkip, check_inputs, column_names, to_message, wants_labels
from tokenfeed._reporting import Error, printable
from tokenfeed._tables import check_names_no_files, records_of
from tokenfeed._unlabelled import report_unlabelled
from tokenfeed.v1 import encoding_pb2, service_pb2

Inputs: TypeAlias = Iterable[Input] | os.PathLike[str] | Sequence[os.PathLike[str]]

_REQUEST_INPUTS = 256
_REQUEST_BYTES = 1 << 20
# How much of a source that can be read only once is kept, to be sent again.
_KEPT_BYTES = 64 << 20


def _can_be_read_again(inputs: object) -> bool:
    """Whether iterating again starts over. A length is no proof: a progress bar around a generator has one too."""
    indexed = isinstance(inputs, Sized) and hasattr(inputs, "__getitem__")
    return isinstance(inputs, os.PathLike) or (indexed and not isinstance(inputs, Iterator | AsyncIterable))


class _Recording:
    """Keeps the requests made from a source that can be read only once, so that a retry can send them again.

    An earlier attempt's thread may still be waiting on the source, so reading it takes a lock.
    """

    def __init__(self, requests: Iterator[bytes]) -> None:
        self._requests = requests
        self._lock = threading.Lock()
        self._kept: list[bytes] | None = []
        self._count = 0
        self._bytes = 0

    def check_whole(self) -> None:
        if self._kept is None:
            raise Error(
                f"the connection was lost, and the stream cannot resume: its inputs are past {_KEPT_BYTES >> 20} MiB "
                "and can be read only once. A list, an indexed data set or a Parquet file can always be resumed",
                "UNAVAILABLE",
            )

    def __iter__(self) -> Iterator[bytes]:
        for position in itertools.count():
            if (request := self._recall(position) or self._read(position)) is None:
                return
            yield request

    def _recall(self, position: int) -> bytes | None:
        kept = self._kept
        return kept[position] if kept is not None and position < len(kept) else None

    def _read(self, position: int) -> bytes | None:
        with self._lock:
            if position < self._count:
                self.check_whole()
                return self._recall(position)
            if (request := next(self._requests, None)) is not None:
                self._count += 1
                self._bytes += len(request)
                if self._kept is not None and self._bytes <= _KEPT_BYTES:
                    self._kept.append(request)
                else:
                    self._kept = None
            return request


class _AsyncSource:
    """An asynchronous iterable, read in the running loop on behalf of another thread."""

    def __init__(self, inputs: AsyncIterable[Input], at_a_time: int) -> None:
        self._inputs = aiter(inputs)
        self._at_a_time = at_a_time
        self._loop = asyncio.get_running_loop()
        self._task: asyncio.Task[Any] | None = None
        self._closed = False

    def __iter__(self) -> Iterator[Input]:
        while not self._closed:
            taken: list[Input] = []
            error = asyncio.run_coroutine_threadsafe(self._take(taken), self._loop).exception()
            yield from taken
            if error is not None:
                raise error
            if len(taken) < self._at_a_time:
                return

    async def _take(self, taken: list[Input]) -> None:
        self._task = asyncio.current_task()
        while not self._closed and len(taken) < self._at_a_time:
            try:
                taken.append(await anext(self._inputs))
            except StopAsyncIteration:
                return

    def close(self) -> None:
        self._closed = True
        if self._task is not None:
            self._task.cancel()


class Stream(Generic[B]):
    """One stream of batches. Call either `batches` or `async_batches`, once. The constructor checks the arguments."""

    def __init__(
        self,
        connection: Connection,
        inputs: Inputs | AsyncIterable[Input],
        opening: service_pb2.StreamBatchesRequest,
        columns: Columns,
        return_tensors: TensorType,
        on_skip: OnSkip,
        on_first_pair: Callable[[], None],
    ) -> None:
        check_inputs(inputs)
        check_names_no_files(inputs)
        column_names(columns)
        check_tensor_type(return_tensors)
        self._call = RetryingCall(connection)
        self._inputs: Any = inputs
        self._opening = opening
        self._columns = columns
        self._conversion = narrow(opening.plan, return_tensors)
        self._on_skip = on_skip
        self._on_first_pair = on_first_pair
        # With max_delay, send each input at once, since the server cannot count the time that it waited here.
        self._request_inputs = 1 if opening.max_delay_ms else _REQUEST_INPUTS
        self._recording = None if _can_be_read_again(inputs) else _Recording(self._requests())
        self._source_error: BaseException | None = None
        self._skip_reasons: dict[int, str] = {}
        self._delivered = 0
        self._checksum = 0

    def batches(self) -> Generator[B, None, None]:
        for reply in self._call.retry(self._attempt):
            response = service_pb2.StreamBatchesResponse.FromString(reply)
            if response.HasField("batch"):
                report_unlabelled(response.batch)
                yield cast(B, streamed_batch(response.batch, self._conversion))
            elif response.HasField("skipped"):
                index = response.skipped.index
                self._on_skip(index, self._skip_reasons.pop(index, response.skipped.reason))
        if self._source_error is not None:
            raise self._source_error

    async def async_batches(self) -> AsyncGenerator[B, None]:
        if isinstance(self._inputs, AsyncIterable):
            self._inputs = _AsyncSource(self._inputs, self._request_inputs)
        batches = self.batches()
        # Not the loop's own pool, which a few idle streams would use up.
        thread = concurrent.futures.ThreadPoolExecutor(1, "tokenfeed-stream")
        try:
            while (batch := await asyncio.wrap_future(thread.submit(next, batches, None))) is not None:
                yield batch
        finally:
            self._call.cancel()
            thread.shutdown(wait=False)
            if isinstance(self._inputs, _AsyncSource):
                self._inputs.close()

    def _attempt(self, channel: grpc.Channel) -> Iterator[bytes]:
        if self._recording is not None:
            self._recording.check_whole()
        replies = self._call.stream(channel, "StreamBatches", self._send())
        checksum = 0
        for reply in itertools.islice(replies, self._delivered):
            checksum = zlib.crc32(reply, checksum)
        if checksum != self._checksum:
            raise Error(
                "the connection was lost, and the stream cannot resume: sent again, it gave other batches than before",
                "UNAVAILABLE",
            ) from self._source_error
        for reply in replies:
            self._delivered += 1
            self._checksum = zlib.crc32(reply, self._checksum)
            self._call.progressed()
            yield reply

    def _send(self) -> Iterator[bytes]:
        """Yields the requests. It runs on gRPC's thread, which would swallow an exception, so errors are stored."""
        yield self._opening.SerializeToString()
        try:
            yield from self._recording or self._requests()
        except Error as error:
            self._source_error = error

    def _requests(self) -> Iterator[bytes]:
        request, size = service_pb2.StreamBatchesRequest(), 0
        try:
            for message in self._messages():
                request.inputs.append(message)
                size += message.ByteSize()
                if len(request.inputs) == self._request_inputs or size >= _REQUEST_BYTES:
                    yield request.SerializeToString()
                    request, size = service_pb2.StreamBatchesRequest(), 0
        except GeneratorExit:
            raise
        except BaseException as error:
            # `batches` raises it, after yielding the batches of the inputs that came before it.
            self._source_error = error
        if request.inputs:
            yield request.SerializeToString()

    def _messages(self) -> Iterator[encoding_pb2.Input]:
        labelled, saw_pair = wants_labels(self._opening.plan), False
        for index, value in enumerate(records_of(self._inputs, self._columns)):
            try:
                message = to_message(value, self._columns, labelled)
            except (TypeError, ValueError) as error:
                if not self._opening.plan.skip_bad_inputs:
                    raise ValueError(printable(f"input {index}: {error}")) from None
                # Send an empty input in its place: the server skips it, and later inputs keep their indices.
                self._skip_reasons[index], message = str(error), encoding_pb2.Input()
            if not saw_pair and message.HasField("pair"):
                saw_pair = True
                self._on_first_pair()
            yield message
