"""Times one chunker's first pass over each corpus in turn, for chunks.py.

    python -m bench.chunks_pass CHUNKER TOKENIZER LIMIT SPECIAL_TOKENS CORPUS...

TOKENIZER is a tokenizer.json. The CPU time is that of this process and of its server, with the threads that each uses
by default. It leaves out imports and loading.
"""

import json
import sys
import time

import psutil

from bench.corpus import read_requests
from bench.cpu import cpu_seconds
from bench.peers import load_reference

# Each loader returns a call from documents to the texts of their chunks. `room` is `limit` less the special tokens,
# which no peer counts.


def flat(lists):
    return [item for items in lists for item in items]


def load_tokie(path):
    """The tokenizer that chonkie installs and loads by default. It is many times as fast as the reference."""
    import tokie

    return tokie.Tokenizer.from_json(path)


def tokenfeed(path, limit, _room):
    import tokenfeed

    tokenizer = tokenfeed.Tokenizer.from_pretrained(path)
    return lambda documents: [chunk.text for chunk in tokenizer.chunk(documents, limit)]


def chonkie_recursive(path, _limit, room):
    import chonkie

    chunker = chonkie.RecursiveChunker(load_tokie(path), room)
    return lambda documents: [chunk.text for document in documents for chunk in chunker.chunk(document)]


def chonkie_token(path, _limit, room):
    import chonkie

    chunker = chonkie.TokenChunker(load_tokie(path), room)
    return lambda documents: [chunk.text for chunk in flat(chunker.chunk_batch(documents, 256, False))]


def semchunk_with(counter, room):
    import semchunk

    chunker = semchunk.chunkerify(counter, room)
    return lambda documents: flat(chunker(documents))


def langchain(path, _limit, room):
    import transformers
    from langchain_text_splitters import RecursiveCharacterTextSplitter

    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=path)
    splitter = RecursiveCharacterTextSplitter.from_huggingface_tokenizer(tokenizer, chunk_size=room, chunk_overlap=0)
    return lambda documents: flat(map(splitter.split_text, documents))


def semantic_text_splitter(path, _limit, room):
    from semantic_text_splitter import TextSplitter

    splitter = TextSplitter.from_huggingface_tokenizer_file(path, room)
    return lambda documents: flat(splitter.chunk_all(documents))


CHUNKERS = {
    "tokenfeed": tokenfeed,
    "chonkie RecursiveChunker, tokie": chonkie_recursive,
    "chonkie TokenChunker, tokie": chonkie_token,
    "semchunk, tokie": lambda path, _limit, room: semchunk_with(load_tokie(path).count_tokens, room),
    "semchunk, tokenizers": lambda path, _limit, room: semchunk_with(load_reference(path), room),
    "LangChain": langchain,
    "semantic-text-splitter": semantic_text_splitter,
}


def main(chunker, path, limit, special_tokens, *corpora):
    cut = CHUNKERS[chunker](path, int(limit), int(limit) - int(special_tokens))
    cut(["Some chunkers finish loading on their first call."])
    servers = [child.pid for child in psutil.Process().children()]

    def clocks():
        return time.process_time() + sum(map(cpu_seconds, servers)), time.perf_counter()

    for corpus in corpora:
        documents = flat(read_requests(corpus))
        before = clocks()
        chunks = cut(documents)
        cpu, wall = (end - start for start, end in zip(before, clocks(), strict=True))
        print(json.dumps({"cpu_seconds": cpu, "wall_seconds": wall, "chunks": chunks}))
        del chunks  # Or freeing them would count in the next pass.


if __name__ == "__main__":
    main(*sys.argv[1:])
