"""Channels to a server's replicas, and the retrying of calls over them."""

import dataclasses
import itertools
import json
import os
import random
import re
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import grpc

from tokenfeed import _forking
from tokenfeed._reporting import Error, log, printable
from tokenfeed._sidecar import Sidecar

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
_LOOPBACK = re.compile(r"(\w+:/*)?(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])(:\d+)?", re.IGNORECASE)
_NO_CONNECTION = re.compile("all (addresses|backends)")  # In gRPC's words, as opposed to a busy server's.
_SECONDS_UNTIL_WARNING = 2
_HOW_TO_START = (
    "To start one, run `tokenfeed serve --tokenizer MODEL`, or use tokenfeed.Tokenizer.from_pretrained(MODEL), which "
    "starts its own"
)
INHERITED = "this iterator was begun before a fork, and only the parent can go on with it"
# A call that reaches a server just as it shuts down is CANCELLED by gRPC there.
_RETRIED = ("UNAVAILABLE", "CANCELLED")
# Apart from the generator that a training job seeds, which would send all its ranks to one replica.
_random = random.SystemRandom()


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

    sidecar: Sidecar | None = None
    """The private server at the address, which lasts as long as this does."""
    closings = 0
    """How many times close() was called. A call that sees it change is not retried."""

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
        with _forking.lock:
            if (opened := self._channels.get(os.getpid())) is None:
                addresses = self._addresses or [os.environ.get("TOKENFEED_SERVER") or _DEFAULT_ADDRESS]
                channels = [(address, self._open(address)) for address in addresses]
                opened = self._channels[os.getpid()] = (channels, itertools.count(_random.getrandbits(16)))
                _forking.clients.add(self)
                _forking.keep_grpc_running()
        channels, turns = opened
        first = next(turns) % len(channels)
        return channels[first:] + channels[:first]

    def is_open(self, channel: grpc.Channel) -> bool:
        """Whether a channel from `replicas` is still this process's to use."""
        opened = self._channels.get(os.getpid())
        return opened is not None and any(channel is known for _, known in opened[0])

    def call(self, method: str, request: Any) -> bytes:
        """The serialized reply to a unary call."""
        return self.exchange(method, request.SerializeToString())

    def exchange(self, method: str, request: bytes) -> bytes:
        """`call`, with a request that is serialized already."""

        def send(channel: grpc.Channel) -> bytes:
            reply: bytes = channel.unary_unary(_SERVICE + method)(request, self._timeout, self.metadata)
            return reply

        # Nearly every call needs only one attempt, and is spared the setting up of more.
        closings, replicas = self.closings, self.replicas()
        try:
            return send(replicas[0][1])
        except (grpc.RpcError, ValueError) as error:
            failures = {replicas[0][1]: error}

        def attempt(channel: grpc.Channel) -> Iterator[bytes]:
            if channel in failures:
                raise failures.pop(channel)
            yield send(channel)

        (reply,) = RetryingCall(self).resume(attempt, closings, replicas)
        return reply

    def close(self) -> None:
        self.closings += 1
        self.drop_channels()

    def channels_in_use(self) -> list[tuple[str, grpc.Channel]]:
        opened = self._channels.get(os.getpid())
        return opened[0] if opened else []

    def drop_channels(self) -> None:
        """Open calls make a further attempt, on new ones."""
        if opened := self._channels.pop(os.getpid(), None):
            for _, channel in opened[0]:
                channel.close()

    def _open(self, address: str) -> grpc.Channel:
        # A proxy would take a loopback address for its own.
        options = [*_OPTIONS, ("grpc.enable_http_proxy", int(not _LOOPBACK.fullmatch(address)))]
        if (tls := self._tls) is None:
            return grpc.insecure_channel(address, options)
        files = (None if path is None else Path(path).read_bytes() for path in (tls.ca, tls.key, tls.cert))
        name = [("grpc.ssl_target_name_override", tls.server_name)] if tls.server_name else []
        return grpc.secure_channel(address, grpc.ssl_channel_credentials(*files), [*options, *name])


