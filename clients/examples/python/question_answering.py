"""DistilBERT answers questions about a long context from tokenfeed's windows, as it does from its own tokenizer's."""

import sys
from typing import Any

import torch
import transformers

import tokenfeed

MODEL = "distilbert/distilbert-base-cased-distilled-squad"
LONGEST_ANSWER = 15
FACTS = [
    ("Who built the lighthouse?", "The lighthouse was built by Zoë Åkesson after the great storm.", "Zoë Åkesson"),
    ("When did the ferry first sail?", "The ferry ⛴ first sailed in 1924, with nine passengers.", "1924"),
    ("What does the bakery sell?", "The bakery 🥐 by the quay sells crème brûlée.", "crème brûlée"),
    ("Where was the bell cast?", "The chapel's bell, marked 平和, was cast in São Paulo.", "São Paulo"),
]
WEATHER = "".join(f" On day {day} the wind was light, the tide was low and nothing happened." for day in range(1, 13))
CONTEXT = " ".join(fact + WEATHER for _, fact, _ in FACTS)


def answer(tokenizer: Any, model: Any, questions: list[str], contexts: list[str]) -> list[tuple[float, str, int]]:
    """For each question: the best score, that answer, and the row that it was in. Either tokenizer will do."""
    batch = tokenizer(
        questions,
        contexts,
        truncation="only_second",
        max_length=256,
        stride=64,
        padding=True,
        return_overflowing_tokens=True,
        return_offsets_mapping=True,
        return_tensors="pt",
    ).to(model.device)
    output = model(input_ids=batch.input_ids, attention_mask=batch.attention_mask)

    best = [(-torch.inf, "", 0)] * len(questions)
    for row, question in enumerate(batch.overflow_to_sample_mapping.tolist()):
        in_context = torch.tensor([sequence == 1 for sequence in batch.sequence_ids(row)])
        spans = (in_context[:, None] & in_context).triu().tril(LONGEST_ANSWER - 1)
        scores = (output.start_logits[row, :, None] + output.end_logits[row]).masked_fill(~spans, -torch.inf)
        first, last = divmod(int(scores.argmax()), len(scores))
        text = contexts[question][batch.offset_mapping[row, first, 0] : batch.offset_mapping[row, last, 1]]
        best[question] = max(best[question], (scores.max().item(), text, row))
    return best


def main() -> None:
    torch.set_grad_enabled(False)
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(MODEL)
    questions, contexts = [question for question, _, _ in FACTS], [CONTEXT] * len(FACTS)
    with tokenfeed.Tokenizer.from_pretrained(MODEL) as tokenizer:
        print(f"The context has {tokenizer.count([CONTEXT])[0]} tokens; the model takes {tokenizer.model_max_length}.")
        ours = answer(tokenizer, model, questions, contexts)
    theirs = answer(transformers.AutoTokenizer.from_pretrained(MODEL), model, questions, contexts)

    for question, (score, text, row) in zip(questions, ours, strict=True):
        print(f"{question} {text} (score {score:.2f}, row {row})")
    if ours != theirs:
        sys.exit(f"With its own tokenizer, the model answers {theirs}")
    if [text for _, text, _ in ours] != [expected for _, _, expected in FACTS]:
        sys.exit("These are not the context's facts.")
    print("With its own tokenizer, the model gives the same answers and scores.")


if __name__ == "__main__":
    main()
