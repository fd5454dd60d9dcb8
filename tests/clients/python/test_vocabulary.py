import numpy as np
import pytest
import transformers

import tokenfeed
from clients.python.replica import SAMPLES
from parity import hub

TEXT = "Hello, wörld 語 🙂"
NAMES = ["bos", "eos", "unk", "sep", "pad", "cls", "mask"]


@pytest.mark.parametrize("model", hub.MODELS[:5])
def test_the_everyday_parts_are_those_of_transformers(model):
    hub.fetch(model)
    ours, theirs = tokenfeed.Tokenizer.from_pretrained(model), transformers.AutoTokenizer.from_pretrained(model)
    for name in (f"{name}_token{ending}" for name in NAMES for ending in ("", "_id")):
        assert getattr(theirs, name) in (None, getattr(ours, name)), name
    assert theirs.special_tokens_map.items() <= ours.special_tokens_map.items()
    assert (len(ours), ours.get_vocab()) == (len(theirs), theirs.get_vocab())
    assert set(ours.all_special_ids) == set(theirs.all_special_ids)
    assert ours.convert_tokens_to_ids(ours.all_special_tokens) == ours.all_special_ids

    ids = np.array(theirs.encode(TEXT))
    for method, *arguments in [
        ("tokenize", TEXT),
        ("tokenize", "a", "b", True),
        ("convert_tokens_to_ids", "no such token"),
        ("convert_tokens_to_ids", theirs.tokenize(TEXT)),
        ("convert_ids_to_tokens", 1000),
        ("convert_ids_to_tokens", [*ids, 10**6]),
        ("convert_ids_to_tokens", ids, True),
        ("decode", 1000),
        ("decode", ids[1]),
        ("decode", []),
        ("decode", list(ids[3:5])),
        ("decode", np.array([ids[:2], ids[3:5]]), True),
        ("decode", [[1000], []]),
    ]:
        theirs.clean_up_tokenization_spaces = False
        assert getattr(ours, method)(*arguments) == getattr(theirs, method)(*arguments), (method, arguments)


@pytest.mark.parametrize(
    ("method", "ids", "message"),
    [
        ("decode", [1, -100], "labels that are -100"),
        ("decode", "text", "list of int"),
        ("batch_decode", [1, 2], "use decode"),
    ],
)
def test_what_is_no_list_of_ids_is_refused(tokenizer, method, ids, message):
    with pytest.raises((TypeError, ValueError), match=message):
        getattr(tokenizer, method)(ids)


def test_its_truth_needs_no_server():
    assert tokenfeed.Tokenizer("unix:/nowhere", wait=0)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_decode_stream_gives_whole_characters_across_a_restart(replica, name):
    with tokenfeed.Tokenizer(replica.address, name=name) as tokenizer:
        ids = tokenizer.encode(TEXT, add_special_tokens=False)
        stream, pieces = tokenizer.decode_stream(ids[:1]), []
        for at, token in enumerate(np.array(ids[1:])):
            pieces.append(stream.step(token))
            if at == len(ids) - 3:
                replica.restart()
        assert tokenizer.decode(ids[:1]) + "".join(pieces) + stream.finish() == tokenizer.decode(ids)
        with pytest.raises(ValueError, match="has ended"):
            stream.step(1)


def test_a_decode_stream_gives_what_it_held_back_at_the_end(tokenizer):
    with tokenizer.decode_stream() as stream:
        assert (stream.step(tokenizer.encode("a🙂")[:-1]), stream.finish()) == ("a", "\ufffd")


def test_a_decode_stream_ends_before_a_stop_even_across_a_restart(replica):
    with tokenfeed.Tokenizer(replica.address) as tokenizer:
        stream = tokenizer.decode_stream(stop_strings="END")
        assert (stream.step(tokenizer.encode("the EN")), stream.stop) == ("the ", None)
        replica.restart()
        assert (stream.step(tokenizer.encode("D and more")), stream.stop, stream.finish()) == ("", "END", "")
        stream = tokenizer.decode_stream(stop_ids=0)
        assert (stream.step([*tokenizer.encode("a"), 0, 70]), stream.stop) == ("a", 0)
        with pytest.raises(ValueError, match="has ended"):
            stream.step(70)
