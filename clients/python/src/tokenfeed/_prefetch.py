"""Reading ahead of a consumer, on another thread."""

import os
import queue
import threading
from collections.abc import Callable, Generator, Iterable
from typing import TypeVar

from tokenfeed._connection import INHERITED

T = TypeVar("T")

_DEPTH = 4


def prefetched(items: Iterable[T], cancel: Callable[[], None]) -> Generator[T, None, None]:
    """Yields `items`, which another thread reads ahead, and raises any exception that reading them raises.

    `cancel` is called when the generator ends or is closed, and must unblock that thread if it waits for an item.
    """
    ready: queue.SimpleQueue[tuple[T] | BaseException | None] = queue.SimpleQueue()
    room = threading.Semaphore(_DEPTH)
    closed, process = threading.Event(), os.getpid()

    def read() -> None:
        try:
            for item in items:
                room.acquire()
                if closed.is_set():
                    return
                ready.put((item,))
            ready.put(None)
        except BaseException as error:
            ready.put(error)

    threading.Thread(target=read, name="tokenfeed-prefetch", daemon=True).start()
    try:
        while (entry := ready.get()) is not None:
            if isinstance(entry, BaseException):
                raise entry
            room.release()
            yield entry[0]
            if os.getpid() != process:
                raise RuntimeError(INHERITED)
    finally:
        if os.getpid() == process:  # In a fork, the other thread may have left any of these locked.
            closed.set()
            room.release()
            cancel()
