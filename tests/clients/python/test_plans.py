import copy
import dataclasses

import pytest
import yaml

from tokenfeed import Collation, Packing, TokenIds


def test_a_collation_appends_the_end_token_and_starts_positions_anywhere(chat_tokenizer):
    plan = Collation(fields=["input_ids", "position_ids"], append_eos=True, first_position=2)
    (batch,) = chat_tokenizer.stream([[10, 11]], plan)
    assert batch.input_ids.tolist() == [[10, 11, chat_tokenizer.eos_token_id]]
    assert batch.position_ids.tolist() == [[2, 3, 4]]


def test_a_packed_batch_marks_special_tokens(wordpiece):
    batch = wordpiece.pack(["a", "a"], Packing(7, fields=["input_ids", "special_tokens_mask"]))
    assert batch.special_tokens_mask.tolist() == [[1, 0, 1, 1, 0, 1, 1]]


def test_an_input_whose_labels_are_cut_off_is_skipped(tokenizer):
    inputs, skipped = [TokenIds([10, 11, 12], [-100, -100, 12]), [20, 21, 22]], []
    plan = Collation(2, skip_unlabelled=True)
    (batch,) = tokenizer.stream(inputs, plan, on_skip=lambda index, reason: skipped.append(index))
    assert (skipped, batch.input_indices) == ([0], [1])
    with pytest.raises(ValueError, match="cannot skip_unlabelled"):
        tokenizer.pack(inputs, Packing(2, skip_unlabelled=True))


def test_a_plan_can_be_written_as_yaml_and_a_copy_keeps_its_defaults(tokenizer):
    assert yaml.safe_load(yaml.safe_dump(dataclasses.asdict(Collation())))["padding_side"] == "right"
    tokenizer.padding_side = "left"
    (batch,) = tokenizer.stream([[5], [6, 7]], copy.deepcopy(Collation()))
    assert batch.attention_mask.tolist() == [[0, 1], [1, 1]]


def test_pack_skips_bad_inputs_if_the_plan_does(tokenizer):
    skipped = {}
    batch = tokenizer.pack([[5], [99999]], Packing(2, skip_bad_inputs=True), on_skip=skipped.__setitem__)
    assert (len(batch.unpack()), skipped) == (1, {1: "id 99999 has no token"})
