"""Times one pass of another tokenizer over a corpus, in a process of its own.

    python -m bench.peers PEER TOKENIZER CORPUS ids|offsets|decode SECONDS RESULT

It stops after the request that uses up SECONDS. Its output is that of core_bench, with the bytes it got through.
"""

import itertools
import json
import sys
import time
from pathlib import Path

import numpy as np

from bench.corpus import read_requests

GPT2_PATTERN = r"""'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"""


def joined(lists):
    return np.fromiter(itertools.chain.from_iterable(lists), "<u4")


# Each loader returns the peer's fastest call for a list of texts, and how to get the ids from its result.


def load_reference(path):
    import tokenizers

    reference = tokenizers.Tokenizer.from_file(path)
    reference.no_truncation()
    reference.no_padding()
    return reference


def tokenizers_0(path, offsets=False):
    reference = load_reference(path)
    call = reference.encode_batch if offsets else reference.encode_batch_fast
    return lambda texts: call(texts, add_special_tokens=False), lambda result: joined(e.ids for e in result)


def tokenizers_1(path):
    import tokenizers

    tokenizers.set_max_threads(1)
    compiled = tokenizers.Tokenizer.from_file(path).compile()
    options = {"add_special_tokens": False, "padding": None, "truncation": None}
    return lambda texts: compiled.encode_batch(texts, **options), lambda result: joined(e.ids for e in result)


def gigatoken(path):
    import awkward
    import gigatoken

    tokenizer = gigatoken.Tokenizer(path)
    return lambda texts: tokenizer.encode_batch(texts, parallel=False), lambda r: awkward.flatten(r).to_numpy()


def tokie(path):
    import tokie

    tokenizer = tokie.Tokenizer.from_json(path)
    return lambda texts: tokenizer.encode_batch_flat(texts, add_special_tokens=False), lambda result: result[0]


def tiktoken(path):
    """Given the byte-level vocabulary and pattern in a tokenizer.json."""
    import tiktoken

    file = json.loads(Path(path).read_text(encoding="utf-8"))
    if file["decoder"]["type"] != "ByteLevel":
        raise ValueError("not byte-level")
    kept = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
    moved = [byte for byte in range(256) if byte not in kept]
    byte_of = {chr(byte): byte for byte in kept} | {chr(256 + at): byte for at, byte in enumerate(moved)}
    added = {token["content"]: token["id"] for token in file["added_tokens"]}
    ranks = {bytes(map(byte_of.get, text)): at for text, at in file["model"]["vocab"].items() if text not in added}
    splits = [step["pattern"]["Regex"] for step in file["pre_tokenizer"].get("pretokenizers", []) if "pattern" in step]
    encoding = tiktoken.Encoding("", pat_str="|".join(splits) or GPT2_PATTERN, mergeable_ranks=ranks, special_tokens={})
    return lambda texts: [encoding.encode_to_numpy(text, disallowed_special=()) for text in texts], np.concatenate


def sentencepiece(path):
    import sentencepiece

    processor = sentencepiece.SentencePieceProcessor(model_file=path)
    return lambda texts: processor.encode(texts, num_threads=1), joined


PEERS = {
    "gigatoken": gigatoken,
    "tokenizers-1": tokenizers_1,
    "tokie": tokie,
    "tiktoken": tiktoken,
    "sentencepiece": sentencepiece,
    "tokenizers": tokenizers_0,
}


def timed(call, *arguments):
    start = time.perf_counter()
    return call(*arguments), time.perf_counter() - start


def main(peer, path, corpus, mode, limit, result_path):
    (encode, ids_of), load_seconds = timed(PEERS[peer], path, *[True] * (mode == "offsets"))
    encode(["a"])  # Some peers finish loading on their first call.
    reference = load_reference(path) if mode == "decode" else None
    seconds = size = 0
    with Path(result_path).open("wb") as output:
        for texts in read_requests(corpus):
            result, taken = timed(encode, texts)
            if reference:
                decoded, taken = timed(reference.decode_batch, [encoding.ids for encoding in result], False)
                output.write("".join(decoded).encode())
            else:
                output.write(np.asarray(ids_of(result), "<u4").tobytes())
            seconds += taken
            size += sum(len(text.encode()) for text in texts)
            if seconds > float(limit):
                break
    print(json.dumps({"seconds": seconds, "load_seconds": load_seconds, "bytes": size}))


if __name__ == "__main__":
    main(*sys.argv[1:])
