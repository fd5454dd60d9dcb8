import pytest
import transformers

import tokenfeed
from parity import hub
from support.chats import TALK, TEMPLATE

TEXTS = ["Hello <tool> wörld!<|new|> newword.", " a"]


def live(model):
    hub.fetch(model)
    return transformers.AutoTokenizer.from_pretrained(model)


@pytest.mark.parametrize("model", [*hub.MODELS, "HuggingFaceTB/SmolLM2-135M-Instruct"])
def test_it_has_the_added_tokens_the_template_and_the_settings(model):
    theirs = live(model)
    theirs.add_tokens(["newword", transformers.AddedToken("<tool>", lstrip=True)])
    theirs.add_special_tokens({"eos_token": "<|new|>", "pad_token": "<|pad|>"})
    theirs.chat_template = {"default": TEMPLATE + "{{ eos_token }}", "other": "{{ pad_token }}"}
    theirs.padding_side, theirs.model_max_length = "left", 7
    ours = tokenfeed.Tokenizer.from_transformers(theirs)

    assert (len(ours), ours.special_tokens_map["eos_token"]) == (len(theirs), "<|new|>")
    for options in ({}, {"padding": True, "truncation": True}):
        assert ours(TEXTS, **options) == theirs(TEXTS, **options).data
    for name in theirs.chat_template:
        options = {"chat_template": name, "return_dict": False}
        assert ours.apply_chat_template(TALK, **options) == theirs.apply_chat_template(TALK, **options)
    assert tokenfeed.Tokenizer.from_transformers(theirs).fingerprint == ours.fingerprint


def test_an_ordinary_token_that_pads_stays_ordinary():
    theirs = live("openai-community/gpt2")
    theirs.pad_token = "!"
    ours = tokenfeed.Tokenizer.from_transformers(theirs)
    assert ours(["Hi!!!", ""], padding=True) == theirs(["Hi!!!", ""], padding=True).data


def test_what_its_files_do_not_show_is_refused():
    theirs = live("openai-community/gpt2")
    theirs.split_special_tokens = True
    with pytest.raises(ValueError, match="cannot be served"):
        tokenfeed.Tokenizer.from_transformers(theirs)
    with pytest.raises(TypeError, match="must be one of transformers"):
        tokenfeed.Tokenizer.from_transformers("gpt2")
