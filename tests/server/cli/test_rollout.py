"""Replicas that are restarted in turn, behind a client that has only gRPC's own balancing and retries."""

import contextlib
import itertools
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc

from support.programs import REFERENCE, TOKENIZER, get, loopback, running, stub_of, wait_until
from support.retries import RETRY_OPTIONS
from support.server import BINARY, CHANNEL_OPTIONS, pb, services


def call_until(stop, stub):
    for count in itertools.count():
        if stop.is_set():
            return
        text = f"Call number {count}. " * (1 + count % 7 * 100)
        copies = 1 + (256 << 10) // len(text) if count % 7 == 6 else 1  # Past gRPC's default buffer for retries.
        reply = stub.Encode(pb.EncodeRequest(inputs=[{"text": text}] * copies), timeout=60)
        assert reply.encodings[-1].ids == REFERENCE.encode(text).ids


def calls_served(metrics_address):
    found = re.search(r'calls_total\{code="OK",method="Encode"\} (\d+)', get(f"http://{metrics_address}/metrics"))
    return int(found[1]) if found else 0


def test_no_call_fails_while_replicas_restart_in_turn():
    replicas = {loopback(): loopback() for _ in range(3)}
    stop = threading.Event()
    with contextlib.ExitStack() as stack:

        def start(address):
            flags = ["--tokenizer", TOKENIZER, "--listen", address, "--metrics-listen", replicas[address]]
            process = stack.enter_context(running(BINARY, "serve", *flags))
            with stub_of(address):
                return process

        def wait_for_traffic(address):
            wait_until(lambda: calls_served(replicas[address]) >= 30 or any(caller.done() for caller in callers))

        processes = {address: start(address) for address in replicas}
        options = [*CHANNEL_OPTIONS, *RETRY_OPTIONS]
        channel = stack.enter_context(grpc.insecure_channel("ipv4:" + ",".join(replicas), options))
        pool = stack.enter_context(ThreadPoolExecutor(4))
        stack.callback(stop.set)
        callers = [pool.submit(call_until, stop, services.TokenizerServiceStub(channel)) for _ in range(4)]
        for address, process in processes.items():
            wait_for_traffic(address)
            process.terminate()
            assert process.wait(30) == 0
            start(address)
            wait_for_traffic(address)
        stop.set()
        for caller in callers:
            caller.result()
