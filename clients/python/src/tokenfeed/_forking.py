"""Makes a fork safe for the parent's open calls, and for the child. Inside fork(), gRPC does two harmful things.

- It starts the child's threads before it closes the sockets that the child has inherited, and any read that was queued
  takes bytes out of the parent's streams. So for the length of a fork, the parent puts a socket that is never ready
  under the number of each of its own. Where those cannot be found, as without Linux's /proc, the channels are closed
  instead, and their calls resume.
- It wakes the threads that were waiting for a reply, which the child lacks, and may crash. So the thread that waits on
  each channel is first made to wait in Python.
"""

import contextlib
import ctypes
import functools
import os
import platform
import re
import socket
import struct
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

import grpc

from tokenfeed._reporting import warn

# A descriptor in an epoll set, with gRPC's events: edge-triggered reading and writing.
_WATCH = re.compile(r"^tfd: +(\d+) events: +(8000001d) data: +(\w+)", re.MULTILINE)
# Older ones poll inside fork(), where they would wait for ever on the socket that is never ready.
_OLDEST_SAFE_GRPC = (1, 86)
_MOST_SECONDS_TO_HOLD = 2
_EPOLL_CTL_MOD = 3
_EPOLL_EVENT = struct.Struct("=IQ" if platform.machine() == "x86_64" else "IQ")


class Client(Protocol):
    def channels_in_use(self) -> list[tuple[str, grpc.Channel]]: ...

    def drop_channels(self) -> None: ...


class _Watch(NamedTuple):
    epoll: int
    number: int
    event: bytes
    peer: str
    """How an address of the socket's server ends: with its path or its port."""


lock = threading.RLock()
"""Held during a fork, so that no channel is opened meanwhile."""
clients: "weakref.WeakSet[Client]" = weakref.WeakSet()
_restoring = contextlib.ExitStack()
_closing = contextlib.ExitStack()


@functools.cache
def keep_grpc_running() -> grpc.Channel:
    """Once its last channel is closed, gRPC shuts down in the background, and a fork meanwhile waits for ever.

    This channel is never used, so it never connects.
    """
    return grpc.insecure_channel(f"unix:{os.devnull}")


def _before() -> None:
    lock.acquire()
    in_use = {client: channels for client in list(clients) if (channels := client.channels_in_use())}
    if in_use and tuple(map(int, grpc.__version__.split(".")[:2])) < _OLDEST_SAFE_GRPC:
        warn(f"a fork while a stream is open may corrupt it with grpcio {grpc.__version__}: upgrade to 1.86 or later")
        return
    watches = list(_watches()) if in_use else []
    ours: set[_Watch] = set()
    for client, channels in in_use.items():
        if found := {watch for watch in watches if any(address.endswith(watch.peer) for address, _ in channels)}:
            ours |= found
            for _, channel in channels:
                _hold_waiting_thread(channel)
        else:
            client.drop_channels()
    if ours:
        never_ready = _never_ready()
        for watch in ours:
            with contextlib.suppress(OSError):  # gRPC has just closed it.
                _hide(watch, never_ready)


def _after(in_parent: bool) -> None:
    restoring, closing = _restoring.pop_all(), _closing.pop_all()
    try:
        with closing:
            if in_parent:
                restoring.close()
    finally:
        lock.release()


def _hold_waiting_thread(channel: grpc.Channel) -> None:
    """That thread runs the callbacks of calls that end, here of one whose deadline has passed before it is sent."""
    forking, is_held, may_go_on = threading.get_ident(), threading.Event(), threading.Event()
    ended_at_once = []

    def hold(call: object) -> None:
        if threading.get_ident() == forking:
            ended_at_once.append(call)
        else:
            is_held.set()
            may_go_on.wait()

    _restoring.callback(may_go_on.set)
    with contextlib.suppress(ValueError):  # Another thread has closed the channel.
        while True:
            call = channel.unary_unary("/tokenfeed.Client/Fork").future(b"", timeout=-1, wait_for_ready=True)
            call.add_done_callback(hold)
            if call not in ended_at_once:
                break
        is_held.wait(_MOST_SECONDS_TO_HOLD)


def _watches() -> Iterator[_Watch]:
    for link in Path("/proc/self/fd").glob("*"):
        with contextlib.suppress(OSError):
            if link.readlink().name != "anon_inode:[eventpoll]":
                continue
            for number, events, data in _WATCH.findall(Path("/proc/self/fdinfo", link.name).read_text()):
                with contextlib.suppress(OSError), _socket_at(int(number)) as found:
                    peer = found.getpeername()
                    name = f":{peer[1]}" if isinstance(peer, tuple) else Path(os.fsdecode(peer).lstrip("\0")).name
                    if name:
                        yield _Watch(
                            int(link.name), int(number), _EPOLL_EVENT.pack(int(events, 16), int(data, 16)), name
                        )


@contextlib.contextmanager
def _socket_at(number: int) -> Iterator[socket.socket]:
    borrowed = socket.socket(fileno=number)
    try:
        yield borrowed
    finally:
        borrowed.detach()


def _never_ready() -> int:
    """A socket with nothing to read, and no room to write."""
    near, _ = map(_closing.enter_context, socket.socketpair())
    near.setblocking(False)
    with contextlib.suppress(BlockingIOError):
        while True:
            near.send(bytes(1 << 16))
    return near.fileno()


def _hide(watch: _Watch, stand_in: int) -> None:
    def restore() -> None:
        with contextlib.suppress(OSError):  # As above.
            if os.path.sameopenfile(watch.number, stand_in):
                os.dup2(real, watch.number, inheritable=False)
                # gRPC may have answered an event on the stand-in, and so must be told again what is ready.
                ctypes.CDLL(None).epoll_ctl(watch.epoll, _EPOLL_CTL_MOD, watch.number, watch.event)

    real = os.dup(watch.number)
    _closing.callback(os.close, real)
    os.dup2(stand_in, watch.number, inheritable=False)
    _restoring.callback(restore)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before, after_in_parent=lambda: _after(True), after_in_child=lambda: _after(False))
