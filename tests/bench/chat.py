"""Ids and labels of long chats with tools, through the server, beside transformers in process."""

import json
import random
import time
from statistics import median

import numpy as np

from bench.contenders import DATA
from bench.cpu import cpu_seconds
from bench.report import table
from support.server import pb, serve

# Each tokenizer, with the template that its model is published with.
TEMPLATES = {"qwen3": "trl-qwen3", "llama3.1": "trl-llama3-1"}
CHATS = 512
REFERENCE_CHATS = 128


def make_chat(passage):
    """20 messages, of which three call a tool, and 10 tools."""

    def tool(number):
        properties = {f"field_{i}": {"type": "string", "description": passage(8)} for i in range(4)}
        parameters = {"type": "object", "properties": properties, "required": ["field_0"]}
        function = {"name": f"tool_{number}", "description": passage(20), "parameters": parameters}
        return {"type": "function", "function": function}

    messages = [{"role": "system", "content": passage(60)}]
    for exchange in range(6):
        messages.append({"role": "user", "content": passage(80)})
        if exchange % 2:
            function = {"name": f"tool_{exchange}", "arguments": {"field_0": passage(6), "field_1": 3}}
            messages.append({"role": "assistant", "content": "", "tool_calls": [{"function": function}]})
            messages.append({"role": "tool", "content": passage(100)})
        messages.append({"role": "assistant", "content": passage(180)})
    messages.append({"role": "user", "content": passage(80)})
    return messages, [tool(number) for number in range(10)]


def make_chats(corpus):
    words = [word for texts in corpus.requests()[:100] for text in texts for word in text.split()]
    rng = random.Random(0)

    def passage(length):
        start = rng.randrange(len(words) - length)
        return " ".join(words[start : start + length])

    return [make_chat(passage) for _ in range(CHATS)]


def theirs(name, template, chats):
    """The CPU seconds for each chat, and its ids."""
    import transformers

    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(DATA / "tokenizers" / name)
    tokenizer.chat_template = template.read_text()
    tokenizer.apply_chat_template(*chats[-1])  # This compiles the template.
    start = time.process_time()
    ids = [tokenizer.apply_chat_template(*chat)["input_ids"] for chat in chats[:REFERENCE_CHATS]]
    return (time.process_time() - start) / REFERENCE_CHATS, ids


def ours(name, template, chats, per_call, expected):
    """The CPU seconds of a fresh server for each chat."""
    inputs = [{"chat": {"messages_json": json.dumps(m), "tools_json": json.dumps(t)}} for m, t in chats]
    layout = {"options": {"fields": [pb.FIELD_IDS, pb.FIELD_LABELS]}, "collation": {"unpadded": {}}}
    requests = [pb.CollateRequest(inputs=inputs[i : i + per_call], **layout) for i in range(0, CHATS, per_call)]
    with serve({name: DATA / "tokenizers" / name}, "--chat-template", template) as server:
        start = cpu_seconds(server.process.pid)
        batches = [server.stub.Collate(request).batch for request in requests]
        seconds = cpu_seconds(server.process.pid) - start
    ids = np.frombuffer(b"".join(batch.input_ids.data for batch in batches), np.int32)
    if ids[: sum(map(len, expected))].tolist() != [token for row in expected for token in row]:
        raise SystemExit(f"{name}: the ids differ from those of apply_chat_template")
    return seconds / CHATS


def chat(_models, texts, runs):
    chats = make_chats(texts[0])

    def row(name):
        template = DATA / "chat" / "templates" / f"{TEMPLATES[name]}.jinja"
        passes = []
        for _ in range(runs):
            reference, ids = theirs(name, template, chats)
            passes.append([reference, *(ours(name, template, chats, per_call, ids) for per_call in (16, 1))])
        reference, batched, single = (median(seconds) * 1e6 for seconds in zip(*passes, strict=True))
        return name, sum(map(len, ids)) // len(ids), reference, batched, reference / batched, single, reference / single

    columns = ["tokenizer", "tokens", "apply_chat_template", "16 in a call", "ratio", "1 in a call", "ratio "]
    table("Chats of 20 messages and 10 tools, CPU microseconds for each", columns, map(row, TEMPLATES))
