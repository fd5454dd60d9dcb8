import json
import shutil

import pytest
import tokenizers

from support.command import BPE, WORDPIECE
from support.gateway import serve_http

TEMPLATE = (
    "{% for m in messages %}{{ m.role }}={{ m.content }};{% endfor %}{{ [add_generation_prompt, tools is none, "
    "enable_thinking | default(0), reasoning_effort | default(0), documents or 0, own | default(0)] | join(' ') }}"
)
MESSAGES = [{"role": "user", "content": [{"type": "text", "text": "Hö"}]}]
CHAT, COMPLETION, RPC = "/v1/chat/completions/render", "/v1/completions/render", "/tokenfeed.v1.TokenizerService/"
TEXT = 'The "cat" sat\non the mät'
WORDS = tokenizers.Tokenizer.from_file(str(WORDPIECE / "tokenizer.json")).encode(TEXT)


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    folder = shutil.copytree(BPE, tmp_path_factory.mktemp("gateway") / "model")
    (folder / "chat_template.jinja").write_text(TEMPLATE)
    with serve_http({"bpe": folder, 'wo"rds': WORDPIECE}, "--max-inputs=3") as started:
        yield started


def test_the_models_are_the_tokenizers(gateway):
    assert [model["id"] for model in gateway.answer("/v1/models")["data"]] == ["bpe", 'wo"rds']


def test_a_prompt_is_tokenized_and_comes_back(gateway):
    reply = gateway.answer("/tokenize", {"model": 'wo"rds', "prompt": TEXT, "return_token_strs": True})
    assert (reply["tokens"], reply["token_strs"], reply["count"]) == (WORDS.ids, WORDS.tokens, len(WORDS))
    bare = gateway.answer("/tokenize", {"model": 'wo"rds', "prompt": TEXT, "add_special_tokens": False})
    assert (bare["tokens"], bare["token_strs"]) == (WORDS.ids[1:-1], None)
    ids = gateway.answer("/tokenize", ("\ufeff" + json.dumps({"prompt": TEXT}, indent=1) + "\r\n").encode())["tokens"]
    assert gateway.answer("/detokenize", {"tokens": ids}) == {"prompt": TEXT}


@pytest.mark.parametrize(
    ("fields", "ending"),
    [
        ({"tools": [], "temperature": 1, "model": None, "chat_template": ""}, "True True 0 0 0 0"),
        ({"add_generation_prompt": False, "tools": [{"function": {"name": "f"}}]}, "False False 0 0 0 0"),
        ({"reasoning_effort": "none"}, "True True False none 0 0"),
        ({"reasoning_effort": "low", "chat_template_kwargs": {"enable_thinking": False}}, "True True False low 0 0"),
        (
            {"chat_template_kwargs": {"own": 1, "enable_thinking": None, "add_generation_prompt": False}},
            "True True 0 0 0 1",
        ),
        ({"documents": [{"a": "b"}], "chat_template_kwargs": {"documents": []}}, "True True 0 0 [{'a': 'b'}] 0"),
        ({"continue_final_message": True}, None),
    ],
)
def test_a_chats_fields_reach_the_template(gateway, fields, ending):
    ids = gateway.answer(CHAT, {"messages": MESSAGES} | fields)["token_ids"]
    assert gateway.answer("/detokenize", {"tokens": ids})["prompt"] == "user=Hö" + (f";{ending}" if ending else "")
    assert gateway.answer("/tokenize", {"messages": MESSAGES} | fields)["tokens"] == ids


