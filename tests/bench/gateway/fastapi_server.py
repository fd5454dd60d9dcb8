"""The least that renders chats with transformers, for chats.py: python fastapi_server.py TOKENIZER TEMPLATE SOCKET

SOCKET is the descriptor of a socket that is listening. For speed, the handler validates nothing, stays on the event
loop's thread, and bypasses FastAPI's conversion of results.
"""

import json
import socket
import sys
from pathlib import Path

import fastapi
import transformers
import uvicorn


def make_app(tokenizer):
    app = fastapi.FastAPI(telemetry=dict.fromkeys(["tracing", "metrics", "logs", "auto_configure"], False))

    @app.post("/v1/chat/completions/render")
    async def render(request: fastapi.Request):
        body = await request.json()
        for message in body["messages"]:
            for call in message.get("tool_calls", []):
                call["function"]["arguments"] = json.loads(call["function"]["arguments"])
        ids = tokenizer.apply_chat_template(
            body["messages"], body["tools"], add_generation_prompt=True, return_dict=False
        )
        return fastapi.responses.JSONResponse({"token_ids": ids, "model": body["model"], "features": None})

    return app


def main(folder, template, descriptor):
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(folder)
    tokenizer.chat_template = Path(template).read_text(encoding="utf-8")
    config = uvicorn.Config(make_app(tokenizer), loop="uvloop", http="httptools", access_log=False, log_level="error")
    uvicorn.Server(config).run([socket.socket(fileno=int(descriptor))])


if __name__ == "__main__":
    main(*sys.argv[1:])
