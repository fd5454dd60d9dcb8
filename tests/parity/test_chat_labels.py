"""Labels found without marks, against the {% generation %} marks in TRL's training templates.

TOKENFEED_TEST_CHAT names a folder with templates/*-training.jinja and conversations.json.
"""

import json
import os
import re
from pathlib import Path

import grpc
import pytest

from support.server import FIXTURES, pb, serve

FOLDER = Path(os.environ.get("TOKENFEED_TEST_CHAT", "/nonexistent"))
TEMPLATES = {path.stem: path.read_text() for path in sorted(FOLDER.glob("templates/*-training.jinja"))}
MARK = re.compile(r"(\{%[-+]?\s*(?:end)?)generation(?=\s*[-+]?%\})")
# The models' own tokenizers are not at hand, so one tokenizer gets whatever looks like a marker.
MARKER = re.compile(r"<[|｜/]?[\w▁:|｜/.-]{1,40}>|\[/?[A-Z_]{3,}\]|\[e~\[|\]~b\]|\]~!b\[")
ROLE_MARKERS = [f"<|{role}|>" for role in ("system", "user", "assistant", "tool")]

pytestmark = pytest.mark.skipif(not TEMPLATES, reason="TOKENFEED_TEST_CHAT names no templates")


def write_tokenizer(folder):
    file = json.loads((FIXTURES / "byte_bpe/tokenizer.json").read_text())
    (token,) = file["added_tokens"]
    markers = {"<s>", "</s>", *ROLE_MARKERS, *MARKER.findall(" ".join(TEMPLATES.values()))} - {token["content"]}
    file["added_tokens"] += [token | {"id": 1000 + i, "content": text} for i, text in enumerate(sorted(markers))]
    (folder / "tokenizer.json").write_text(json.dumps(file))
    (folder / "tokenizer_config.json").write_text(json.dumps({"bos_token": "<s>", "eos_token": "</s>"}))
    return folder


def trained(server, source, case):
    """The text with what is trained in brackets, which lie within any white space. None if it is refused."""
    variables = dict(case)
    chat = {"messages_json": json.dumps(variables.pop("conversation"))}
    if "tools" in variables:
        chat["tools_json"] = json.dumps(variables.pop("tools"))
    options = {"template_source": source, "now": 0, "ending": int(variables.pop("add_generation_prompt", 0))}
    request = pb.RenderChatRequest(
        inputs=[{"chat": chat | {"variables_json": json.dumps(variables)}}], options={"chat": options}
    )
    try:
        (rendered,) = server.stub.RenderChat(request).chats
    except grpc.RpcError:
        return None
    text = rendered.text
    for span in reversed(rendered.trained):
        text = f"{text[: span.start]}⟦{text[span.start : span.end]}⟧{text[span.end :]}"
    return re.sub(r"⟧⟦|⟦⟧", "", re.sub(r"\s", "", text))


def disagreements(server):
    """For each template that has one, the first case with the marked text and ours."""
    cases = json.loads((FOLDER / "conversations.json").read_text())
    found = {}
    for name, source in TEMPLATES.items():
        for label, case in cases.items():
            marked, unmarked = (trained(server, each, case) for each in (source, MARK.sub(r"\1with", source)))
            if marked != unmarked:
                found.setdefault(name, (label, marked, unmarked))
    return found


def test_most_templates_agree_in_every_case(tmp_path):
    with serve({"a": write_tokenizer(tmp_path)}, "--allow-request-templates") as server:
        found = disagreements(server)
    assert len(found) <= 9, sorted(found)
