import pickle

import numpy as np
import pytest

import tokenfeed
from tokenfeed import Collation, Packing, PromptCompletion, Segment


def test_an_encoding_iterates_over_itself_and_its_overflow(tokenizer):
    text = "Each wörd of this long text is in some window, and none is lost."
    (whole,) = tokenizer.encodings([text])
    (encoding,) = tokenizer.encodings([text], max_length=8, stride=2)
    windows = list(encoding)
    assert windows == [encoding, *encoding.overflowing]
    assert [window.ids for window in windows] == [whole.ids[at : at + 8] for at in range(0, len(whole.ids) - 2, 6)]
    assert windows[1].offsets == whole.offsets[6:14]
    assert list(whole) == [whole]


def test_an_encoding_says_where_its_tokens_came_from(wordpiece):
    (pair,) = wordpiece.encodings([("a", "the a")])
    assert pair.tokens == ["[CLS]", "a", "[SEP]", "the", "a", "[SEP]"]
    assert pair.offsets == [(0, 0), (0, 1), (0, 0), (0, 3), (4, 5), (0, 0)]
    assert pair.word_ids == [None, 0, None, 0, 1, None]
    assert pair.sequence_ids == [None, 0, None, 1, 1, None]
    assert (pair.type_ids, pair.special_tokens_mask) == ([0, 0, 0, 1, 1, 1], [1, 0, 1, 0, 0, 1])


def test_each_kind_of_input(wordpiece):
    inputs = ["a a", ("a", "a"), ["a", "a", "a"], [7], np.array([7, 8]), PromptCompletion("a ", "a"), {"text": "a"}]
    assert wordpiece.count(inputs) == [4, 5, 5, 1, 2, 4, 3]
    assert wordpiece.count(["a a"], add_special_tokens=False) == [2]
    trusted, untrusted = wordpiece.encodings([[Segment("[MASK]")], [Segment("[MASK]", untrusted=True)]])
    assert "[MASK]" in trusted.tokens
    assert "[MASK]" not in untrusted.tokens


def test_a_plans_arrays_are_views_of_the_reply(tokenizer):
    for array in tokenizer.pack(["a b", "a b"], tokenfeed.Packing(8)).values():
        while isinstance(array, np.ndarray):
            array = array.base
        assert isinstance(array, bytes)


def test_an_empty_batch(tokenizer):
    assert tokenizer([]) == tokenizer([], padding=True) == {"input_ids": [], "attention_mask": []}
    assert tokenizer.pack([], Packing(8)).unpack() == []


def test_a_reply_may_pass_grpcs_default_limit(tokenizer):
    batch = tokenizer(["a"] * 1024, padding="max_length", max_length=1024, return_tensors="np")
    assert batch.input_ids.nbytes == 8 << 20


def test_a_used_tokenizer_pickles(wordpiece):
    before = wordpiece("a", "b")
    with pickle.loads(pickle.dumps(wordpiece)) as copy:
        assert copy("a", "b") == before


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda it: it(["a", None]), "input 1: expected a text.* not NoneType"),
        (lambda it: it(["a", "\ud800"]), "input 1: .*surrogate"),
        (lambda it: it(["a"], ["b", "c"]), "text is a batch of 1, so text_pair must be one too"),
        (lambda it: it(["a"], [None]), "input 0: .* not tuple of str, NoneType"),
        (lambda it: it({"text": "a"}), "is a dict"),
        (lambda it: it("a", padding="left"), "padding is 'left', but must be one of"),
        (lambda it: it("a", return_tensors="tf"), "return_tensors is 'tf'"),
        (lambda it: it(["a", "a b c"], return_tensors="pt"), "pass padding=True"),
        (lambda it: it(["a", "a b c"]).to("cpu"), "pass padding=True"),
        (lambda it: it(["a", "a b c"], return_tensors="np").to("cpu"), "pass padding=True"),
        (lambda it: it("a b c d", padding="max_length", max_length=2), "max_length is 2: pass truncation=True"),
        (lambda it: it("a").word_ids(), "pass return_offsets_mapping=True"),
        (lambda it: it.count("text"), "inputs is one string"),
        (lambda it: it.count([{"body": "a"}]), r"input 0: the record has no key 'text'; it has \['body'\]"),
        (lambda it: it.pack(["a"], Collation(8)), "must be a Packing"),
        (lambda it: Packing(8, strategy="tight"), "strategy is 'tight', but must be one of 'densest', 'best_fit'"),
        (lambda it: Packing(8, fields=["input_ids", "label"]), "a field is 'label'"),
        (lambda it: Packing(8, batch_size=0), "batch_size is 0"),
        (lambda it: Packing(8, seed=-1), "seed is -1"),
        (lambda it: Collation(padding="max_length"), "needs a max_length"),
    ],
)
def test_a_mistake_is_named(tokenizer, call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(tokenizer)
