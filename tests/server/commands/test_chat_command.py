import json

import pyarrow.parquet
import pytest

from support.chats import TALK, UNMARKED
from support.command import attempt, failure, on_terminal, run

SHOWN = "user:\nHi, wörld<|endoftext|>\nassistant:\n⟦Hello<|endoftext|>⟧\n"


@pytest.fixture
def chat(tmp_path):
    (tmp_path / "template").write_text("\ufeff" + UNMARKED, newline="\r\n")
    return "chat", "--chat-template", tmp_path / "template"


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"messages": TALK, "tools": None}),
        json.dumps({"messages": json.dumps(TALK)}),
        json.dumps(TALK),
        "\ufeff" + json.dumps([{"messages": TALK}], indent=2).replace("\n", "\r\n"),
    ],
    ids=["record", "string", "bare", "array"],
)
def test_brackets_show_what_is_trained(chat, content):
    title, text = run(*chat, stdin=content).split("\n", 1)
    assert title.startswith("<stdin>:1")
    assert text == SHOWN


def test_a_terminal_gets_colour_and_no_escape_of_a_users(chat, tmp_path):
    (tmp_path / "talk.json").write_text(json.dumps([{"role": "user", "content": "\x1b[2J"}, TALK[1]]))
    shown = on_terminal(*chat, tmp_path / "talk.json")
    assert "\x1b[32mHello<|endoftext|>\x1b[0m" in shown
    assert "\x1b[2J" not in shown


def test_warnings_and_errors_come_with_their_lines(chat):
    lines = [json.dumps(TALK[:1]), "", "{", '{"text": ""}', '[{"role": "critic"}]', json.dumps(TALK)]
    result = attempt(*chat, stdin="\n".join(lines))
    assert result.returncode == 1
    assert "warning: nothing is trained\n\n<stdin>:6" in result.stdout.decode()
    assert [line.removeprefix("tokenfeed: error: ") for line in result.stderr.decode().splitlines()] == [
        "<stdin>:3: the line is not valid JSON",
        '<stdin>:4: the record has no key "messages"; see --key',
        "<stdin>:5: the chat template refuses it: Unknown role",
        "3 of the conversations could not be shown",
    ]


def test_a_bad_first_line_hides_no_other_and_a_record_may_have_variables(chat):
    record = {"messages": TALK, "chat_template_kwargs": {"greeting": "Well, "}}
    result = attempt(*chat, stdin='{"messages": [{"ro\n' + json.dumps(record))
    assert "<stdin>:1: the line is not valid JSON" in result.stderr.decode()
    assert "Well, " in result.stdout.decode()


def test_a_template_that_does_not_compile_fails_only_chats(tmp_path):
    (tmp_path / "template").write_text("\n{% include 'other' %}")
    error = failure("chat", "--chat-template", tmp_path / "template", stdin=json.dumps(TALK))
    assert 'does not compile: line 2: the statement "include" is not supported' in error
    assert "has no chat template" in failure("chat", stdin=json.dumps(TALK))


def test_sharegpt_and_tables_are_shown_as_a_data_set_reads_them(tmp_path):
    (tmp_path / "t.jinja").write_text("{% for m in messages %}{{ m.role }}={{ m.content }};{% endfor %}")
    record = {"messages": [{"from": "human", "value": 'a "b"'}], "system": "c"}
    (tmp_path / "a.jsonl").write_text(json.dumps(record))
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([record]), tmp_path / "a.parquet")
    for name in ("a.jsonl", "a.parquet"):
        assert '\nsystem=c;user=a "b";\n' in run("chat", "--chat-template", tmp_path / "t.jinja", tmp_path / name)
