import codecs
import gzip
import json
import lzma
import os
import signal
import subprocess
from pathlib import Path

import pytest

from support.command import attempt, command_line, failure, run
from support.programs import peak_resident_bytes

TEXTS = ["Größe zählt", "  東京 🦊", "last"]
TEXT = "".join(text + "\n" for text in TEXTS).encode()
JSONL = "".join(json.dumps({"id": 1, "text": text, "body": text}) + "\n" for text in TEXTS).encode()


@pytest.fixture(scope="module")
def expected():
    return run("encode", *TEXTS)


def untidy(content):
    return codecs.BOM_UTF8 + content.replace(b"\n", b"\r\n \r\n\r\n").rstrip()


@pytest.mark.parametrize(
    ("name", "content", "flags"),
    [
        ("a.txt", untidy(TEXT), []),
        ("A.JSONL", untidy(JSONL), []),
        ("a, [b].txt.gz", gzip.compress(TEXT), []),
        ("a.jsonl.xz", lzma.compress(JSONL), ["--key", "body"]),
        ("notes.md", TEXT, ["--input-format", "text"]),
        ("part-0.gz", gzip.compress(JSONL), ["--input-format", "JSONL"]),
        ("-", untidy(TEXT), []),
        ("-", untidy(JSONL), ["--key", "body"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_reads_like_arguments(tmp_path, expected, name, content, flags):
    (tmp_path / name).write_bytes(content)
    assert run("encode", *flags, "--file", name if name == "-" else tmp_path / name, stdin=content) == expected


def test_files_are_read_in_order(tmp_path, expected):
    (tmp_path / "b.txt").write_text(TEXTS[0])
    (tmp_path / "empty.txt").touch()
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": TEXTS[2]}))
    files = [tmp_path / "b.txt", "-", tmp_path / "empty.txt", tmp_path / "a.jsonl"]
    assert run("encode", "--file", *files, stdin=TEXTS[1]) == expected


def test_arguments_are_taken_as_they_are():
    texts = ["[a,b]", "[]", "a,b", "-x", "--file", "count", "serve", "++", "%s {}"]
    assert run("decode", stdin=run("encode", "--", *texts)).splitlines() == texts
    assert run("decode", stdin=run("encode", *texts[:3], "count")).splitlines() == [*texts[:3], "count"]


def test_no_input_has_no_tokens():
    assert (run("count"), run("encode"), run("decode")) == ("0\n", "", "")


@pytest.mark.parametrize(
    ("name", "content", "error"),
    [
        ("a.jsonl", JSONL * 9000 + b"\n{", "a.jsonl:27002: the line is not one whole JSON object"),
        ("a.jsonl", b'{"body": "a"}', 'a.jsonl:1: the record has no key "text"; it has "body"'),
        ("a.txt", b"a\r\n\xff", "a.txt:2: the text is not valid UTF-8"),
        ("a.txt", "a".encode("utf-16"), "a.txt: the file is UTF-16"),
        ("a.txt.gz", gzip.compress(TEXT)[:-4], "a.txt.gz: the archive is cut off"),
        ("a.md", TEXT, "give --input-format"),
        ("\x1b[2J.txt", b"\xff", "\\u001b[2J.txt:1: "),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named_with_its_place(tmp_path, name, content, error):
    (tmp_path / name).write_bytes(content)
    assert error in failure("count", "--file", tmp_path / name)


def test_a_wrong_name_is_found_before_any_output(tmp_path):
    result = attempt("encode", "--file", "-", tmp_path / "missing.txt", stdin="a")
    assert (result.returncode, result.stdout) == (1, b"")
    assert b"missing.txt: No such file or directory" in result.stderr
    assert "add /*" in failure("count", "--file", tmp_path)
    assert "argument 2: the text is not valid UTF-8" in failure("count", "a", b"\xff")


def test_likely_mistakes_are_warned_of():
    assert b"use --file" in attempt("count", __file__).stderr
    assert b"use --input-format jsonl" in attempt("count", stdin=JSONL).stderr
    assert run("count", "--input-format", "text", stdin=JSONL) == attempt("count", stdin=JSONL).stdout.decode()


@pytest.mark.parametrize(
    "arguments",
    [
        ["encode", "a", "--file", "b.txt"],
        ["encode", "a", "--key", "text"],
        ["encode", "--output-format", "text"],
        ["count", "--input-format", "xml"],
        ["count", "--input-format", "text", "--key", "text"],
        ["count", "--token-file", "token"],
        ["pack"],
        ["pack", "--max-length", "0"],
    ],
    ids=" ".join,
)
def test_bad_usage_exits_with_2(arguments):
    assert "--help" in failure(*arguments, code=2)


def test_memory_does_not_grow_with_the_input():
    def peak_bytes(megabytes):
        with subprocess.Popen(command_line("count"), stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
            process.stdin.writelines([(b"the " * 249 + b"end\n") * 1000] * megabytes)
            process.stdin.flush()
            return peak_resident_bytes(process.pid)

    assert peak_bytes(130) < peak_bytes(2) + (64 << 20)


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(command_line("encode", "a"), stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (-signal.SIGPIPE, b"")


def test_a_full_disk_is_an_error():
    with Path("/dev/full").open("wb") as full:
        result = subprocess.run(command_line("encode", "a"), stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 1
    assert b"No space left on device" in result.stderr
