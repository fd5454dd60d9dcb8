import contextlib
import json
import re
import resource
import shutil
import ssl
from pathlib import Path

import pytest

from support.certificates import certificate
from support.command import BPE, failure
from support.gateway import Gateway, serve_http
from support.programs import REFERENCE, loopback, running, wait_until
from support.server import BINARY, free_port

BODY = b'{"prompt": "Hello"}'
HEAD = b"POST /tokenize?a=b HTTP/1.1\r\n"
REQUEST = HEAD + b"Content-Length: %d\r\n\r\n" % len(BODY) + BODY
CHUNKED = HEAD + b"Transfer-Encoding: chunked\r\n\r\n"
LAST = b"HEAD /health HTTP/1.0\r\n\r\n"


@pytest.fixture(scope="module")
def gateway():
    with serve_http({"bpe": BPE}, "--max-request-bytes=100000") as started:
        yield started


def statuses(connection):
    with connection, connection.makefile("rb") as replies:
        return list(map(int, re.findall(rb"HTTP/1.1 (\d+)", replies.read())))


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        (REQUEST * 3 + b"\r\n" + LAST, [200] * 4),
        (CHUNKED + b"2\r\n%s\r\n%x;a=b\r\n%s\r\n0\r\n\r\n" % (BODY[:2], len(BODY) - 2, BODY[2:]) + LAST, [200, 200]),
        (b"GET /tokenize HTTP/1.1\r\n\r\nGET /other HTTP/1.1\r\n\r\n" + LAST, [405, 404, 200]),
        (REQUEST.replace(b"/tokenize", b"/other") + LAST, [404]),
        (REQUEST.replace(b"Content", b"Content-Encoding: gzip\r\nContent"), [415]),
        (REQUEST.replace(b"Content", b"Transfer-Encoding: chunked\r\nContent"), [400]),
        (HEAD + b"Transfer-Encoding: other\r\n\r\n" + LAST, [400]),
        (CHUNKED + b"zz\r\n" + LAST, [400]),
        (b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", [400]),
        (HEAD + b"a: b\r\n" * 20_000, [400]),
        (CHUNKED + b"1;" + b"a" * 200_000, [400]),
        (HEAD + b"Expect: 100-continue\r\nContent-Length: 100001\r\n\r\n", [413]),
        (CHUNKED + (b"1000\r\n" + b"a" * 4096 + b"\r\n") * 100, [413]),
    ],
    ids=lambda value: repr(value[-24:]),
)
def test_a_connection_goes_on_only_where_the_next_request_is_sure_to_start(gateway, sent, expected):
    connection = gateway.connect()
    connection.sendall(sent)
    assert statuses(connection) == expected


def test_a_body_past_the_limit_gets_its_answer_though_it_is_sent_whole(gateway):
    assert "--max-request-bytes is 100000" in gateway.refusal("/tokenize", b"a" * 20_000_000)


def test_idle_and_slow_connections_hold_no_thread(gateway):
    def threads():
        return len(list(Path(f"/proc/{gateway.server.process.pid}/task").iterdir()))

    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    before, connections = threads(), [gateway.connect() for _ in range(500)]
    for at, connection in enumerate(connections):
        connection.sendall(REQUEST[: at % len(REQUEST)])
    wait_until(lambda: gateway.server.gauge("tokenfeed_http_connections") == 500)
    assert gateway.answer("/tokenize", BODY)["tokens"] == REFERENCE.encode("Hello").ids
    assert threads() < before + 10
    for at, connection in enumerate(connections):
        connection.sendall(REQUEST[at % len(REQUEST) :] + LAST)
        assert statuses(connection) == [200, 200]


def test_past_the_most_connections_the_longest_idle_make_way():
    with serve_http({"bpe": BPE}, "--threads=1", program=("prlimit", "--nofile=200:200", BINARY)) as gateway:
        connections = [gateway.connect() for _ in range(150)]
        assert gateway.call("/health").status == 200
        connections[-1].sendall(LAST)
        assert (statuses(connections[0]), statuses(connections[-1])) == ([], [200])
        for connection in connections:
            connection.close()


def test_a_client_that_leaves_cancels_its_call():
    template = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
    body = json.dumps({"messages": [{"role": "user", "content": "a" * 2_000_000}], "chat_template": template}).encode()
    with serve_http({"bpe": BPE}, "--allow-request-templates") as gateway:
        with gateway.connect() as connection:
            connection.sendall(HEAD + b"Content-Length: %d\r\n\r\n" % len(body) + body)
        wait_until(lambda: 'calls_total{code="CANCELLED",method="/tokenize"} 1' in gateway.server.metrics())


def test_all_but_health_needs_the_token():
    with serve_http({"bpe": BPE}, token="secret") as gateway:
        assert gateway.refusal("/v1/models", headers={"Authorization": "Bearer other"}).startswith("401")
        assert gateway.call("/tokenize", BODY, {"Authorization": "Bearer secret"}).status == 200
        assert gateway.call("/health").status == 200


def test_it_has_the_tls_of_grpc_and_follows_its_files(tmp_path):
    def is_served(trusted, own):
        context = ssl.create_default_context(cafile=trusted.cert)
        if own:
            context.load_cert_chain(own.cert, own.key)
        with contextlib.suppress(OSError):
            return gateway.call("/tokenize", {"prompt": "a " * 100_000}, tls=context).status == 200
        return False

    first, second, client = (certificate(tmp_path, name) for name in ("first", "second", "client"))
    gateway = Gateway(None, free_port())
    flags = ["--tls-cert", first.cert, "--tls-key", first.key, "--tls-client-ca", client.cert, "--listen", loopback()]
    flags += ["--metrics-listen", loopback(), f"--http-listen=127.0.0.1:{gateway.port}"]
    with running(BINARY, "serve", "--tokenizer", BPE, *flags):
        wait_until(lambda: is_served(first, client))
        assert not is_served(first, None)
        assert not is_served(first, second)
        shutil.copy(second.cert, first.cert)
        shutil.copy(second.key, first.key)
        wait_until(lambda: is_served(second, client))


def test_a_call_that_is_open_at_sigterm_is_answered():
    with serve_http({"bpe": BPE}) as gateway:
        idle, slow = gateway.connect(), gateway.connect()
        slow.sendall(REQUEST[:-1])
        wait_until(lambda: gateway.server.gauge("tokenfeed_inflight_bytes") > 0)
        gateway.server.process.terminate()
        assert statuses(idle) == []
        slow.sendall(REQUEST[-1:])
        assert (statuses(slow), gateway.server.process.wait(30)) == ([200], 0)


def test_an_address_in_use_is_named(gateway):
    flags = ["--listen", loopback(), "--metrics-listen", loopback(), f"--http-listen=127.0.0.1:{gateway.port}"]
    assert f"cannot serve HTTP on 127.0.0.1:{gateway.port}" in failure("serve", *flags)
