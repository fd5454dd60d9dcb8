import pyarrow as pa
import pyarrow.parquet as pq
import tokenizers

from support.command import BPE, WORDPIECE, attempt, failure, run
from support.datasets import make_texts, write_lines


def test_it_counts_records_and_tokens_in_every_file(tmp_path):
    texts = make_texts(2000)
    pq.write_table(pa.table({"body": texts[:1500]}), tmp_path / "a.parquet", row_group_size=100)
    write_lines(tmp_path / "b.jsonl", [{"body": text} for text in texts[1500:]])
    lengths = list(map(len, tokenizers.Tokenizer.from_file(str(BPE / "tokenizer.json")).encode_batch(texts)))
    report = run("check", "--key", "body", "--max-length", "40", tmp_path / "*")
    assert f"Files: 2. Records: 2,000. Tokens: {sum(lengths):,}." in report
    assert f"Longest: {max(lengths)}. Longer than 40: {sum(length > 40 for length in lengths):,}." in report
    assert "Bad records: 0\n" in report


def test_it_names_the_first_of_each_finding(tmp_path):
    good, doubled = {"prompt": "the", "completion": " of"}, {"prompt": "[CLS] the", "completion": " of"}
    long = {"prompt": "the " * 20, "completion": " of"}
    path = write_lines(tmp_path / "a.jsonl", [good] * 20_000 + [{}, doubled, long, {}, {}])
    flags = ["--kind", "prompt-completion", "--max-length", "9", "--examples", "2"]
    result = attempt("check", *flags, path, tokenizer=WORDPIECE)
    report = result.stdout.decode().replace(str(tmp_path), "")
    assert (result.returncode, b"3 of the records" in result.stderr) == (1, True)
    assert 'Bad records: 3\n  /a.jsonl:20001: the record has no key "prompt"' in report
    assert "it has none\n  and 1 more\n" in report
    assert "no labels: 1\n  /a.jsonl:20003: it has 23 tokens, and is cut\n" in report
    assert "doubled start token: 1\n  /a.jsonl:20002" in report


def test_it_shows_the_share_of_a_chat_that_is_trained_and_its_warnings(tmp_path):
    (tmp_path / "t.jinja").write_text("{% for m in messages %}<|endoftext|>{{ m.content }}{% endfor %}")
    question = {"role": "user", "content": "the"}
    chats = [[question, {"role": "assistant", "content": "the"}], [question | {"content": "<|endoftext|>"}]]
    path = write_lines(tmp_path / "a.jsonl", [{"messages": messages} for messages in chats])
    report = run("check", "--kind", "chat", "--chat-template", tmp_path / "t.jinja", path).replace(str(tmp_path), "")
    assert "no labels: 1\n  /a.jsonl:2" in report
    assert "/a.jsonl:2" in report.split("chat warnings")[1]
    assert "100.0%" not in report.split("Trained")[1].splitlines()[0]


def test_it_refuses_the_wrong_number_of_keys(tmp_path):
    assert "twice" in failure("check", "--kind", "pair", "--key", "a", tmp_path / "a.jsonl")
