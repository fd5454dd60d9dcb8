"""What a client's mistakes make gRPC and Protobuf log."""

import contextlib
import json
import socket
import subprocess

import grpc
import pytest

from support.command import BPE, failure
from support.programs import loopback, running, stub_of
from support.server import BINARY

HEADERS, SETTINGS, PING = 1, 4, 6


@contextlib.contextmanager
def logging_server(messages):
    """The address of a server. At its end, `messages` gets what it logged while it served."""
    address = loopback()
    flags = ["--listen", address, "--metrics-listen", loopback(), "--log-format=json"]
    with running(BINARY, "serve", "--tokenizer", BPE, *flags, stderr=subprocess.PIPE) as process:
        while "serving on" not in process.stderr.readline().decode():
            assert process.poll() is None
        yield address
        process.kill()
        messages += [json.loads(line)["message"] for line in process.stderr]


def frame(kind, flags, stream, payload=b""):
    return len(payload).to_bytes(3, "big") + bytes([kind, flags]) + stream.to_bytes(4, "big") + payload


def call_with_header(address, name, value):
    """Speaks HTTP/2 itself, as gRPC's clients refuse to send such a header."""
    headers = {b":method": b"POST", b":scheme": b"http", b":path": b"/a/b", b":authority": b"a", name: value}
    block = b"".join(bytes([0, len(key)]) + key + bytes([len(text)]) + text for key, text in headers.items())
    host, _, port = address.rpartition(":")
    with socket.create_connection((host, int(port)), timeout=60) as connection:
        connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(SETTINGS, 0, 0) + frame(HEADERS, 5, 1, block))
        connection.sendall(frame(PING, 0, 0, b"all read"))
        received = b""
        while b"all read" not in received and (more := connection.recv(1 << 16)):
            received += more


def test_the_value_of_a_bad_header_is_not_logged():
    messages = []
    with logging_server(messages) as address:
        for name in (b"te", b"grpc-timeout", b"content-type", b"grpc-encoding", b":scheme", b"grpc-status"):
            call_with_header(address, name, b"s3cret\x1b[2J\nforged \xff value=s3cret")
    assert "s3cret" not in "".join(messages)


def test_a_request_that_does_not_parse_is_not_logged():
    messages = []
    with logging_server(messages) as address, stub_of(address), grpc.insecure_channel(address) as channel:
        decode = channel.unary_unary("/tokenfeed.v1.TokenizerService/Decode")
        for _ in range(20):
            with pytest.raises(grpc.RpcError, match="INVALID_ARGUMENT"):
                decode(b"\x0a\x01\xff")  # A string that is not UTF-8.
    assert messages == []


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_a_message_is_one_line_whatever_it_holds(tmp_path, log_format):
    flags = ["--listen", loopback(), "--metrics-listen", loopback(), "--log-format", log_format]
    last = failure("serve", *flags, "--token-file", tmp_path / 'a"\n\x1b[2J\\').splitlines()[-1]
    assert 'a"\\x0a\\x1b[2J\\' in (json.loads(last)["message"] if log_format == "json" else last)
