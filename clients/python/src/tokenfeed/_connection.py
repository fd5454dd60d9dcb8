"""Channels to a server's replicas, and the retrying of calls over them."""

import dataclasses
import itertools
import json
import os
import random
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import grpc

T = TypeVar("T")

_SERVICE = "/tokenfeed.v1.TokenizerService/"
_DEFAULT_ADDRESS = "127.0.0.1:50051"
_OPTIONS = (
    # The server has the limits, and names the flag when one is passed.
    ("grpc.max_send_message_length", -1),
    ("grpc.max_receive_message_length", -1),
    ("grpc.service_config", json.dumps({"loadBalancingConfig": [{"round_robin": {}}]})),
    # gRPC's defaults would take minutes to notice a replica that has come back.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    # Without pings, a stream would wait for ever on a machine that has vanished.
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.http2.max_pings_without_data", 0),
    # A forked worker must not find its parent's connection in gRPC's global pool.
    ("grpc.use_local_subchannel_pool", 1),
)
# A call that reaches a server just as it shuts down is CANCELLED by gRPC there.
_RETRIED = ("UNAVAILABLE", "CANCELLED")
# Apart from the generator that a training job seeds, which would send all its ranks to one replica.
_random = random.SystemRandom()


class Error(Exception):
    """A call failed. `code` is the name of its gRPC status, such as "NOT_FOUND"."""

    def __init__(self, message: str, code: str = "UNKNOWN") -> None:
        super().__init__(message)
        self.code = code


@dataclasses.dataclass(frozen=True, kw_only=True)
class Tls:
    """PEM files for TLS, read by each process when it first connects."""

    ca: str | os.PathLike[str] | None = None
    """The authority that signed the server's certificate. Default: gRPC's public ones."""
    cert: str | os.PathLike[str] | None = None
    """With `key`, the client's own certificate, for mutual TLS."""
    key: str | os.PathLike[str] | None = None
    server_name: str | None = None
    """The name in the server's certificate, if the address is not."""

    def __post_init__(self) -> None:
        if (self.cert is None) != (self.key is None):
            raise ValueError("cert and key must be given together")


class Connection:
    """Connects on first use in each process. Safe to share between threads, and to pickle."""

    def __init__(
        self,
        address: str | Sequence[str] | None,
        tls: Tls | None,
        token: str | None,
        wait: float,
        timeout: float | None,
    ) -> None:
        if address is not None and not address:
            raise ValueError("address is empty")
        self._addresses = [address] if isinstance(address, str) else list(address or ())
        self._tls = tls
        self.metadata = () if token is None else (("authorization", f"Bearer {_checked_token(token)}"),)
        self.wait = wait
        self._timeout = timeout
        # By process id. A forked child must neither use its parent's channels nor close them.
        self._channels: dict[int, tuple[list[tuple[str, grpc.Channel]], Iterator[int]]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_channels": {}}

    def replicas(self) -> list[tuple[str, grpc.Channel]]:
        """Each address with its channel, in the order in which the next call should try them."""
        if (opened := self._channels.get(os.getpid())) is None:
            addresses = self._addresses or [os.environ.get("TOKENFEED_SERVER") or _DEFAULT_ADDRESS]
            channels = [(address, self._open(address)) for address in addresses]
            opened = self._channels.setdefault(os.getpid(), (channels, itertools.count(_random.getrandbits(16))))
        channels, turns = opened
        first = next(turns) % len(channels)
        return channels[first:] + channels[:first]

    def is_open(self, channel: grpc.Channel) -> bool:
        """Whether a channel from `replicas` is still this process's to use."""
        opened = self._channels.get(os.getpid())
        return opened is not None and any(channel is known for _, known in opened[0])

    def call(self, method: str, request: Any) -> bytes:
        """The serialized reply to a unary call."""
        message = request.SerializeToString()

        def attempt(channel: grpc.Channel) -> Iterator[bytes]:
            yield channel.unary_unary(_SERVICE + method)(message, metadata=self.metadata, timeout=self._timeout)

        (reply,) = Operation(self).retry(attempt)
        return reply

    def close(self) -> None:
        if opened := self._channels.pop(os.getpid(), None):
            for _, channel in opened[0]:
                channel.close()

    def _open(self, address: str) -> grpc.Channel:
        if (tls := self._tls) is None:
            return grpc.insecure_channel(address, _OPTIONS)
        files = (None if path is None else Path(path).read_bytes() for path in (tls.ca, tls.key, tls.cert))
        name = [("grpc.ssl_target_name_override", tls.server_name)] if tls.server_name else []
        return grpc.secure_channel(address, grpc.ssl_channel_credentials(*files), [*_OPTIONS, *name])


def _checked_token(token: str) -> str:
    token = token.lstrip("\ufeff").strip()  # As it comes from a file.
    if not (token and token.isascii() and token.isprintable()):
        raise ValueError("token must be one line of printable ASCII")
    return token


class Operation:
    """A call, with the further attempts that it takes while the server is unavailable. Any thread may cancel it."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._cancelled = threading.Event()
        self._call: Any = None
        self._failures = 0
        self._failing_since = 0.0

    def retry(self, attempt: Callable[[grpc.Channel], Iterable[T]]) -> Generator[T, None, None]:
        """Yields from attempts until one ends. Each must carry on from what those before it yielded."""
        replicas = self._connection.replicas()
        for address, channel in itertools.cycle(replicas):
            if not self._connection.is_open(channel):
                raise Error("the tokenizer was closed", "CANCELLED")
            try:
                yield from attempt(channel)
                return
            except grpc.RpcError as error:
                code, details = error.code().name, error.details()
            finally:
                self._end_call()
            if code not in _RETRIED or self._cancelled.is_set() or not self._connection.is_open(channel):
                raise Error(f"{details} ({code} from {address})", code)
            if self._failures == 0:
                self._failing_since = time.monotonic()
            self._failures += 1
            rounds, within_round = divmod(self._failures, len(replicas))
            if within_round == 0:
                left = self._failing_since + self._connection.wait - time.monotonic()
                if left <= 0:
                    where = ", ".join(address for address, _ in replicas)
                    message = f"no server was available at {where} for {self._connection.wait:g} s: {details}"
                    raise Error(message, "UNAVAILABLE")
                self._cancelled.wait(min(left, 0.02 * 2 ** min(rounds, 5) * _random.uniform(0.5, 1.5)))

    def stream(self, channel: grpc.Channel, method: str, requests: bytes | Iterator[bytes]) -> Iterator[bytes]:
        """Starts an attempt's call, with one serialized request or a stream of them."""
        start = channel.unary_stream if isinstance(requests, bytes) else channel.stream_stream
        replies: Iterator[bytes] = start(_SERVICE + method)(requests, metadata=self._connection.metadata)
        self._call = replies
        if self._cancelled.is_set():
            self._call.cancel()
        return replies

    def progressed(self) -> None:
        """Gives the next failure the whole of the connection's `wait` again."""
        self._failures = 0

    def cancel(self) -> None:
        self._cancelled.set()
        self._end_call()

    def _end_call(self) -> None:
        # An iterator that is open at exit is closed after gRPC's modules have been emptied.
        if self._call is not None and not sys.is_finalizing():
            self._call.cancel()
