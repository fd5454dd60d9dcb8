"""The whole server's cost in CPU time: beside other engines in process, and with many workers."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import NamedTuple

from bench.contenders import REFERENCE, reference_ids, require_same, run_peer
from bench.core import UNSUPPORTED, WRONG
from bench.cpu import cpu_seconds
from bench.report import table
from support.server import pb, serve

FIELDS = {"ids": [pb.FIELD_IDS], "offsets": [pb.FIELD_IDS, pb.FIELD_OFFSETS]}
# Enough that the server never sleeps between calls, as an engine in process does not.
CALLS_AT_ONCE = 4
MANY_WORKERS = 64


class Pass(NamedTuple):
    speed: float  # In MB of text for each CPU second.
    busy_threads: int  # Those that ran for 0.2 ms or more, which is about one slice.


def nanoseconds_by_thread(pid):
    return {each: int(each.read_text().split()[0]) for each in Path(f"/proc/{pid}/task").glob("*/schedstat")}


def requests_for(corpus, mode, megabytes):
    options = {"fields": FIELDS[mode], "add_special_tokens": False}
    parts = corpus.requests()
    return [
        pb.CollateRequest(
            inputs=[{"text": text} for texts in parts[at : at + megabytes] for text in texts],
            options=options,
            collation={"unpadded": {}},
        )
        for at in range(0, len(parts), megabytes)
    ]


def first_pass(model, corpus, mode="ids", at_once=CALLS_AT_ONCE, flags=(), megabytes=1, after=()):
    """Of a new server over the corpus, once it has been through the corpora in `after`."""
    requests = requests_for(corpus, mode, megabytes)
    with serve({model.name: model.file}, *flags) as server, ThreadPoolExecutor(at_once) as callers:
        for other in after:
            list(callers.map(server.stub.Collate, requests_for(other, mode, megabytes)))
        pid = server.process.pid
        before, start = nanoseconds_by_thread(pid), cpu_seconds(pid)
        ids = list(callers.map(lambda request: server.stub.Collate(request).batch.input_ids.data, requests))
        seconds, now = cpu_seconds(pid) - start, nanoseconds_by_thread(pid)
    require_same(f"{model.name} through the server", b"".join(ids), reference_ids(model, corpus))
    return Pass(corpus.size / 1e6 / seconds, sum(now[each] - before.get(each, 0) >= 2e5 for each in now))


def beside_gigatoken(model, corpus, runs):
    passes = [
        (first_pass(model, corpus), first_pass(model, corpus, at_once=1), run_peer("gigatoken", model, corpus))
        for _ in range(runs)
    ]
    busy, single, peer = zip(*passes, strict=True)
    ours = [median(done.speed for done in side) for side in (busy, single)]
    if None in peer or not reference_ids(model, corpus).startswith(peer[0].result):
        return *ours, UNSUPPORTED if None in peer else WRONG, UNSUPPORTED, UNSUPPORTED
    theirs = median(done.speed for done in peer)
    return *ours, theirs, *(speed / theirs for speed in ours)


def beside_reference(model, corpus, runs):
    figures = []
    for mode in FIELDS:
        passes = [
            (first_pass(model, corpus, mode).speed, run_peer(REFERENCE, model, corpus, mode).speed) for _ in range(runs)
        ]
        ours, theirs = map(median, zip(*passes, strict=True))
        figures += [ours, theirs, ours / theirs]
    return figures


def collate(models, texts, runs):
    columns = ["tokenizer", "corpus", f"{CALLS_AT_ONCE} calls at once", "1 call at a time", "gigatoken"]
    rows = ((model.name, corpus.name, *beside_gigatoken(model, corpus, runs)) for model in models for corpus in texts)
    table("Collate, MB per CPU second of the server", [*columns, f"ratio, {CALLS_AT_ONCE} at once", "ratio, 1"], rows)
    columns = ["tokenizer", "ids", "encode_batch_fast", "ratio", "with offsets", "encode_batch", "ratio "]
    rows = ((model.name, *beside_reference(model, texts[0], runs)) for model in models)
    table(f"Collate of {texts[0].name} beside {REFERENCE}, MB per CPU second", columns, rows)


def many_workers(models, texts, runs):
    def row(model):
        # A call of 4 MB has a slice for every worker. The other corpora first give each thread its memory.
        passes = [
            [
                first_pass(model, texts[0], flags=[f"--threads={count}"], megabytes=4, after=texts[1:])
                for count in (1, MANY_WORKERS)
            ]
            for _ in range(runs)
        ]
        one, many = (median(done.speed for done in side) for side in zip(*passes, strict=True))
        return model.name, one, many, many / one, min(done.busy_threads for _, done in passes)

    columns = ["tokenizer", "--threads 1", f"--threads {MANY_WORKERS}", "ratio", "threads that worked"]
    table(f"Collate of {texts[0].name}, MB per CPU second of the server", columns, map(row, models))
