"""Random templates, against jinja2 as transformers sets it up."""

import datetime
import json
import os
import warnings

import grpc
import pytest
from transformers.utils import chat_template_utils

from parity import random_templates
from support.server import FIXTURES, pb, serve

SEEDS = int(os.environ.get("TOKENFEED_TEST_TEMPLATES", 3000))
NOW = datetime.datetime(2025, 3, 7, 9, 5, tzinfo=datetime.UTC)
CHAT = {
    "messages_json": json.dumps(random_templates.MESSAGES),
    "variables_json": json.dumps(random_templates.VARIABLES),
}


def theirs(source):
    variables = random_templates.VARIABLES | {"strftime_now": NOW.strftime, "add_generation_prompt": False}
    try:
        with warnings.catch_warnings(action="ignore"):
            template = chat_template_utils._cached_compile_jinja_template(source)
            return template.render(messages=random_templates.MESSAGES, tools=None, **variables)
    except Exception as error:
        return error


def ours(server, source):
    options = {"chat": {"template_source": source, "now": int(NOW.timestamp())}}
    try:
        return server.stub.RenderChat(pb.RenderChatRequest(inputs=[{"chat": CHAT}], options=options)).chats[0].text
    except grpc.RpcError as error:
        assert error.code() == grpc.StatusCode.INVALID_ARGUMENT, source
        return ValueError(error.details())


def compare(server, seeds):
    """The templates on which the two differ, and how many both render."""
    wrong, rendered = [], 0
    for source in map(random_templates.make, seeds):
        expected, actual = theirs(source), ours(server, source)
        rendered += actual == expected
        both_fail = isinstance(actual, Exception) and isinstance(expected, Exception)
        is_declined = isinstance(actual, Exception) and "not supported" in str(actual)
        if not (actual == expected or both_fail or is_declined):
            wrong.append((source.removeprefix(random_templates.PRELUDE), expected, actual))
    return sorted(wrong, key=lambda case: len(case[0])), rendered


@pytest.fixture(scope="module")
def server():
    with serve({"a": FIXTURES / "byte_bpe"}, "--allow-request-templates") as running:
        yield running


def test_the_same_text_or_both_fail(server):
    wrong, rendered = compare(server, range(SEEDS))
    assert wrong[:3] == []
    assert rendered > SEEDS * 0.6
