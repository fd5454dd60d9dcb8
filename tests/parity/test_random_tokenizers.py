"""Random tokenizers give the reference's output, so that combinations that nobody has published are right too.

TOKENFEED_TEST_SEEDS=START:STOP picks the tokenizers; 0:5000 makes a long run.
"""

import contextlib
import json
import os
import random

import pytest

from parity import random_tokenizers, texts
from parity.reference import ALL_FIELDS, assert_agree, encode, load, our_fields, their_fields
from support.server import pb, serve

SEEDS = range(*map(int, os.environ.get("TOKENFEED_TEST_SEEDS", "0:120").split(":")))
PER_SERVER = 40
# A text of this size is cut at seams. It is slow in the reference, so only some tokenizers get one.
SLICED_BYTES = 200_000
LONG_TEXT_EVERY = 15


@pytest.fixture(scope="module")
def server_of(tmp_path_factory):
    """Gives the server and the file of a seed. Neighbouring seeds share a server."""
    folder = tmp_path_factory.mktemp("tokenizers")
    current = {}

    with contextlib.ExitStack() as stack:

        def get(seed):
            if seed not in current:
                stack.close()
                files = {other: folder / f"{other}.json" for other in range(seed, min(seed + PER_SERVER, SEEDS.stop))}
                for other, file in files.items():
                    file.write_text(json.dumps(random_tokenizers.make(other)))
                server = stack.enter_context(serve(files, "--threads=2"))
                current.clear()
                current.update({other: (server, file) for other, file in files.items()})
            return current[seed]

        yield get


def garbled_fields(file):
    """Blanks for the fields that the reference gets plainly wrong with this file, and that we do not copy."""
    fields = {}
    model = file["model"]
    # It counts the bytes of an affix as the word's, so that offsets run past the text.
    if model.get("byte_fallback") and (model.get("continuing_subword_prefix") or model.get("end_of_word_suffix")):
        fields["offsets"] = None
    steps = (file["post_processor"] or {}).get("processors")
    if steps and steps[1]["type"] == "ByteLevel":
        # After special tokens are added, it takes each part of a template for a sequence.
        fields["sequence_ids"] = None
    return fields


class Case:
    def __init__(self, seed, server, file):
        self.name = str(seed)
        self.server = server
        self.reference = load(file)
        self.garbled = garbled_fields(json.loads(file.read_text()))
        self.random = random.Random(seed)
        added = [token.content for token in self.reference.get_added_tokens_decoder().values()]
        # The vocabulary was drawn from the first of these texts.
        self.samples = texts.mixtures(seed, 15) + texts.mixtures(seed, 25, added * 3)
        self.samples += [text[: self.random.randrange(8)] for text in self.samples]

    def check_encode(self, values, add_special_tokens=True, split_special_tokens=False):
        self.reference.encode_special_tokens = split_special_tokens

        def theirs(value):
            arguments = value if isinstance(value, tuple) else (value,)
            is_words = isinstance(value, list)
            encoding = self.reference.encode(
                *arguments, is_pretokenized=is_words, add_special_tokens=add_special_tokens
            )
            return their_fields(encoding) | self.garbled

        values, wanted = answered(theirs, values)
        options = {"add_special_tokens": add_special_tokens, "split_special_tokens": split_special_tokens}
        ours = encode(self.server, values, self.name, fields=ALL_FIELDS, **options)
        assert_agree(values, [our_fields(e) | self.garbled for e in ours], wanted)
        # Ids alone take a shorter path.
        ours = encode(self.server, values, self.name, fields=[pb.FIELD_IDS], **options)
        assert_agree(values, [list(e.ids) for e in ours], [fields["ids"] for fields in wanted])

    def id_sequences(self):
        # The reference decodes these in normalized form; see docs/tokenizers.md.
        altered = {index for index, token in self.reference.get_added_tokens_decoder().items() if token.normalized}
        _, sequences = answered(lambda text: self.reference.encode(text).ids, self.samples[::4])
        every_id = sorted(self.reference.get_vocab().values())
        sequences += [self.random.choices(every_id, k=self.random.randrange(10)) for _ in range(20)]
        return [[index for index in ids if index not in altered] for ids in sequences]


def answered(function, values):
    """The values on which the reference does not panic, and its results for them."""
    results = []
    for value in values:
        try:
            results.append((value, function(value)))
        except BaseException as error:
            if type(error).__name__ != "PanicException":
                raise
    return [value for value, _ in results], [result for _, result in results]


@pytest.fixture(scope="module", params=SEEDS)
def case(request, server_of):
    return Case(request.param, *server_of(request.param))


def test_encode(case):
    case.check_encode(case.samples)
    mixed = case.samples[::3] + list(zip(case.samples[::9], case.samples[::-7], strict=False))
    mixed += [text.split(" ") for text in case.samples[::8]]
    case.check_encode(mixed)
    case.check_encode(mixed, add_special_tokens=False, split_special_tokens=True)
    if int(case.name) % LONG_TEXT_EVERY == 0:
        passage = " of the ".join(case.samples)
        case.check_encode([passage * (SLICED_BYTES // len(passage.encode()) + 1)])


def test_decode(case):
    skip = case.random.random() < 0.5
    sequences, wanted = answered(lambda ids: case.reference.decode(ids, skip), case.id_sequences())
    options = {"tokenizer": case.name, "skip_special_tokens": skip}
    request = pb.DecodeRequest(sequences=[{"ids": ids} for ids in sequences], **options)
    assert_agree(sequences, case.server.stub.Decode(request).texts, wanted)

    def streamed(ids):
        requests = [pb.DecodeStreamRequest(**options), *(pb.DecodeStreamRequest(ids=[index]) for index in ids)]
        return "".join(reply.text for reply in case.server.stub.DecodeStream(iter(requests)))

    valid = {tuple(ids): text for ids, text in zip(sequences[::4], wanted[::4], strict=False) if "\ufffd" not in text}
    assert_agree(valid, map(streamed, valid), valid.values())
