"""What many names in --tokenizers-file cost: at start-up, and to the one tokenizer that is busy."""

import contextlib
import itertools
import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil

from bench.contenders import DATA, WORK, require_same
from bench.cpu import cpu_seconds
from bench.report import table
from support.server import pb, serve

NAMES = 50
LARGE, SMALL = (DATA / "tokenizers" / name for name in ("llama3.1", "gpt2"))
BUDGET = "64MiB"
SETTLING_SECONDS = 4


def linked_copy(source, folder):
    folder.mkdir()
    for file in source.iterdir():
        (folder / file.name).symlink_to(file)
    return folder


def distinct_copy(source, folder, number):
    config = linked_copy(source, folder) / "tokenizer_config.json"
    config.unlink(missing_ok=True)  # It would be a link to the source's own.
    config.write_text(json.dumps({"model_max_length": 1024 + number}))
    return folder


@contextlib.contextmanager
def serve_listed(sources, *flags):
    """A server that has loaded `sources` from a file, as model-0, model-1 and so on."""
    with tempfile.NamedTemporaryFile("w", dir=WORK) as listing:
        listing.writelines(f"model-{number}={source}\n" for number, source in enumerate(sources))
        listing.flush()
        with serve({}, f"--tokenizers-file={listing.name}", *flags) as server:
            while len(server.stub.ListTokenizers(pb.ListTokenizersRequest()).tokenizers) < len(sources):
                if server.gauge("tokenfeed_tokenizers_failing"):
                    sys.exit("the server could not load all of its tokenizers")
                time.sleep(0.05)
            yield server


def collate_request(texts, number=0):
    options = {"options": {"fields": [pb.FIELD_IDS]}, "collation": {"unpadded": {}}}
    return pb.CollateRequest(tokenizer=f"model-{number}", inputs=[{"text": text} for text in texts], **options)


def ids(server, request):
    return server.stub.Collate(request).batch.input_ids.data


def start_up(folder, corpus, runs):
    cases = {
        "1 name": [LARGE],
        f"{NAMES} names for one folder": [LARGE] * NAMES,
        f"{NAMES} names for {NAMES} copies": [linked_copy(LARGE, folder / f"copy-{i}") for i in range(NAMES)],
    }
    passes, sample, answers = {case: [] for case in cases}, corpus.requests()[0][:1], set()
    for _, (case, sources) in itertools.product(range(runs), cases.items()):
        with serve_listed(sources) as server:
            pid = server.process.pid
            passes[case].append((psutil.Process(pid).memory_info().rss / 1e6, cpu_seconds(pid)))
            answers.update(ids(server, collate_request(sample, number)) for number in range(len(sources)))
    if len(answers) != 1:
        sys.exit("names for the same tokenizer gave different ids")
    rows = ((case, *map(median, zip(*figures, strict=True))) for case, figures in passes.items())
    table(f"Start-up with {LARGE.name} in --tokenizers-file", ["file", "resident MB", "CPU seconds"], rows)


def race(sources, settling, fresh):
    """Two servers, with the first source and with all, take turns. Gives their cache sizes and CPU seconds."""
    flag = f"--word-cache-bytes={BUDGET}"
    with serve_listed(sources[:1], flag) as alone, serve_listed(sources, flag) as crowded:
        servers, end = (alone, crowded), time.monotonic() + SETTLING_SECONDS
        for request in itertools.takewhile(lambda _: time.monotonic() < end, itertools.cycle(settling)):
            for server in servers:
                ids(server, request)
        before = [cpu_seconds(server.process.pid) for server in servers]
        for request in fresh:
            require_same("one tokenizer among many", ids(crowded, request), ids(alone, request))
        seconds = [cpu_seconds(server.process.pid) - start for server, start in zip(servers, before, strict=True)]
        return [server.gauge("tokenfeed_word_cache_bytes") for server in servers], seconds


def shared_budget(folder, corpus, runs):
    sources = [distinct_copy(SMALL, folder / f"distinct-{number}", number) for number in range(NAMES)]
    # The shares settle on one half of the documents, and the other half is timed.
    halves = ([texts[half::2] for texts in corpus.requests()] for half in (0, 1))
    settling, fresh = (list(map(collate_request, half)) for half in halves)
    megabytes = sum(len(each.text.encode()) for request in fresh for each in request.inputs) / 1e6

    def figures():
        sizes, (alone, crowded) = race(sources, settling, fresh)
        return *(size / 2**20 for size in sizes), megabytes / alone, megabytes / crowded, alone / crowded

    row = BUDGET, *map(median, zip(*(figures() for _ in range(runs)), strict=True))
    among = f"among {NAMES}"
    columns = ["budget", "all caches alone, MiB", f"all caches {among}, MiB", "alone", among, f"{among} ÷ alone"]
    title = f"A busy {SMALL.name}, alone and among distinct idle tokenizers, MB per CPU second of the server"
    table(title, columns, [row])


def measure(corpus, runs):
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        start_up(Path(folder), corpus, runs)
        shared_budget(Path(folder), corpus, runs)
