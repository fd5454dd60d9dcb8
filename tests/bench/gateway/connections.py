"""What open HTTP connections cost the server."""

import contextlib
import http.client
import json
import resource
import sys
import time
from statistics import median

import psutil

from bench.contenders import DATA, require_same
from bench.gateway.client import exchange, post
from bench.peers import load_reference
from bench.report import table
from support.gateway import serve_http

CONNECTIONS = 5000
HELD_SECONDS = 2
TOKENIZER = DATA / "tokenizers" / "qwen3" / "tokenizer.json"


def allow_descriptors():
    """The server inherits this limit, and gives half of it to connections."""
    needed = 2 * CONNECTIONS + 100
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard < needed:
        sys.exit(f"{CONNECTIONS:,} connections need a limit of {needed:,} open files, but `ulimit -Hn` is {hard:,}")
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, needed), hard))


def hold(prompt, ids):
    """The connections that had both calls answered; threads before and after; the growth of resident memory."""
    request = post("/tokenize", {"prompt": prompt})

    def is_answered(connection):
        try:
            reply = exchange(connection, request)
        except (OSError, http.client.HTTPException):
            return False
        require_same("/tokenize on a held connection", json.loads(reply)["tokens"], ids)
        return True

    with serve_http({"model": TOKENIZER}) as gateway, contextlib.ExitStack() as stack:
        # What the first calls set up, such as the encoders' working memory, is not the connections' cost.
        for _ in range(100):
            gateway.answer("/tokenize", {"prompt": prompt})
        process = psutil.Process(gateway.server.process.pid)
        threads, resident = process.num_threads(), process.memory_info().rss
        held = list(filter(is_answered, (stack.enter_context(gateway.connect()) for _ in range(CONNECTIONS))))
        time.sleep(HELD_SECONDS)
        answered = sum(map(is_answered, held))
        return answered, threads, process.num_threads(), process.memory_info().rss - resident


def measure(corpus, runs):
    allow_descriptors()
    prompt = " ".join(corpus.requests()[0])[:1000]
    ids = load_reference(str(TOKENIZER)).encode(prompt).ids
    answered, before, after, added = zip(*(hold(prompt, ids) for _ in range(runs)), strict=True)
    memory = median(added) / 1e6, median(added) / 1e3 / CONNECTIONS
    columns = ["connections", "answered twice", "threads before", "threads with them", "added resident MB", "KB each"]
    row = f"{CONNECTIONS:,}", f"{min(answered):,}", max(before), max(after), *memory
    table(f"Open HTTP connections, each with two calls at least {HELD_SECONDS} seconds apart", columns, [row])
