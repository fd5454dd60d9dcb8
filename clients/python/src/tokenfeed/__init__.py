"""Model-ready batches from a tokenfeed server.

The modules `torch`, `transformers`, `trl`, `accelerate` and `ray` each need the package of that name.
"""

from tokenfeed._batches import Batch, CollatedBatch, Origin, PackedBatch, PackedSequence, SourceProgress
from tokenfeed._chat import Chat, ChatOptions, RenderedChat
from tokenfeed._chunks import Chunk, Chunks
from tokenfeed._connection import Tls
from tokenfeed._dataset import Dataset, Epoch
from tokenfeed._decode_stream import DecodeStream
from tokenfeed._encoding import Encoding
from tokenfeed._files import Holdout
from tokenfeed._inputs import PromptCompletion, Segment, TokenIds, Words
from tokenfeed._mixture import Mixture, Source
from tokenfeed._plans import Collation, Packing
from tokenfeed._reporting import Error
from tokenfeed._tokenizer import Tokenizer

__all__ = [
    "Batch",
    "Chat",
    "ChatOptions",
    "Chunk",
    "Chunks",
    "CollatedBatch",
    "Collation",
    "Dataset",
    "DecodeStream",
    "Encoding",
    "Epoch",
    "Error",
    "Holdout",
    "Mixture",
    "Origin",
    "PackedBatch",
    "PackedSequence",
    "Packing",
    "PromptCompletion",
    "RenderedChat",
    "Segment",
    "Source",
    "SourceProgress",
    "Tls",
    "TokenIds",
    "Tokenizer",
    "Words",
]