def _checked_token(token: str) -> str:
    token = token.lstrip("\ufeff").strip()  # As it comes from a file.
    if not (token and token.isascii() and token.isprintable()):
        raise ValueError("token must be one line of printable ASCII")
    return token


class RetryingCall:
    """A call, with the further attempts that it takes while the server is unavailable. Any thread may cancel it."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._cancelled = threading.Event()
        self._call: Any = None
        self._process = os.getpid()
        self._failures = 0
        self._failing_since = 0.0
        self._has_warned = False

    def retry(self, attempt: Callable[[grpc.Channel], Iterable[T]]) -> Generator[T, None, None]:
        """Yields from attempts until one ends. Each must carry on from what those before it yielded."""
        yield from self.resume(attempt, self._connection.closings, self._connection.replicas())

    def resume(
        self, attempt: Callable[[grpc.Channel], Iterable[T]], closings: int, replicas: list[tuple[str, grpc.Channel]]
    ) -> Generator[T, None, None]:
        """`retry`, for a call that began when the connection had these `closings` and `replicas`."""
        for turn in itertools.count():
            if self._connection.closings != closings:
                raise Error("the tokenizer was closed", "CANCELLED")
            if not self._connection.is_open(replicas[0][1]):
                replicas = self._connection.replicas()
            address, channel = replicas[turn % len(replicas)]
            try:
                for item in attempt(channel):
                    yield item
                    self._check_is_not_inherited()
                return
            except grpc.RpcError as error:
                code, details = error.code().name, printable(error.details() or "")
            except ValueError:  # gRPC's word for a channel that is closed.
                if self._connection.is_open(channel):
                    raise
                continue
            finally:
                self._end_call()
            if code not in _RETRIED or self._cancelled.is_set() or self._connection.closings != closings:
                raise Error(f"{details} ({code} from {address})", code)
            if not self._connection.is_open(channel):
                continue
            if self._failures == 0:
                self._failing_since, self._has_warned = time.monotonic(), False
            self._failures += 1
            rounds, within_round = divmod(self._failures, len(replicas))
            if within_round == 0:
                self._pause(rounds, ", ".join(address for address, _ in replicas), details)

    def _check_is_not_inherited(self) -> None:
        if self._call is not None and self._process != os.getpid():
            raise RuntimeError(INHERITED)

    def _pause(self, rounds: int, where: str, details: str) -> None:
        """Waits before all replicas are tried again, or gives up."""
        if self._connection.sidecar is not None:
            self._connection.sidecar.check_is_running()
        waited, patience = time.monotonic() - self._failing_since, self._connection.wait
        cause = f"{details}. {_HOW_TO_START}" if _NO_CONNECTION.search(details) else details
        if waited >= patience:
            raise Error(f"no server was available at {where} for {patience:g} s: {cause}", "UNAVAILABLE")
        if waited >= _SECONDS_UNTIL_WARNING and not self._has_warned:
            self._has_warned = True
            log(f"no server is available at {where}; trying for {patience:g} s in all: {cause}")
        self._cancelled.wait(min(patience - waited, 0.02 * 2 ** min(rounds, 5) * _random.uniform(0.5, 1.5)))

    def stream(self, channel: grpc.Channel, method: str, requests: bytes | Iterator[bytes]) -> Iterator[bytes]:
        """Starts an attempt's call, with one serialized request or a stream of them."""
        start = channel.unary_stream if isinstance(requests, bytes) else channel.stream_stream
        replies: Iterator[bytes] = start(_SERVICE + method)(requests, metadata=self._connection.metadata)
        self._call, self._process = replies, os.getpid()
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
        if self._call is not None and self._process == os.getpid() and not sys.is_finalizing():
            self._call.cancel()
