"""A server's CPU time for one chat in a call, over HTTP and gRPC, beside FastAPI with transformers."""

import functools
import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

import grpc

from bench.chat import REFERENCE_CHATS, TEMPLATES, make_chats
from bench.contenders import DATA, OFFLINE, ONE_THREAD, install_peers, require_same
from bench.cpu import cpu_seconds
from bench.gateway.client import exchange, post
from bench.report import table
from support.gateway import serve_http
from support.server import CHANNEL_OPTIONS, free_port, pb, serve
from support.workloads import SERVICE

FASTAPI_PACKAGES = ["fastapi==0.169.1", "uvicorn==0.58.0", "uvloop==0.24.0", "httptools==0.9.0"]
# Every server is fresh, and gets the same chats once each over loopback TCP. This many come first, and are not timed.
WARM_UP = 32
# FastAPI gets only the first chats, as it is slow.
FASTAPI_CHATS = WARM_UP + REFERENCE_CHATS


class Pass(NamedTuple):
    cpu_seconds: float  # For each chat.
    latency: float  # The median, in seconds.
    ids: list[list[int]]


def as_openai(messages, tools):
    """A request's body, in which a tool call has an id and its arguments are a string."""
    for number, message in enumerate(messages):
        for call in message.get("tool_calls", []):
            call.update(id=f"call_{number}", type="function")
            call["function"]["arguments"] = json.dumps(call["function"]["arguments"])
            messages[number + 1]["tool_call_id"] = call["id"]
    return {"model": "model", "messages": messages, "tools": tools}


def time_calls(process, call, requests, ids_of):
    for request in requests[:WARM_UP]:
        call(request)
    replies, latencies, before = [], [], cpu_seconds(process.pid)
    for request in requests[WARM_UP:]:
        start = time.perf_counter()
        replies.append(call(request))
        latencies.append(time.perf_counter() - start)
    seconds = cpu_seconds(process.pid) - before
    return Pass(seconds / len(replies), median(latencies), list(map(ids_of, replies)))


def time_http(process, port, bodies):
    requests = [post("/v1/chat/completions/render", body) for body in bodies]
    with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
        call = functools.partial(exchange, connection)
        return time_calls(process, call, requests, lambda reply: json.loads(reply)["token_ids"])


def over_http(folder, template, bodies):
    with serve_http({"model": folder}, "--chat-template", template) as gateway:
        return time_http(gateway.server.process, gateway.port, bodies)


def over_grpc(folder, template, bodies):
    def request(body):
        chat = {"messages_json": json.dumps(body["messages"]), "tools_json": json.dumps(body["tools"])}
        style = {"dialect": pb.CHAT_DIALECT_OPENAI, "ending": pb.CHAT_ENDING_GENERATION_PROMPT}
        options = {"fields": [pb.FIELD_IDS], "chat": style}
        return pb.EncodeRequest(tokenizer=body["model"], inputs=[{"chat": chat}], options=options).SerializeToString()

    def ids_of(reply):
        return list(pb.EncodeResponse.FromString(reply).encodings[0].ids)

    address = f"127.0.0.1:{free_port()}"
    with (
        serve({"model": folder}, "--chat-template", template, "--listen", address) as server,
        grpc.insecure_channel(address, [*CHANNEL_OPTIONS, ("grpc.enable_http_proxy", 0)]) as channel,
    ):
        return time_calls(server.process, channel.unary_unary(SERVICE + "Encode"), list(map(request, bodies)), ids_of)


def over_fastapi(folder, template, bodies):
    env = os.environ | ONE_THREAD | OFFLINE | {"PYTHONPATH": str(install_peers(FASTAPI_PACKAGES))}
    # The first call waits in this socket's queue until the server is ready.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port, descriptor = listener.getsockname()[1], listener.fileno()
        command = [sys.executable, "-P", Path(__file__).with_name("fastapi_server.py"), folder, template]
        process = subprocess.Popen([*command, str(descriptor)], env=env, pass_fds=[descriptor])
    try:
        return time_http(process, port, bodies[:FASTAPI_CHATS])
    finally:
        process.kill()
        process.wait()


def row(name, bodies, runs):
    folder, template = DATA / "tokenizers" / name, DATA / "chat" / "templates" / f"{TEMPLATES[name]}.jinja"
    rounds = []
    for _ in range(runs):
        http, rpc, peer = passes = [each(folder, template, bodies) for each in (over_http, over_grpc, over_fastapi)]
        require_same(f"{name}'s chats over HTTP", http.ids[:REFERENCE_CHATS], peer.ids)
        require_same(f"{name}'s chats over gRPC", rpc.ids, http.ids)
        ratios = http.cpu_seconds / rpc.cpu_seconds, peer.cpu_seconds / http.cpu_seconds
        rounds.append([*(1e6 * it.cpu_seconds for it in passes), *ratios, *(1e6 * it.latency for it in passes)])
    return name, f"{mean(map(len, http.ids)):,.0f}", *map(median, zip(*rounds, strict=True))


def measure(corpus, runs):
    bodies = [as_openai(*chat) for chat in make_chats(corpus)]
    columns = ["tokenizer", "tokens", "HTTP", "gRPC", "FastAPI", "HTTP ÷ gRPC", "FastAPI ÷ HTTP"]
    columns += ["HTTP, latency", "gRPC, latency", "FastAPI, latency"]
    title = "One chat in a call: the server's CPU time for each, and the median latency, in microseconds"
    table(title, columns, (row(name, bodies, runs) for name in TEMPLATES))
