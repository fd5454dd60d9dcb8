"""Model-ready batches from a tokenfeed server. `tokenfeed.torch` and `tokenfeed.ray` need their extras."""

from tokenfeed._batches import Batch, CollatedBatch, PackedBatch, PackedSequence
from tokenfeed._chat import Chat, ChatOptions, RenderedChat
from tokenfeed._connection import Error, Tls
from tokenfeed._dataset import Dataset, Epoch
from tokenfeed._encoding import Encoding
from tokenfeed._inputs import PromptCompletion, Segment
from tokenfeed._plans import Collation, Packing
from tokenfeed._tokenizer import Tokenizer

__all__ = [
    "Batch",
    "Chat",
    "ChatOptions",
    "CollatedBatch",
    "Collation",
    "Dataset",
    "Encoding",
    "Epoch",
    "Error",
    "PackedBatch",
    "PackedSequence",
    "Packing",
    "PromptCompletion",
    "RenderedChat",
    "Segment",
    "Tls",
    "Tokenizer",
]
