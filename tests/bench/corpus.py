"""A JSON Lines corpus, as the requests that every contender is given."""

import dataclasses
import gzip
import json
from pathlib import Path

REQUEST_BYTES = 1_000_000
# Neither occurs in UTF-8.
END_OF_TEXT, END_OF_REQUEST = b"\xff", b"\xfe"


@dataclasses.dataclass(frozen=True)
class Corpus:
    name: str
    path: Path  # Of the texts, with the separators above.
    size: int

    def requests(self):
        return read_requests(self.path)


def read_requests(path):
    requests = Path(path).read_bytes().split(END_OF_REQUEST)
    return [[text.decode() for text in request.split(END_OF_TEXT)[:-1]] for request in requests if request]


def write(name, requests, folder):
    path = folder / f"{name}.texts"
    path.write_bytes(END_OF_REQUEST.join(b"".join(text + END_OF_TEXT for text in texts) for texts in requests))
    return Corpus(name, path, sum(len(text) for texts in requests for text in texts))


def prepare(source, folder):
    """Takes the "text" of each record once."""
    with (gzip.open if source.suffix == ".gz" else open)(source, "rt", encoding="utf-8-sig") as lines:
        texts = dict.fromkeys(json.loads(line)["text"].encode() for line in lines if line.strip())
    requests, size = [[]], 0
    for text in texts:
        if size >= REQUEST_BYTES:
            requests.append([])
            size = 0
        requests[-1].append(text)
        size += len(text)
    return write(source.name.partition(".")[0], requests, folder)


def as_one_document(corpus, folder):
    text = "\n".join(text for texts in corpus.requests() for text in texts)
    return write(f"{corpus.name}-whole", [[text.encode()]], folder)
