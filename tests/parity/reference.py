"""Brings our encodings and the reference's into one form, and compares them."""

import tokenizers

from support.server import pb

ALL_FIELDS = [
    pb.FIELD_IDS, pb.FIELD_ATTENTION_MASK, pb.FIELD_TYPE_IDS, pb.FIELD_SPECIAL_TOKENS_MASK,
    pb.FIELD_OFFSETS, pb.FIELD_WORD_IDS, pb.FIELD_SEQUENCE_IDS, pb.FIELD_TOKENS,
]  # fmt: skip
LISTS = ("ids", "tokens", "type_ids", "attention_mask", "special_tokens_mask", "word_ids", "sequence_ids")


def load(path):
    """The reference, without what tokenfeed leaves to each request."""
    reference = tokenizers.Tokenizer.from_file(str(path))
    reference.no_truncation()
    reference.no_padding()
    if reference.post_processor is None:  # It keeps sequence ids only with one.
        reference.post_processor = tokenizers.processors.TemplateProcessing(single="$A", pair="$A $B:1")
    return reference


def to_input(value):
    """A str is a text, a tuple a pair, and a list words."""
    if isinstance(value, tuple):
        return pb.Input(pair={"first": value[0], "second": value[1]})
    return pb.Input(words={"items": value}) if isinstance(value, list) else pb.Input(text=value)


def our_fields(encoding):
    fields = {name: list(getattr(encoding, name)) for name in LISTS}
    fields["offsets"] = list(zip(encoding.offset_starts, encoding.offset_ends, strict=True))
    return fields


def their_fields(encoding):
    fields = {name: [-1 if item is None else item for item in getattr(encoding, name)] for name in LISTS}
    for at, added in enumerate(encoding.special_tokens_mask):
        if added:
            fields["sequence_ids"][at] = -1
    fields["offsets"] = encoding.offsets
    return fields


def encode(server, values, tokenizer="", collation=None, **options):
    request = pb.EncodeRequest(tokenizer=tokenizer, inputs=map(to_input, values), options=options, collation=collation)
    return server.stub.Encode(request).encodings


def assert_agree(values, ours, theirs):
    """Fails on the shortest value whose results differ."""
    wrong = [case for case in zip(values, ours, theirs, strict=True) if case[1] != case[2]]
    if wrong:
        value, our_result, their_result = min(wrong, key=lambda case: len(str(case[0])))
        assert our_result == their_result, f"{len(wrong)} of {len(values)} differ, such as {value!a:.400}"
