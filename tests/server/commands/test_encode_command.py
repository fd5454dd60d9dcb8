import json
import re
import unicodedata

import pytest
from tokenizers import Tokenizer

from support.command import BPE, STYLE, WORDPIECE, on_terminal, run

TEXTS = ["Hello, wörld", "東京 🦊", 'say "a\\b"\n\tnow', "\x1b[2J\x07\x9b\u2028\u202e", "<|endoftext|> [SEP]", ""]


def reference(tokenizer, text, **options):
    return Tokenizer.from_file(str(tokenizer / "tokenizer.json")).encode(text, **options)


def width(text):
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


@pytest.mark.parametrize("tokenizer", [BPE, WORDPIECE])
@pytest.mark.parametrize("special", [True, False])
def test_a_pipe_gets_the_references_encodings(tokenizer, special):
    output = run("encode", *([] if special else ["--no-special-tokens"]), *TEXTS, tokenizer=tokenizer)
    for text, line in zip(TEXTS, output.splitlines(), strict=True):
        expected = reference(tokenizer, text, add_special_tokens=special)
        assert json.loads(line) == {
            "ids": expected.ids,
            "tokens": expected.tokens,
            "offsets": [list(span) for span in expected.offsets],
            "special_tokens_mask": expected.special_tokens_mask,
        }


@pytest.mark.parametrize("special", [True, False])
def test_count_gives_the_total_or_each_count(special):
    counts = [len(reference(WORDPIECE, text, add_special_tokens=special)) for text in TEXTS]
    arguments = ["count", *([] if special else ["--no-special-tokens"]), *TEXTS]
    assert run(*arguments, tokenizer=WORDPIECE) == f"{sum(counts)}\n"
    assert run(*arguments, "--each", tokenizer=WORDPIECE) == "".join(f"{count}\n" for count in counts)


def test_a_terminal_gets_a_coloured_table():
    shown = on_terminal("encode", "The 東", tokenizer=WORDPIECE)
    ids = reference(WORDPIECE, "The 東").ids
    assert STYLE.search(shown)
    assert [line.split() for line in STYLE.sub("", shown).splitlines()] == [
        ["argument", "1:", "4", "tokens"],
        ["id", "start", "end", "token", "text"],
        [str(ids[0]), "[CLS]"],
        [str(ids[1]), "0", "3", "the", '"The"'],
        [str(ids[2]), "4", "5", "[UNK]", '"東"'],
        [str(ids[3]), "[SEP]"],
    ]


@pytest.mark.parametrize("environment", [{"NO_COLOR": "1"}, {"TERM": "dumb"}])
def test_colour_can_be_turned_off(environment):
    assert on_terminal("encode", "a b", environment=environment) == STYLE.sub("", on_terminal("encode", "a b"))


def test_either_format_can_be_asked_for():
    assert on_terminal("encode", "--output-format", "jsonl", "a b") == run("encode", "a b")
    assert run("encode", "--output-format", "table", "a b") == STYLE.sub("", on_terminal("encode", "a b"))


@pytest.fixture
def any_word(tmp_path):
    """A tokenizer whose tokens are the words themselves, however odd."""
    words = ["東京都", "🦊", "e\u0301", "\u0301", "\x1b[31m", "a\nb\r", "\u202eab", "\x9b", "\\n", "❤\ufe0f", "語" * 60]
    model = {"type": "WordLevel", "vocab": {word: i for i, word in enumerate(["?", *words])}, "unk_token": "?"}
    split = {"type": "CharDelimiterSplit", "delimiter": " "}
    (tmp_path / "tokenizer.json").write_text(json.dumps({"model": model, "pre_tokenizer": split}))
    return tmp_path, words


@pytest.mark.parametrize("columns", [40, 300])
def test_no_text_breaks_the_table(any_word, columns):
    tokenizer, words = any_word
    environment = {"NO_COLOR": "1", "LC_ALL": "C"}
    shown = on_terminal("encode", " ".join(words), tokenizer=tokenizer, columns=columns, environment=environment)
    _, heading, *rows = shown.removesuffix("\n").split("\n")
    assert len(rows) == len(words)
    for row in rows:
        assert row.isprintable()
        assert width(row) <= columns
        assert width(row[: row.index('"')]) == heading.index("text")
    assert ("…" in shown) == (columns == 40)
    if columns == 300:
        escapes = ["◌\u0301", r"\u001b[31m", r"a\nb\r", r"\u202eab", r"\u009b", r"\\n", r"❤\ufe0f"]
        assert re.findall('"(.*)"', shown) == [*words[:3], *escapes, words[-1]]
