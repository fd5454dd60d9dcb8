"""Starts the built server with HTTP, and calls it."""

import contextlib
import http.client
import json
import socket

from support.server import free_port, serve


class Gateway:
    def __init__(self, server, port):
        self.server, self.port = server, port

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=30)

    def call(self, path, body=None, headers=(), tls=None):
        """The response, with its `json`."""
        options = {"context": tls} if tls else {}
        kind = http.client.HTTPSConnection if tls else http.client.HTTPConnection
        with contextlib.closing(kind("127.0.0.1", self.port, timeout=30, **options)) as connection:
            data = json.dumps(body) if isinstance(body, dict) else body
            connection.request("GET" if body is None else "POST", path, data, dict(headers))
            response = connection.getresponse()
            response.json = json.loads(response.read() or "null")
        return response

    def answer(self, path, body=None):
        response = self.call(path, body)
        assert response.status == 200, response.json
        return response.json

    def refusal(self, path, body=None, **options):
        """The status and the message, of an error in vLLM's form."""
        response = self.call(path, body, **options)
        assert set(response.json["error"]) == {"message", "type", "param", "code"}
        assert response.json["error"]["code"] == response.status
        return f"{response.status} {response.json['error']['message']}"


@contextlib.contextmanager
def serve_http(tokenizers, *flags, **options):
    port = free_port()
    with serve(tokenizers, f"--http-listen=127.0.0.1:{port}", *flags, **options) as server:
        yield Gateway(server, port)
