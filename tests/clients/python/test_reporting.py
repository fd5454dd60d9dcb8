import pytest

import tokenfeed

HOSTILE = "a\x1b[2J\nforged\x9b\u202e"


def test_control_characters_are_escaped_in_errors_and_in_the_log(chat_tokenizer, server, caplog):
    options = tokenfeed.ChatOptions(template_source="{{ raise_exception(messages[0].content) }}")
    chats = [[{"role": "user", "content": HOSTILE}]]
    list(chat_tokenizer.stream(chats, tokenfeed.Collation(chat=options, skip_bad_inputs=True)))
    messages = list(caplog.messages)
    for call in (
        lambda: chat_tokenizer.count(chats, chat=options),
        lambda: len(tokenfeed.Tokenizer(server.address, name=HOSTILE)),
    ):
        with pytest.raises(tokenfeed.Error) as caught:
            call()
        messages.append(str(caught.value))
    assert [message.isprintable() and "forged" in message for message in messages] == [True] * 3