@pytest.mark.parametrize(
    ("fields", "rows"),
    [
        ({"prompt": [TEXT, TEXT]}, [WORDS.ids] * 2),
        ({"prompt": [7, 8]}, [[7, 8]]),
        ({"prompt": [[7, 8, 9], [6]], "truncate_prompt_tokens": 2}, [[8, 9], [6]]),
        ({"prompt": TEXT, "truncate_prompt_tokens": 4}, [WORDS.ids[:1] + WORDS.ids[-3:]]),
        ({"prompt": TEXT, "truncate_prompt_tokens": 4, "truncation_side": "left"}, [WORDS.ids[:1] + WORDS.ids[-3:]]),
        ({"prompt": TEXT, "truncate_prompt_tokens": 4, "truncation_side": "right"}, [WORDS.ids[:3] + WORDS.ids[-1:]]),
        ({"prompt": TEXT, "truncate_prompt_tokens": 1}, [WORDS.ids[-1:]]),
    ],
)
def test_completions_take_texts_or_ids(gateway, fields, rows):
    assert [each["token_ids"] for each in gateway.answer(COMPLETION, {"model": 'wo"rds'} | fields)] == rows


def with_part(kind):
    return {"messages": [{"role": "user", "content": [{"type": kind, kind: {"url": "data:,"}}]}]}


@pytest.mark.parametrize(
    ("path", "body", "refusal"),
    [
        ("/tokenize", b"", "400 the body is empty"),
        ("/tokenize", b'{"prompt": "a"} {}', "400 the body must be one valid JSON object"),
        ("/tokenize", b'{"prompt": "\xff"}', "400 the body is not valid UTF-8"),
        ("/tokenize", {"prompt": "\ud800"}, "400 prompt has a bad escape"),
        ("/tokenize", {"prompt": 1}, "400 prompt must be a string"),
        ("/tokenize", {"prompt": "a", "messages": MESSAGES}, "400 the request must have either"),
        ("/tokenize", {"prompt": "a", "add_special_tokens": "no"}, "400 add_special_tokens must be true or false"),
        ("/tokenize", {"prompt": "a", "model": "x"}, '404 no tokenizer is named "x"'),
        ("/detokenize", {}, "400 tokens must be a list of token ids"),
        ("/detokenize", {"tokens": [2**32]}, "400 tokens must be a list of token ids"),
        (CHAT, with_part("image_url"), "image"),
        (CHAT, with_part("input_audio"), "audio"),
        (CHAT, {"messages": MESSAGES, "chat_template": "a"}, "400 chat_template names none"),
        (CHAT, {"messages": MESSAGES, "chat_template_kwargs": {"chat_template": "a"}}, "400 chat_template names none"),
        (CHAT, {"messages": MESSAGES, "add_generation_prompt": True, "continue_final_message": True}, "cannot both"),
        (CHAT, {"messages": MESSAGES, "model": 'wo"rds'}, "400 the tokenizer has no chat template"),
        (COMPLETION, {"prompt": ""}, "400 the prompt has no tokens"),
        (COMPLETION, {"prompt": [99999]}, "400 prompt: id 99999 has no token"),
        (COMPLETION, {"prompt": ["a"] * 4}, "--max-inputs"),
        (COMPLETION, {"prompt": "a", "truncate_prompt_tokens": -1}, "400 truncate_prompt_tokens must be positive"),
        (RPC + "Encode", {"input": []}, "400 the request does not fit its message"),
        (RPC + "Encode", {"inputs": [{"text": "a"}, None]}, "400 a list in the request holds a null"),
        (RPC + "Encode", b'{"inputs":' + b"[" * 99 + b"]" * 99 + b"}", "400 the request is not JSON"),
        (CHAT, {"messages": "Hi"}, "400 messages: "),
        (RPC + "DecodeStream", {}, "404 there is no endpoint"),
    ],
)
def test_a_refusal_names_its_cause(gateway, path, body, refusal):
    assert refusal in gateway.refusal(path, body)


def test_a_unary_rpc_takes_and_gives_json(gateway):
    request = {"tokenizer": 'wo"rds', "inputs": [{"text": TEXT}, {}], "skip_bad_inputs": True}
    reply = gateway.answer(RPC + "Encode", request)
    assert (reply["encodings"][0]["ids"], reply["skipped"][0]["index"]) == (WORDS.ids, "1")
    assert gateway.answer(RPC + "ListTokenizers", b"")["tokenizers"][0]["name"] == "bpe"
