import gzip
import json

from support.command import failure, run

DOCUMENT = "The first pärt is here.\r\n\r\nThe second part is a bit longer. It has two sentences.\n"


def chunks(*arguments, **options):
    return [json.loads(line) for line in run("chunk", "--max-tokens", "20", *arguments, **options).splitlines()]


def test_a_text_file_is_one_document_and_a_record_is_another(tmp_path):
    (tmp_path / "a.md").write_bytes(DOCUMENT.encode("utf-8-sig"))
    (tmp_path / "b.txt.gz").write_bytes(gzip.compress(DOCUMENT.encode()))
    (tmp_path / "c.jsonl").write_text('{"text": ""}\n' + json.dumps({"text": DOCUMENT}))
    expected = chunks(stdin=DOCUMENT)
    assert expected[0]["text"] == "The first pärt is here."
    assert all(DOCUMENT[chunk["start"] : chunk["end"]] == chunk["text"] for chunk in expected)
    for name, line in {"a.md": 1, "b.txt.gz": 1, "c.jsonl": 2}.items():
        assert chunks(tmp_path / name) == [chunk | {"source": f"{tmp_path / name}:{line}"} for chunk in expected]


def test_a_document_that_cannot_be_cut_is_named(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "a"}\n{"text": "🙂"}')
    assert "a.jsonl:2: its character at byte 0" in failure("chunk", "--max-tokens", "2", tmp_path / "a.jsonl")
    assert "UTF-16" in failure("chunk", "--max-tokens", "9", stdin=DOCUMENT.encode("utf-16"))
