import json

import pytest

from support.command import WORDPIECE, failure, on_terminal, run

LINES = ["Hello, wörld", "  東京 🦊\t", 'say "a\\b"', "\x1b[2J\x00\u2028", "a<|endoftext|>b"]


def ids_of(text):
    return json.loads(run("encode", text))["ids"]


def test_lines_come_back():
    text = "".join(line + "\n" for line in LINES)
    assert run("decode", stdin=run("encode", stdin=text)) == text


def test_json_lines_come_back():
    records = [{"text": text} for text in [*LINES, "two\r\nlines", ""]]
    encoded = run("encode", "--input-format", "jsonl", stdin="\n".join(map(json.dumps, records)))
    decoded = run("decode", "--output-format", "jsonl", stdin=encoded)
    assert list(map(json.loads, decoded.splitlines())) == records


def test_only_the_templates_special_tokens_are_left_out():
    encoded = run("encode", "the [MASK] of", tokenizer=WORDPIECE)
    ids = json.dumps(json.loads(encoded)["ids"])
    assert run("decode", stdin=encoded, tokenizer=WORDPIECE) == "the [MASK] of\n"
    assert run("decode", ids, tokenizer=WORDPIECE) == "[CLS] the [MASK] of [SEP]\n"
    assert run("decode", ids, "--skip-special-tokens", tokenizer=WORDPIECE) == "the of\n"


def test_ids_may_be_written_in_any_usual_way():
    ids = ids_of("Hello there")
    words = list(map(str, ids))
    forms = [" ".join(words), ",".join(words), f" {ids} ", json.dumps({"ids": ids, "other": 1})]
    assert run("decode", stdin="\r\n\r\n".join(forms)) == "Hello there\n" * len(forms)
    for arguments in [words, str(ids).split(), *([form] for form in forms)]:
        assert run("decode", *arguments) == "Hello there\n"


def test_a_terminal_is_sent_no_control_characters():
    assert on_terminal("decode", str(ids_of("a\x1b[2J\r\n\tb\x9b"))) == "a\\u001b[2J\\r\n\tb\\u009b\n"


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("1 two", '"two" is not a token id'),
        ("[1, -100]", '"-100" is not a token id'),
        ("[1, 2", '"[1" is not a token id'),
        ("4294967296", '"4294967296" is not a token id'),
        ("1 99999", "id 99999 has no token"),
        ('{"text": "a"}', "ids: "),
        ('{"ids": [1.5]}', "ids[0]: "),
        ('{"ids": [1], "special_tokens_mask": [0, 0]}', "special_tokens_mask: it has 2 entries for 1 ids"),
    ],
)
def test_a_bad_line_is_named(line, error):
    assert f"<stdin>:3: {error}" in failure("decode", stdin=f"1\n\n{line}\n")
