"""What a paused DecodeStream costs the server."""

import asyncio
import contextlib
import sys

import grpc
import psutil

from bench.fairness.clients import OPTIONS
from bench.report import table
from support.server import pb
from support.workloads import SERVICE

CELLS = [()]
STREAMS = 10_000
CONNECTIONS = 10
PROMPT_BYTES = 200


async def step(stream, request):
    await stream.write(request)
    return await stream.read()


async def hold(server, ids):
    """The growth of the server's resident memory, and of the bytes that it counts as in flight."""
    first = pb.DecodeStreamRequest(prompt_ids=ids[:-2], ids=ids[-2:-1]).SerializeToString()
    second = pb.DecodeStreamRequest(ids=ids[-1:]).SerializeToString()

    def usage():
        return psutil.Process(server.process.pid).memory_info().rss, server.gauge("tokenfeed_inflight_bytes")

    async with contextlib.AsyncExitStack() as stack:
        channels = [grpc.aio.insecure_channel(server.address, OPTIONS) for _ in range(CONNECTIONS)]
        methods = [(await stack.enter_async_context(each)).stream_stream(SERVICE + "DecodeStream") for each in channels]
        # What connections and a first call set up is not the streams' cost.
        (expected,) = {tuple([each async for each in method(iter([first, second]))][:2]) for method in methods}
        before = usage()
        groups, replies = [], set()
        for _ in range(STREAMS // CONNECTIONS):
            groups.append([method() for method in methods])
            replies.update(await asyncio.gather(*(step(stream, first) for stream in groups[-1])))
        await asyncio.sleep(1)
        after = usage()
        resumed = set()
        for group in groups:
            resumed.update(await asyncio.gather(*(step(stream, second) for stream in group)))
        if (replies, resumed) != ({expected[0]}, {expected[1]}):
            sys.exit("a paused stream did not go on as one that never paused")
    return [late - early for early, late in zip(before, after, strict=True)]


def measure(setting, _):
    with setting.serve("--max-streams=16384") as server:
        prompt = " ".join(setting.prose[:PROMPT_BYTES])[:PROMPT_BYTES]
        ids = server.stub.Encode(pb.EncodeRequest(inputs=[{"text": prompt}])).encodings[0].ids
        resident, counted = asyncio.run(hold(server, ids))
    columns = ["tokenizer", "resident MB in all", "resident KB each", "KB each counted as in flight"]
    row = setting.models[0].name, resident / 1e6, resident / 1e3 / STREAMS, counted / 1e3 / STREAMS
    table(f"{STREAMS:,} paused DecodeStream calls on {CONNECTIONS} connections", columns, [row])
