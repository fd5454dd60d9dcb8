"""A call gives the keys and values that transformers gives."""

import itertools

import numpy as np
import pytest
import transformers

import tokenfeed
from parity import hub, texts
from support.server import serve

MODELS = ["google-bert/bert-base-cased", "openai-community/gpt2", "FacebookAI/roberta-base", "google-t5/t5-small"]
TEXTS = [
    "Hello, wörld 🙂",
    "",
    "A longer text, which is cut into several windows that share some of their tokens.",
    "x",
]
QUESTIONS = ["Who?", "Why", "What is cut?", "y"]
EVERYTHING = {"return_offsets_mapping": True, "return_special_tokens_mask": True, "return_length": True}


@pytest.fixture(scope="module", params=MODELS)
def both(request):
    hub.fetch(request.param)
    theirs = transformers.AutoTokenizer.from_pretrained(request.param)
    theirs.pad_token = theirs.pad_token or theirs.eos_token
    with serve({"it": request.param}) as server, tokenfeed.Tokenizer(server.address) as ours:
        yield ours, theirs


def assert_same(both, *arguments, **options):
    ours, theirs = (tokenizer(*arguments, **options) for tokenizer in both)
    assert list(ours) == list(theirs), options
    for key in theirs:
        if options.get("return_tensors"):
            assert (ours[key].dtype, ours[key].shape) == (theirs[key].dtype, theirs[key].shape), (key, options)
            assert [row.tolist() for row in ours[key]] == [row.tolist() for row in theirs[key]], (key, options)
        else:
            assert ours[key] == theirs[key], (key, options)
    return ours, theirs


@pytest.mark.filterwarnings("ignore:`max_length` is ignored")
@pytest.mark.parametrize("inputs", [(TEXTS,), (TEXTS[2],), (QUESTIONS, TEXTS), (QUESTIONS[0], TEXTS[2])])
def test_every_combination_of_padding_and_truncation(both, inputs):
    for padding, truncation, max_length, overflow, tensors in itertools.product(
        [False, True, "longest", "max_length", "do_not_pad"],
        [None, False, True, "longest_first", "do_not_truncate"],
        [None, 16],
        [False, True],
        [None, "np"],
    ):
        if padding == "max_length" and max_length and truncation in (None, False, "do_not_truncate"):
            max_length = 64
        options = {"padding": padding, "truncation": truncation, "max_length": max_length, "return_tensors": tensors}
        assert_same(both, *inputs, **options, return_overflowing_tokens=overflow, stride=2)


@pytest.mark.parametrize("tensors", [None, "np"])
def test_windows_over_a_context(both, tensors):
    options = {"truncation": "only_second", "max_length": 16, "stride": 3, "return_overflowing_tokens": True}
    ours, theirs = assert_same(both, QUESTIONS, TEXTS, padding=True, return_tensors=tensors, **options, **EVERYTHING)
    assert len(ours.input_ids) > len(TEXTS)
    for row in range(len(ours.input_ids)):
        assert ours.word_ids(row) == theirs.word_ids(row)
        assert ours.sequence_ids(row) == theirs.sequence_ids(row)


@pytest.mark.parametrize(
    "options",
    [
        EVERYTHING,
        {"add_special_tokens": False},
        {"split_special_tokens": True},
        {"return_token_type_ids": True, "return_attention_mask": False},
        {"return_token_type_ids": False},
        {"padding": True, "padding_side": "left", **EVERYTHING},
        {"padding": True, "pad_to_multiple_of": 8},
        {"padding": "max_length", "max_length": 61, "pad_to_multiple_of": 8},
        {"truncation": True, "max_length": 7, "pad_to_multiple_of": 8},
        {"truncation": "only_first", "max_length": 7},
    ],
)
def test_other_options(both, options):
    assert_same(both, [*TEXTS, f"a {both[1].pad_token} b"], **options)
    assert_same(both, TEXTS[0], **options)


def test_other_forms_of_input(both):
    assert_same(both, list(zip(QUESTIONS, TEXTS, strict=True)))
    assert_same(both, [["a", "pair"]])
    assert_same(both, "one", "")
    for words in (["Split", "unbelievably", "."], [["One"], ["two", "wörds"], []]):
        ours, theirs = assert_same(both, words, is_split_into_words=True)
        assert ours.word_ids() == theirs.word_ids()


def test_hard_text(both):
    assert_same(both, texts.mixtures(7, 200), **EVERYTHING)


def test_one_text_gives_one_tensor(both):
    ours, theirs = both
    assert ours.encode(TEXTS[0]) == theirs.encode(TEXTS[0])
    np.testing.assert_array_equal(*(it.encode(TEXTS[0], return_tensors="np") for it in both), strict=True)


def test_decoding_and_sizes(both):
    ours, theirs = both
    ids = theirs(TEXTS, padding=True, return_tensors="np").input_ids
    for skip in (False, True):
        assert ours.batch_decode(ids, skip) == theirs.batch_decode(ids, skip, clean_up_tokenization_spaces=False)
    assert ours.decode(ids[2]) == theirs.decode(ids[2], clean_up_tokenization_spaces=False)
    assert ours.vocab_size == len(theirs)
    assert ours.model_max_length == theirs.model_max_length


def test_a_length_that_changes_in_place_is_read_again(tokenizer):
    length = np.array(2)
    for wanted in (2, 3):
        assert len(tokenizer("a b c d e", truncation=True, max_length=length)["input_ids"]) == wanted
        length += 1
