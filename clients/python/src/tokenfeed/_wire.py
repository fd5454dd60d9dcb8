"""Serializes a request's inputs. Plain texts are written directly, as a message for each costs more than its tokens.

Protobuf reads messages that follow each other as one, so the result can be appended to the rest of a request.
"""

import functools
from collections.abc import Sequence

from tokenfeed._inputs import Input, to_messages
from tokenfeed._tables import records_of
from tokenfeed.v1 import service_pb2

# Each is a field's number, and that its value has a length.
_INPUTS_TAG = service_pb2.CollateRequest.INPUTS_FIELD_NUMBER << 3 | 2
_TEXT_TAG = 1 << 3 | 2


def serialize_inputs(inputs: Sequence[Input], labelled: bool = False) -> bytes:
    """The `inputs` of a CollateRequest, as `to_messages` makes them."""
    try:
        texts = list(map(str.encode, inputs))  # type: ignore[arg-type]
    except (TypeError, UnicodeEncodeError):
        messages = to_messages(records_of(inputs, "text"), "text", labelled)
        return bytes(service_pb2.CollateRequest(inputs=messages).SerializeToString())
    parts = texts * 2
    parts[::2], parts[1::2] = map(_before_text, map(len, texts)), texts
    return b"".join(parts)


@functools.lru_cache(1 << 14)
def _before_text(size: int) -> bytes:
    inner = _header(_TEXT_TAG, size)
    return _header(_INPUTS_TAG, len(inner) + size) + inner


def _header(tag: int, size: int) -> bytes:
    header = bytearray([tag])
    while size >= 0x80:
        header.append(size & 0x7F | 0x80)
        size >>= 7
    header.append(size)
    return bytes(header)
