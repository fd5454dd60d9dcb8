"""ReadDataset on generated JSON Lines: the first read, a resume, many ranks, and memory."""

import json
import os
import random
import re
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import grpc

from bench import corpus
from bench.contenders import WORK, run_core
from bench.cpu import cpu_seconds
from bench.report import table
from support.server import pb, serve

DEFAULT_GB = 2.0
FILES = 10
THREADS = 2
RANKS = 64
PLAN = {
    "packing": {"max_length": 2048, "append_eos": True},
    "batch_size": 8,
    "options": {"fields": [pb.FIELD_IDS]},
}


def cut_records(source):
    """The corpus, in records of some 2 KB whose lengths vary as documents' do."""
    text, lengths = "\n".join(text for texts in source.requests() for text in texts), random.Random(1)
    records, start = [], 0
    while start < len(text):
        end = start + 1 + int(lengths.lognormvariate(7.1, 1))
        records.append(text[start:end])
        start = end
    return records


def write_file(path, lines, size, seed):
    """Writes about `size` bytes of the lines, shuffled anew whenever they run out. Returns their indices."""
    order, chosen = random.Random(seed), []
    with path.open("wb", buffering=1 << 20) as file:
        while size > 0:
            for index in order.sample(range(len(lines)), len(lines)):
                if size > 0:
                    size -= file.write(lines[index])
                    chosen.append(index)
        file.flush()
        os.fsync(file.fileno())
    return chosen


def core_speed(model, texts, folder, runs):
    """On the very records of one file, so that the word caches are as warm as the server's."""
    count = max(1, corpus.REQUEST_BYTES * len(texts) // sum(map(len, texts)))
    same = corpus.write("records", [texts[i : i + count] for i in range(0, len(texts), count)], folder)
    return median(run_core(model, same, threads=THREADS).speed for _ in range(runs))


def request(files, **more):
    return pb.ReadDatasetRequest(dataset={"files": [files]}, plan=PLAN, shuffle_seed=1, **more)


def first_batch(server, files, **more):
    """The epoch, its first batch, and the seconds until that came."""
    start, epoch = time.perf_counter(), None
    call = server.stub.ReadDataset(request(files, **more))
    for response in call:
        if response.HasField("epoch"):
            epoch = response.epoch
        elif response.HasField("batch"):
            call.cancel()
            return epoch, response.batch, time.perf_counter() - start
    raise RuntimeError("the epoch has no batch")


def epoch_cpu(server, files, ranks, batches):
    """The server's CPU seconds for a whole epoch, read by all ranks at once, each on its own connection."""

    def read(rank):
        with grpc.insecure_channel(server.address, [("grpc.use_local_subchannel_pool", 1)]) as link:
            method = link.unary_stream("/tokenfeed.v1.TokenizerService/ReadDataset")
            share = request(files, rank=rank, world_size=ranks, remainder=pb.REMAINDER_UNEVEN)
            return sum(1 for _ in method(share.SerializeToString())) - 1

    start = cpu_seconds(server.process.pid)
    with ThreadPoolExecutor(ranks) as pool:
        if sum(pool.map(read, range(ranks))) != batches:
            raise RuntimeError("the ranks' shares do not add up to the epoch")
    return cpu_seconds(server.process.pid) - start


def peak_mb(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


def drop_from_memory(folder):
    for path in folder.iterdir():
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measure(model, root, files, text_mb, core):
    with tempfile.TemporaryDirectory(dir=WORK) as cache:
        arguments = {model.name: model.file}, "--threads", THREADS, "--data-root", root, "--cache-dir", cache
        with serve(*arguments) as server:
            epoch, _, first_seconds = first_batch(server, files)
            one, many = (epoch_cpu(server, files, ranks, epoch.batches) for ranks in (1, RANKS))
            memory = peak_mb(server)
            starts = [0, epoch.batches // 2, epoch.batches - 1]
            before = [first_batch(server, files, start_batch=start)[1] for start in starts]
        resumes = []
        for start, batch in zip(starts, before, strict=True):
            drop_from_memory(Path(cache))
            with serve(*arguments) as server:
                _, again, seconds = first_batch(server, files, start_batch=start)
            if again != batch:
                raise RuntimeError(f"batch {start} changed with a restart")
            resumes.append(seconds)
    return {
        "records": f"{epoch.records:,}",
        "first read, to the first batch, s": first_seconds,
        "first read, MB of text a second": text_mb / first_seconds,
        f"the core on {THREADS} threads, MB a second": core,
        "first read / the core": text_mb / first_seconds / core,
        "first batch after a restart, slowest, ms": 1000 * max(resumes),
        "server CPU for an epoch, 1 rank, s": one,
        f"server CPU for an epoch, {RANKS} ranks, s": many,
        f"{RANKS} ranks / 1 rank": many / one,
        "peak resident memory, MB": memory,
        "300 MB plus 64 bytes a record, MB": 300 + 64 * epoch.records / 1e6,
    }


def dataset(models, texts, runs, gigabytes=DEFAULT_GB):
    records = cut_records(texts[0])
    lines = [json.dumps({"id": i, "text": text}, ensure_ascii=False).encode() + b"\n" for i, text in enumerate(records)]
    records = [text.encode() for text in records]
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        root = Path(folder)
        files = [write_file(root / f"{i}.jsonl", lines, gigabytes * 1e9 / FILES, i) for i in range(FILES)]
        text_mb = [sum(len(records[i]) for i in chosen) / 1e6 for chosen in files]
        core = core_speed(models[0], [records[i] for i in files[0]], root, runs)
        tenth = measure(models[0], root, "0.jsonl", text_mb[0], core)
        whole = measure(models[0], root, "*.jsonl", sum(text_mb), core)
    columns = ["measure", f"{gigabytes / FILES:g} GB", f"{gigabytes:g} GB"]
    rows = ((name, tenth[name], whole[name]) for name in whole)
    table(f"ReadDataset of {texts[0].name} with {models[0].name}", columns, rows)
