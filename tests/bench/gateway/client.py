"""HTTP calls on a kept connection, with the encoding done beforehand so that it is not timed."""

import http.client
import json


def post(path, body):
    """The bytes of a request."""
    data = json.dumps(body).encode()
    head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: {len(data)}"
    return f"{head}\r\n\r\n".encode() + data


def exchange(connection, request):
    """The response's body. Any status but 200 raises HTTPException."""
    connection.sendall(request)
    with http.client.HTTPResponse(connection) as response:
        response.begin()
        body = response.read()
    if response.status != 200:
        raise http.client.HTTPException(f"{response.status} {body.decode()}")
    return body
