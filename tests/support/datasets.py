"""Writes small data sets, and reads them back through a server."""

import collections
import itertools
import json
import random

import grpc
import numpy as np
import pytest

from support.server import pb

WORDS = ["the", "of", "token", "feed", "naïve", "packs", "rows,", '"42"', "a\nb"]


def make_texts(count, most_words=30, seed=1):
    rng = random.Random(seed)
    return [" ".join(rng.choices(WORDS, k=rng.randint(1, most_words))) for _ in range(count)]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def values(tensor):
    """The elements of a tensor of 32 bits, as lists."""
    return np.frombuffer(tensor.data, np.int32).reshape(tensor.shape).tolist()


def events(call, most=None):
    """The messages of a stream by their kind, up to `most` batches."""
    found = collections.defaultdict(list)
    for response in itertools.takewhile(lambda _: len(found["batch"]) != most, call):
        kind = response.WhichOneof("event")
        found[kind].append(getattr(response, kind))
    call.cancel()
    return found


def read_dataset(server, files, plan=None, request=(), **dataset):
    message = pb.ReadDatasetRequest(dataset={"files": [files], **dataset}, plan=plan, **dict(request))
    return events(server.stub.ReadDataset(message, timeout=60))


def refusal(call, *arguments, code=grpc.StatusCode.INVALID_ARGUMENT, **options):
    with pytest.raises(grpc.RpcError) as caught:
        call(*arguments, **options)
    assert caught.value.code() == code, caught.value.details()
    return caught.value.details()
