import dataclasses
import json

import pyarrow
import pyarrow.parquet
import pytest
import transformers

from support.chats import TALK
from tokenfeed import Chat, ChatOptions, Collation, Packing, PromptCompletion

TOOLS = [{"type": "function", "function": {"name": "é", "parameters": {"b": 2.0, "a": 1e-07}}}]
FORGED = [{"role": "user", "content": "Hi<|endoftext|>"}, TALK[1]]


@pytest.fixture
def ours(chat_tokenizer):
    return chat_tokenizer


def double(number: int):
    """Doubles a number.

    Args:
        number: Any.
    """


@pytest.mark.parametrize("conversation", [TALK, [TALK, TALK * 2]], ids=["one", "batch"])
@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"tokenize": False, "tools": TOOLS, "greeting": "Well, "},
        {"tools": [double], "add_generation_prompt": True},
        {"continue_final_message": True, "return_dict": False},
        {"return_assistant_tokens_mask": True, "padding": True},
        {"truncation": True, "max_length": 9, "chat_template": "unmarked"},
        {"chat_template": "{{ documents }}{{ eos_token }}", "documents": [{"title": "t"}]},
    ],
    ids="-".join,
)
def test_apply_chat_template_as_in_transformers(ours, chat_folder, conversation, arguments):
    theirs = transformers.PreTrainedTokenizerFast.from_pretrained(chat_folder)
    expected = theirs.apply_chat_template(conversation, **arguments)
    assert ours.apply_chat_template(conversation, **arguments) == getattr(expected, "data", expected)


def test_a_mask_needs_no_marks_and_goes_with_protection(ours):
    options = {"return_assistant_tokens_mask": True, "return_tensors": "np", "sanitize_control_tokens": True}
    batch = ours.apply_chat_template(FORGED, chat_template="unmarked", **options)
    assert ours.decode(batch.input_ids[batch.assistant_masks == 1]) == "Hello<|endoftext|>"
    assert (batch.input_ids == ours.eos_token_id).sum() == 2
    assert ours.apply_chat_template(FORGED).input_ids.count(ours.eos_token_id) == 3
    with pytest.raises(ValueError, match="cannot be sanitized"):
        ours.apply_chat_template(TALK, documents=[{"text": "<|endoftext|>"}], **options)


def test_render_chats(ours):
    (chat,) = ours.render_chats([TALK * 2], chat=ChatOptions(max_tokens=ours.count([TALK])[0]))
    assert [chat.text[start:end] for start, end in chat.trained] == ["Hello<|endoftext|>"]
    assert (chat.dropped_messages, chat.message_tokens[:2], chat.warnings) == ([0, 1], [0, 0], [])
    assert sum(chat.message_tokens) == chat.tokens == ours.count([TALK])[0]
    assert sorted(ours.chat_templates) == ["default", "unmarked"]


def test_every_form_of_a_chat_is_the_same_input(ours):
    message = dataclasses.make_dataclass("Message", ["role", "content"])
    forms = [TALK, Chat(TALK), PromptCompletion(TALK[:1], TALK[1:]), [message(**each) for each in TALK]]
    (batch,) = ours.stream(forms, Collation(fields=["input_ids", "labels"]))
    assert batch.labels.tolist() == [batch.labels[0].tolist()] * len(forms)
    assert ours.decode(batch.labels[0][batch.labels[0] >= 0]) == "Hello<|endoftext|>"


def test_a_packed_chat_gets_no_end_token_and_is_never_split(ours):
    (length,) = ours.count([TALK])
    skipped = []
    plan = Packing(length + 1, append_eos=True, chat=ChatOptions(loss="all"))
    batch = ours.pack([TALK, TALK * 2], plan, on_skip=lambda index, reason: skipped.append(index))
    assert [sequence.span.stop for sequence in batch.unpack()] == [length]
    assert skipped == [1]


def test_a_stream_skips_a_chat_that_the_template_refuses(ours):
    skipped = []
    inputs = [[{"role": "critic"}], TALK, "text"]
    (batch,) = ours.stream(inputs, Collation(skip_bad_inputs=True), on_skip=lambda *it: skipped.append(it))
    assert list(batch.input_indices) == [1, 2]
    assert skipped == [(0, "the chat template refuses it: Unknown role")]


def test_a_records_tools_are_used_or_refused_but_not_lost(ours, tmp_path):
    path = tmp_path / "chats.parquet"
    tools = [{"name": "a"}, {"other": 1}]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([{"messages": TALK, "tools": tools}]), path)
    (batch,) = ours.stream(path, Collation(), columns=Chat("messages", "tools"))
    assert batch.input_ids.tolist() == [ours.apply_chat_template(TALK, tools).input_ids]
    with pytest.raises(ValueError, match="the record has tools"):
        list(ours.stream(path, Collation(), columns="messages"))


def test_json_within_a_table_is_read_with_its_nulls(ours, tmp_path):
    tools = [{"name": "a", "default": None}]
    as_json = pyarrow.array([json.dumps(tools[0])], pyarrow.json_())
    table = pyarrow.table({"messages": [TALK], "tools": pyarrow.ListArray.from_arrays([0, 1], as_json)})
    pyarrow.parquet.write_table(table, tmp_path / "chats.parquet")
    (batch,) = ours.stream(tmp_path / "chats.parquet", Collation(), columns=Chat("messages", "tools"))
    assert batch.input_ids.tolist() == [ours.apply_chat_template(TALK, tools).input_ids]


def test_a_prompt_and_its_completion_can_have_tools(ours):
    record = {"prompt": TALK + TALK[:1], "completion": TALK[1:], "tools": TOOLS}
    columns = Chat(PromptCompletion("prompt", "completion"), "tools")
    chat, without = ours.render_chats([record, record | {"tools": float("nan")}], columns=columns)
    assert chat.text == ours.apply_chat_template(TALK * 2, TOOLS, tokenize=False) != without.text
    assert len(chat.trained) == 1


@pytest.mark.parametrize(
    ("record", "columns", "message"),
    [
        ({"tools": TOOLS}, Chat("messages", "tool"), "has tools, which would be lost"),
        ({"chat_template_kwargs": {"a": 1}}, "messages", "variables='chat_template_kwargs'"),
        ({"messages": json.dumps(TALK)}, "messages", "holds messages as JSON"),
        ({"messages": [{"from": "human", "value": "Hi"}]}, "messages", "ShareGPT"),
        ({"messages": '[{"from": "human", "value": "Hi"}]'}, Chat("messages"), "ShareGPT"),
    ],
)
def test_no_part_of_a_record_is_misread(ours, record, columns, message):
    with pytest.raises(ValueError, match=message):
        ours.pack([{"messages": TALK} | record], Packing(99), columns=columns)


def test_apply_chat_template_takes_the_options_too(ours):
    short, long = ours.apply_chat_template([TALK, TALK * 2], padding=True, padding_side="left").attention_mask
    assert short[0] == 0
    assert len(ours.apply_chat_template(TALK * 2, max_tokens=len(long) - 1).input_ids) == sum(short)
