"""Character classes, in patterns and in pre-tokenizers, hold the same characters as the reference's."""

import pytest
import tokenizers
from tokenizers import pre_tokenizers

from parity.reference import encode
from support.server import pb, serve

EVERY_CHAR = "".join(chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000)

POSIX = ["alnum", "alpha", "blank", "cntrl", "digit", "graph", "lower", "print", "punct", "space", "upper", "word"]
PROPERTIES = ["L", "Lu", "Ll", "M", "N", "P", "S", "Z", "Cn", "Han", "Latin", "Garay", "Emoji", "In_Arabic", "Word"]
CLASSES = [r"\w", r"[\w]", r"\d", r"\s", r"\h", r"(?i)[\p{Lu}]", r"(?i)[\x{100}-\x{2000}]", r"[\p{L}&&\P{Lo}]"]
CLASSES += [f"[[:{name}:]]" for name in POSIX] + [rf"\p{{{name}}}" for name in PROPERTIES]

# A bare class run has a scanner, which the group keeps from standing in for Oniguruma.
PATTERNS = [f"(?:{members})+" for members in CLASSES] + [r"\w+", r"\s+", r"[^\p{L}\d]+", r"\b"]
SPLITTERS = {pattern: pre_tokenizers.Split(tokenizers.Regex(pattern), "isolated") for pattern in PATTERNS} | {
    "Bert": pre_tokenizers.BertPreTokenizer(),
    "Digits": pre_tokenizers.Digits(),
    "UnicodeScripts": pre_tokenizers.UnicodeScripts(),
    "Whitespace": pre_tokenizers.Whitespace(),
}


def word_finder(splitter):
    """A tokenizer that gives one token for each word."""
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
    tokenizer.pre_tokenizer = splitter
    return tokenizer


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("patterns")
    files = {index: folder / f"{index}.json" for index in range(len(SPLITTERS))}
    for file, splitter in zip(files.values(), SPLITTERS.values(), strict=True):
        word_finder(splitter).save(str(file))
    with serve(files, "--threads=1") as running:
        yield running


@pytest.mark.parametrize(("index", "name"), list(enumerate(SPLITTERS)))
def test_every_code_point(server, index, name):
    ours = encode(server, [EVERY_CHAR], str(index), fields=[pb.FIELD_OFFSETS])[0]
    theirs = [span for _, span in SPLITTERS[name].pre_tokenize_str(EVERY_CHAR)]
    assert len(theirs) > 1
    assert list(zip(ours.offset_starts, ours.offset_ends, strict=True)) == theirs
