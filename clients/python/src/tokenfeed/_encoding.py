"""The tokens of one input, as plain lists."""

import dataclasses
from collections.abc import Iterator

from tokenfeed.v1 import encoding_pb2

FIELDS = (
    encoding_pb2.FIELD_IDS,
    encoding_pb2.FIELD_TOKENS,
    encoding_pb2.FIELD_OFFSETS,
    encoding_pb2.FIELD_TYPE_IDS,
    encoding_pb2.FIELD_SPECIAL_TOKENS_MASK,
    encoding_pb2.FIELD_WORD_IDS,
    encoding_pb2.FIELD_SEQUENCE_IDS,
)


@dataclasses.dataclass(frozen=True)
class Encoding:
    """One window of an input. Iterating gives this window and then those that overflowed it."""

    ids: list[int]
    tokens: list[str]
    offsets: list[tuple[int, int]]
    """`text[start:end]` is where each token came from."""
    type_ids: list[int]
    special_tokens_mask: list[int]
    word_ids: list[int | None]
    sequence_ids: list[int | None]
    overflowing: list["Encoding"]

    def __iter__(self) -> Iterator["Encoding"]:
        yield self
        yield from self.overflowing


def from_message(message: encoding_pb2.Encoding) -> Encoding:
    return Encoding(
        ids=list(message.ids),
        tokens=list(message.tokens),
        offsets=list(zip(message.offset_starts, message.offset_ends, strict=True)),
        type_ids=list(message.type_ids),
        special_tokens_mask=list(message.special_tokens_mask),
        word_ids=[None if word < 0 else word for word in message.word_ids],
        sequence_ids=[None if sequence < 0 else sequence for sequence in message.sequence_ids],
        overflowing=[from_message(window) for window in message.overflowing],
    )
