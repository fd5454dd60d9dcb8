"""MiniLM embeds tokenfeed's chunks of a few documents, and a query finds its passage by the chunk's span."""

import sys
from typing import Any

import torch
import transformers

import tokenfeed

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
QUERY = "How do honeybees survive the cold?"
EXPECTED = (
    "In winter the colony crowds into a ball around the queen. The workers shiver to make heat, and live on the "
    "stores that they laid up in summer."
)
DOCUMENTS = {
    "bread": (
        "A sourdough starter is flour and water in which wild yeast has settled. Feed it every day, and it doubles "
        "within hours.\n\n"
        "Dough survives a night in the cold of a refrigerator, and tastes better for it. Bake it in a covered pot, "
        "so that steam keeps the crust soft."
    ),
    "bees": (
        "A forager 🐝 that has found flowers dances on the comb. The angle of her dance tells the others which way "
        "to fly, and its length how far.\n\n"
        f"{EXPECTED}\n\n"
        "A crowded hive swarms in late spring. The old queen leaves with half of the workers, and scouts look for a "
        "hollow tree."
    ),
    "tides": (
        "The Moon pulls the sea into two bulges, and the Earth turns beneath them. So most coasts have two high "
        "tides a day.\n\n"
        "When the Sun and the Moon are in line, their pulls add up. These spring tides uncover rocks that stay under "
        "water for the rest of the month."
    ),
}


def embed(model: Any, batch: Any) -> torch.Tensor:
    """A unit vector for each row: the direction of the mean of its tokens' states, without the padding."""
    states = model(**batch).last_hidden_state
    mask = batch.attention_mask.unsqueeze(-1)
    return torch.nn.functional.normalize((states * mask).sum(dim=1) / mask.sum(dim=1))


def main() -> None:
    torch.set_grad_enabled(False)
    model = transformers.AutoModel.from_pretrained(MODEL)
    with tokenfeed.Tokenizer.from_pretrained(MODEL) as tokenizer:
        chunks = tokenizer.chunk(DOCUMENTS.values(), max_tokens=48, return_tensors="pt")
        query = tokenizer([QUERY], return_tensors="pt")
    scores = embed(model, chunks.batch) @ embed(model, query)[0]

    # An index need only keep a chunk's document and span beside its vector.
    best = chunks[int(scores.argmax())]
    name = list(DOCUMENTS)[best.input_index]
    passage = DOCUMENTS[name][best.start : best.end]
    print(f"{len(DOCUMENTS)} documents make {len(chunks)} chunks. {QUERY}")
    print(f"{name} [{best.start}, {best.end}), cosine {scores.max():.2f}: {passage}")
    if passage != EXPECTED:
        sys.exit(f"The passage should be: {EXPECTED}")


if __name__ == "__main__":
    main()
