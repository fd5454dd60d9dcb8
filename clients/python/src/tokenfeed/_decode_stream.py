"""The text of one sequence, as it is generated."""

import queue
import weakref
from collections.abc import Generator, Iterator
from typing import Any

import grpc

from tokenfeed._connection import Connection, RetryingCall
from tokenfeed._inputs import id_list
from tokenfeed.v1 import service_pb2


class DecodeStream:
    """Made by `Tokenizer.decode_stream`. Its pieces, joined, are what `decode` gives for all the ids.

    It carries on on another replica if one goes away. It is for one thread at a time.
    """

    def __init__(self, connection: Connection, opening: service_pb2.DecodeStreamRequest) -> None:
        self._exchange = _Exchange(RetryingCall(connection), opening)
        self._pieces = self._exchange.pieces()
        self._close = weakref.finalize(self, self._pieces.close)

    @property
    def stop(self) -> str | int | None:
        """The stop string or id that has ended the text. After that, only `finish` may be called."""
        return self._exchange.stop

    def step(self, ids: Any) -> str:
        """The text that an id, or a list of ids, adds. It is "" while a character is incomplete."""
        return self._send(id_list(ids))

    def finish(self) -> str:
        """Ends the stream, and gives any text that it held back."""
        text = self._send(None) if self.stop is None else ""
        self._close()
        return text

    def __enter__(self) -> "DecodeStream":
        return self

    def __exit__(self, *exception: object) -> None:
        self._close()

    def _send(self, ids: list[int] | None) -> str:
        self._exchange.due = ids
        if (piece := next(self._pieces, None)) is None:
            raise ValueError("the decode stream has ended")
        if self.stop is not None:
            self._close()
        return piece


class _Exchange:
    """The call behind a `DecodeStream`. It sends a request for each piece, and retries if the server goes away."""

    def __init__(self, call: RetryingCall, opening: service_pb2.DecodeStreamRequest) -> None:
        self._call = call
        self._opening = opening
        """The first request. It gathers the ids that have been answered, so that a retry sends them again."""
        self.due: list[int] | None = None
        """The ids to send for the next piece, or None to end the stream."""
        self.stop: str | int | None = None

    def pieces(self) -> Generator[str, None, None]:
        return self._call.retry(self._attempt)

    def _attempt(self, channel: grpc.Channel) -> Iterator[str]:
        requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        requests.put(self._opening.SerializeToString())
        try:
            replies = self._call.stream(channel, "DecodeStream", iter(requests.get, None))
            next(replies)
            while True:
                ids = self.due
                requests.put(None if ids is None else service_pb2.DecodeStreamRequest(ids=ids).SerializeToString())
                reply = service_pb2.DecodeStreamResponse.FromString(next(replies))
                if (kind := reply.WhichOneof("stop")) is not None:
                    self.stop = getattr(reply, kind)
                self._opening.ids.extend(ids or ())
                self._call.progressed()
                yield reply.text
        finally:
            requests.put(None)
