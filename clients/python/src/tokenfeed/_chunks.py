"""Passages of documents that fit a model."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tokenfeed._batches import CollatedBatch, TensorType, collated_batch
from tokenfeed._connection import Connection
from tokenfeed._inputs import check_inputs, to_messages
from tokenfeed._reporting import Error, printable
from tokenfeed.v1 import service_pb2

_CHARACTERS_PER_CALL = 2**22


class Chunk(NamedTuple):
    input_index: int
    """Its document's position in the call."""
    start: int
    end: int
    tokens: int
    """With the prefix and the special tokens."""
    text: str
    """`document[start:end]`, without the prefix."""


class Chunks(list[Chunk]):
    batch: CollatedBatch
    """With `return_tensors`: the model's inputs, with a row for each chunk."""


def cut(
    connection: Connection,
    options: service_pb2.ChunkRequest,
    texts: str | Iterable[str],
    return_tensors: TensorType | None,
) -> Chunks:
    if not isinstance(texts, str):
        check_inputs(texts)
    documents = [texts] if isinstance(texts, str) else list(texts)
    for index, document in enumerate(documents):
        if not isinstance(document, str):
            raise TypeError(f"input {index} is a {type(document).__name__}, but only a text can be cut into chunks")
    inputs, chunks = to_messages(documents), Chunks()
    for first, end in [(0, len(documents))] if return_tensors else _runs(documents):
        request = service_pb2.ChunkRequest(inputs=inputs[first:end], skip_bad_inputs=True)
        request.MergeFrom(options)
        reply = service_pb2.ChunkResponse.FromString(connection.call("Chunk", request))
        for skipped in reply.skipped:
            raise Error(printable(f"input {first + skipped.index}: {skipped.reason}"), "INVALID_ARGUMENT")
        for each in reply.chunks:
            index, span = first + each.input_index, each.span
            start, stop = span.start, span.end
            chunks.append(Chunk(index, start, stop, each.tokens, documents[index][start:stop]))
        if return_tensors:
            chunks.batch = collated_batch(reply.batch, return_tensors)
    return chunks


def _runs(documents: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yields at least one range of documents, as (first, end). Each makes a request of moderate size."""
    first = size = 0
    for index, document in enumerate(documents):
        size += len(document) + 8
        if size > _CHARACTERS_PER_CALL and index > first:
            yield first, index
            first, size = index, len(document)
    yield first, len(documents)
