"""How long a short call takes while every worker is busy with large ones."""

import contextlib
import multiprocessing
import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import psutil

from bench.report import table
from support.server import CHANNEL_OPTIONS, pb, serve

CALLS = 2000
CALLERS = 6
BULK_REQUESTS = 4  # Of the corpus, in one.


def keep_busy(address, request, policy, started, stop):
    os.sched_setscheduler(0, policy, os.sched_param(0))
    with grpc.insecure_channel(address, CHANNEL_OPTIONS) as channel, ThreadPoolExecutor(CALLERS) as callers:
        collate = channel.unary_unary("/tokenfeed.v1.TokenizerService/Collate")

        def call_until_stopped(_):
            while not stop.is_set():
                collate(request)
                started.set()

        list(callers.map(call_until_stopped, range(CALLERS)))


@contextlib.contextmanager
def bulk_load(address, texts, policy=os.SCHED_OTHER):
    request = pb.CollateRequest(inputs=[{"text": text} for text in texts], collation={"unpadded": {}})
    context = multiprocessing.get_context("spawn")
    started, stop = context.Event(), context.Event()
    load = context.Process(target=keep_busy, args=(address, request.SerializeToString(), policy, started, stop))
    load.start()
    try:
        assert started.wait(60)
        yield
    finally:
        stop.set()
        load.join()
    assert load.exitcode == 0


def short_calls(server, text):
    """The median and the 99th percentile in milliseconds, and the cores that the server used meanwhile."""
    process = psutil.Process(server.process.pid)
    process.cpu_percent()
    times = []
    for index in range(CALLS):
        request = pb.EncodeRequest(inputs=[{"text": text[200 * index :][:200]}])
        time.sleep(0.002)  # Calls in a row would mostly fall into the moments when the client has a core.
        start = time.perf_counter()
        server.stub.Encode(request)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times), statistics.quantiles(times, n=100)[-1], process.cpu_percent() / 100


def fairness(models, texts, runs):
    bulk = [text for request in texts[0].requests()[:BULK_REQUESTS] for text in request]
    text = " ".join(bulk)[: 200 * CALLS]

    def one_run(server, other):
        idle = short_calls(server, text)
        with bulk_load(server.address, bulk):
            busy = short_calls(server, text)
        with bulk_load(server.address, bulk, os.SCHED_IDLE):  # As if these clients had cores of their own.
            meek = short_calls(server, text)
        with bulk_load(other.address, bulk):  # What sharing the cores costs by itself.
            beside = short_calls(server, text)
        return *idle[:2], *busy, meek[1], beside[1]

    def row(model):
        with serve({model.name: model.file}) as server, serve({model.name: model.file}) as other:
            results = [one_run(server, other) for _ in range(runs)]
        return model.name, *map(statistics.median, zip(*results, strict=True))

    columns = ["tokenizer", "idle median", "idle p99", "busy median", "busy p99", "server's cores"]
    columns += ["p99, low-priority clients", "p99, another server busy"]
    table(f"A 200-byte Encode beside {CALLERS} bulk callers, ms", columns, map(row, [models[0], models[-1]]))
