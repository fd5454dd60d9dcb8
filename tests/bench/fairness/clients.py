"""Clients that cost little: requests are serialized once, and replies are not parsed.

Each is called with a channel, makes one call, and returns the bytes that it stands for.
"""

import collections
import contextlib
import dataclasses
import multiprocessing
import secrets
import sys
import threading
import time

import grpc

from support.workloads import SERVICE, epoch_info, epoch_request

# A connection for each client, as separate programs would have.
OPTIONS = [("grpc.max_receive_message_length", -1), ("grpc.use_local_subchannel_pool", 1)]


def connect(address):
    return grpc.insecure_channel(address, OPTIONS)


@dataclasses.dataclass(frozen=True)
class Caller:
    method: str
    request: bytes

    def __call__(self, channel):
        channel.unary_unary(SERVICE + self.method)(self.request)
        return len(self.request)


@dataclasses.dataclass(frozen=True)
class Reader:
    request: bytes
    timeout: float | None = None

    def __call__(self, channel):
        return sum(map(len, channel.unary_stream(SERVICE + "ReadDataset")(self.request, timeout=self.timeout)))


class EpochLoader:
    """Before each load it changes a record in each megabyte of its file, so that no cache can serve any part."""

    STAMP_BYTES = 16

    def __init__(self, path, texts):
        self.files = [path.name]
        self.request = epoch_request(self.files, seed=1)
        self._path = path
        self._stamps = []
        self._fingerprint = None
        with path.open("wb") as file:
            for text in texts:
                if not self._stamps or file.tell() + len(text) >= self._stamps[-1] + 1_000_000:
                    self._stamps.append(file.tell())
                    file.write(b"0" * self.STAMP_BYTES + b" ")
                file.write(text.replace("\n", " ").encode() + b"\n")

    def __call__(self, channel):
        with self._path.open("r+b") as file:
            for position in self._stamps:
                file.seek(position)
                file.write(secrets.token_hex(self.STAMP_BYTES // 2).encode())
        info = epoch_info(channel.unary_stream(SERVICE + "ReadDataset")(self.request))
        assert info.fingerprint != self._fingerprint, "the server did not see that the file had changed"
        self._fingerprint = info.fingerprint
        return self._path.stat().st_size


def keep_calling(address, clients, pipe):
    """Until told to stop, and then answers with the count of each outcome."""
    outcomes = []

    def loop(client):
        channel = connect(address)
        while True:
            try:
                client(channel)
                outcomes.append("OK")
            except grpc.RpcError as error:
                outcomes.append(error.code().name)
                if error.code() != grpc.StatusCode.DEADLINE_EXCEEDED:
                    time.sleep(0.1)

    threads = [threading.Thread(target=loop, args=[client], daemon=True) for client in clients]
    for thread in threads:
        thread.start()
    pipe.send(None)
    pipe.recv()
    pipe.send(collections.Counter(outcomes[:] + ["CRASHED" for thread in threads if not thread.is_alive()]))
    pipe.recv()  # It is killed here: open calls could take long to end.


@contextlib.contextmanager
def running(address, clients):
    """Runs `clients` in another process, out of this one's GIL. Gives its id, and a counter to be filled at the end."""
    context = multiprocessing.get_context("spawn")
    pipe, theirs = context.Pipe()
    process = context.Process(target=keep_calling, args=(address, clients, theirs), daemon=True)
    process.start()
    theirs.close()
    outcomes = collections.Counter()
    try:
        pipe.recv()
        yield process.pid, outcomes
        pipe.send(None)
        outcomes.update(pipe.recv())
    finally:
        process.kill()
        process.join()
    # A server that rejects the load would look fair.
    if set(outcomes) - {"OK", "DEADLINE_EXCEEDED", "UNAVAILABLE"}:
        sys.exit(f"the load failed: {dict(outcomes)}")
