import pickle

import numpy as np
import pytest

from clients.python.replica import sentences
from tokenfeed import Collation, Packing, PromptCompletion, TokenIds

# As ids, so that the rows are known: [10 11 12 | 20 21 | pad] and [30 31 32 33 | pad pad].
IDS = [[10, 11, 12], [20, 21], [30, 31, 32, 33]]
IN_ORDER = Packing(6, strategy="sequential", fields=["input_ids", "position_ids", "labels", "attention_mask"])


@pytest.mark.parametrize("options", [{}, {"separator_token_id": 5}, {"strategy": "concatenate"}, {"dtype": "uint16"}])
def test_unpacking_gives_back_every_input(tokenizer, options):
    texts = sentences(50)
    batch = tokenizer.pack(texts, Packing(16, **options))
    rebuilt = [[] for _ in texts]
    for sequence in sorted(batch.unpack(), key=lambda sequence: sequence.offset):
        assert sequence.offset == len(rebuilt[sequence.input_index])
        rebuilt[sequence.input_index] += sequence.tensors["input_ids"].tolist()
        assert np.shares_memory(sequence.tensors["labels"], batch.labels[sequence.row, sequence.span])
    assert rebuilt == tokenizer(texts).input_ids
    assert batch.input_ids.dtype == options.get("dtype", "int64")


def test_a_prompt_has_no_labels(tokenizer):
    batch = tokenizer.pack([{"q": "Why?", "a": " So."}], Packing(16), columns=PromptCompletion("q", "a"))
    assert tokenizer.decode(batch.labels[batch.labels != -100]) == " So."


def test_labels_are_counted_for_each_row_or_sequence(tokenizer):
    inputs = [TokenIds([10, 11, 12], [-100, -100, 12]), [20, 21, 22]]
    (collated,) = tokenizer.stream(inputs, Collation(fields=["input_ids", "labels"]))
    assert collated.label_counts == [1, 3]
    assert tokenizer.pack(inputs, IN_ORDER).label_counts == [1, 2]
    for plan in (Collation(), Packing(6, fields=["input_ids"])):
        (unlabelled,) = tokenizer.stream(inputs, plan)
        assert not hasattr(unlabelled, "label_counts")


def test_skipped_inputs_are_logged(tokenizer, caplog):
    tokenizer.pack(["a", ""], Packing(8))
    assert caplog.messages == ["skipped input 1: it has no tokens"]


def test_a_causal_model_gets_positions_and_no_mask(tokenizer):
    batch = tokenizer.pack(IDS, IN_ORDER)
    inputs = batch.model_inputs()
    assert inputs.keys() == {"input_ids", "position_ids", "labels", "use_cache"}
    assert inputs["position_ids"].tolist() == [[0, 1, 2, 0, 1, 0], [0, 1, 2, 3, 0, 1]]
    assert inputs["use_cache"] is False
    assert batch.efficiency == 9 / 12


def test_flash_attention_gets_one_row_and_its_boundaries(tokenizer):
    inputs = pickle.loads(pickle.dumps(tokenizer.pack(IDS, IN_ORDER))).model_inputs("flash")
    assert inputs["input_ids"].shape == inputs["labels"].shape == (1, 12)
    for side in "qk":
        np.testing.assert_array_equal(inputs[f"cu_seq_lens_{side}"], np.int32([0, 3, 5, 6, 10, 12]), strict=True)
        assert inputs[f"max_length_{side}"] == 4


def test_an_encoder_gets_a_block_mask(tokenizer):
    inputs = tokenizer.pack(IDS, IN_ORDER).model_inputs("bidirectional")
    assert inputs.keys() == {"input_ids", "position_ids", "attention_mask"}
    assert inputs["attention_mask"].shape == (2, 1, 6, 6)
    seen = ["".join("x" if value == 0 else "." for value in row) for row in inputs["attention_mask"][0, 0]]
    assert seen == ["xxx...", "xxx...", "xxx...", "...xx.", "...xx.", ".....x"]


def test_model_inputs_need_positions(tokenizer):
    with pytest.raises(ValueError, match="needs 'position_ids'"):
        tokenizer.pack(IDS, Packing(6, fields=["input_ids"])).model_inputs()


def test_assigning_a_field_as_an_attribute_changes_what_a_model_gets(tokenizer):
    batch = tokenizer(["a"])
    batch.input_ids, batch.labels = [[1]], [[2]]
    assert dict(batch) == {"input_ids": [[1]], "attention_mask": [[1]], "labels": [[2]]}
