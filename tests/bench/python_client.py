"""The CPU time of the Python client and its server together, beside transformers and beside an empty call."""

import contextlib
import itertools
import random
import sys
import time
from statistics import median

import grpc

from bench.cpu import cpu_seconds
from bench.report import table
from bench.transport import echo_server
from support.server import serve

BATCH, MAX_LENGTH = 256, 512
BATCHES, REFERENCE_BATCHES = 48, 2
SHORT_BYTES, SHORT_CALLS, ROUNDS = 60, 200, 10


@contextlib.contextmanager
def connect(model):
    """A tokenizer on a new server, and that server's process id."""
    import tokenfeed  # Only now, as its messages come from the server's proto/.

    with serve({model.name: model.file}) as server, tokenfeed.Tokenizer(server.address) as tokenizer:
        tokenizer("a")
        yield tokenizer, server.process.pid


def load_reference(model):
    import transformers

    reference = transformers.PreTrainedTokenizerFast(tokenizer_file=str(model.file))
    reference.pad_token = reference.convert_ids_to_tokens(0)
    return reference


def microseconds(call, arguments, pid=None):
    """The CPU time for each call, of this process and of another."""

    def now():
        return time.process_time() + (cpu_seconds(pid) if pid else 0)

    start = now()
    for argument in arguments:
        call(argument)
    return 1e6 * (now() - start) / len(arguments)


def batches(model, texts, runs):
    groups = [texts[at : at + BATCH] for at in range(0, BATCH * BATCHES, BATCH)]
    options = {"padding": True, "truncation": True, "max_length": MAX_LENGTH, "return_tensors": "np"}
    options["return_token_type_ids"] = False
    reference = load_reference(model)
    passes = []
    for _ in range(runs):
        # Per byte, as it is too slow for all the batches.
        theirs = microseconds(lambda group: reference(group, **options), groups[:REFERENCE_BATCHES])
        theirs *= size_of(groups) / size_of(groups[:REFERENCE_BATCHES])
        with connect(model) as (tokenizer, pid):
            tokenizer.pad_token_id = 0
            passes.append((microseconds(lambda group, call=tokenizer: call(group, **options), groups, pid), theirs))
            batch = tokenizer(groups[0], **options)
        if any(batch[key].tolist() != value.tolist() for key, value in reference(groups[0], **options).items()):
            sys.exit(f"{model.name}: the batch differs from that of transformers")
    ours, theirs = (median(side) / 1000 for side in zip(*passes, strict=True))
    return ours, theirs, theirs / ours


def size_of(groups):
    return sum(map(len, itertools.chain.from_iterable(groups))) / len(groups)


def short_texts(model, texts, runs):
    shorts = (text[:SHORT_BYTES] for text in itertools.cycle(texts) if text[:SHORT_BYTES].isascii())
    reference = load_reference(model)
    rounds = []
    with connect(model) as (tokenizer, pid), echo_server(0) as echo, grpc.insecure_channel(echo.address) as channel:
        empty = channel.unary_unary("/tokenfeed.v1.TokenizerService/ListTokenizers")
        for _ in range(ROUNDS * runs):
            some = list(itertools.islice(shorts, SHORT_CALLS))
            sides = [(tokenizer, some, pid), (empty, [b""] * SHORT_CALLS, echo.pid), (reference, some)]
            rounds.append([microseconds(*side) for side in sides])
    ours, nothing, theirs = map(median, zip(*rounds, strict=True))
    return ours, nothing, ours / nothing, theirs


def passages(corpus):
    """The corpus in parts of 100 to 2,000 characters."""
    rng = random.Random(0)
    for text in itertools.chain.from_iterable(corpus.requests()):
        start = 0
        while (end := start + rng.randint(100, 2000)) < len(text):
            yield text[start:end]
            start = end


def python_client(models, corpora, runs):
    texts = list(passages(corpora[0]))
    title = f"{BATCH} texts of {corpora[0].name} to padded arrays of up to {MAX_LENGTH}, CPU milliseconds"
    rows = ((model.name, *batches(model, texts, runs)) for model in models)
    table(title, ["tokenizer", "tokenfeed", "transformers", "ratio"], rows)
    columns = ["tokenizer", "tokenfeed", "an empty grpcio call", "ratio", "transformers in process"]
    rows = ((model.name, *short_texts(model, texts, runs)) for model in models[:1])
    table(f"One text of {SHORT_BYTES} bytes, CPU microseconds", columns, rows)
