"""Published tokenizers give the reference's output: those in hub.py, those in the fixtures, and each
folder in the one that TOKENFEED_TEST_TOKENIZERS names."""

import os
import random
from pathlib import Path

import pytest

from parity import hub, texts
from parity.reference import ALL_FIELDS, assert_agree, encode, load, our_fields, their_fields
from support.server import FIXTURES, pb, serve

FILES = [FIXTURES / name / "tokenizer.json" for name in ("byte_bpe", "wordpiece")]
if folder := os.environ.get("TOKENFEED_TEST_TOKENIZERS"):
    FILES += sorted(Path(folder).glob("*/tokenizer.json"))


@pytest.fixture(scope="module", params=[*hub.MODELS, *FILES], ids=lambda s: s if isinstance(s, str) else s.parent.name)
def file(request):
    return hub.fetch(request.param) if isinstance(request.param, str) else request.param


@pytest.fixture(scope="module")
def server(file):
    with serve({"it": file}) as running:
        yield running


@pytest.fixture(scope="module")
def reference(file):
    return load(file)


@pytest.fixture(scope="module")
def samples(reference):
    added = [token.content for token in reference.get_added_tokens_decoder().values()]
    return texts.mixtures(1, 300, random.Random(1).sample(added, min(len(added), 10))) + texts.prose()


def test_texts_and_pairs(server, reference, samples):
    values = samples + list(zip(samples[::7], samples[1::7], strict=False))
    ours = encode(server, values, fields=ALL_FIELDS)
    assert_agree(values, map(our_fields, ours), map(their_fields, reference.encode_batch(values)))


@pytest.mark.parametrize(
    ("unit", "codec", "width"), [(pb.OFFSET_UNIT_UTF8_BYTES, "utf-8", 1), (pb.OFFSET_UNIT_UTF16_UNITS, "utf-16-le", 2)]
)
def test_offset_units(server, reference, samples, unit, codec, width):
    values = samples[:300]
    theirs = [
        [tuple(len(text[:at].encode(codec)) // width for at in span) for span in encoding.offsets]
        for text, encoding in zip(values, reference.encode_batch(values), strict=True)
    ]
    ours = encode(server, values, fields=[pb.FIELD_OFFSETS], offset_unit=unit)
    assert_agree(values, [our_fields(encoding)["offsets"] for encoding in ours], theirs)


def test_words(server, reference, samples):
    values = [text.split("the") for text in samples]
    ours = encode(server, values, fields=ALL_FIELDS)
    assert_agree(values, map(our_fields, ours), map(their_fields, reference.encode_batch(values, is_pretokenized=True)))


def test_a_text_long_enough_to_be_cut_at_seams(server, reference, samples):
    text = "".join(samples) * 5
    assert len(text.encode()) > 200_000
    ours, theirs = our_fields(encode(server, [text], fields=ALL_FIELDS)[0]), their_fields(reference.encode(text))
    assert [name for name in theirs if ours[name] != theirs[name]] == []


def test_long_words(server, reference):
    generator = random.Random(1)
    alphabets = ["a", " ", "ab", "etaoin", "=-", "0123456789", "語文のはで", "привет"]
    values = ["".join(generator.choices(alphabet, k=7001)) for alphabet in alphabets]
    ours = encode(server, values, fields=ALL_FIELDS)
    assert_agree(values, map(our_fields, ours), map(their_fields, reference.encode_batch(values)))


def test_windows(server, reference, samples):
    collation = {"unpadded": {"max_length": 12}, "stride": 3, "return_overflowing": True}
    ours = encode(server, samples[:100], collation=collation, fields=ALL_FIELDS)
    reference.enable_truncation(12, stride=3)
    theirs = reference.encode_batch(samples[:100])
    reference.no_truncation()
    assert_agree(
        samples[:100],
        [[our_fields(window) for window in (e, *e.overflowing)] for e in ours],
        [[their_fields(window) for window in (e, *e.overflowing)] for e in theirs],
    )


@pytest.mark.parametrize("skip", [False, True])
def test_decode(server, reference, samples, skip):
    # The reference decodes these in normalized form; see docs/tokenizers.md.
    added = reference.get_added_tokens_decoder()
    altered = {index for index, token in added.items() if token.normalized and reference.normalizer}
    sequences = [[i for i in encoding.ids if i not in altered] for encoding in reference.encode_batch(samples)]
    request = pb.DecodeRequest(sequences=[{"ids": ids} for ids in sequences], skip_special_tokens=skip)
    assert_agree(sequences, server.stub.Decode(request).texts, reference.decode_batch(sequences, skip))
