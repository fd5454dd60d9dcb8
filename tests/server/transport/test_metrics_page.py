"""/metrics as an HTTP server."""

import contextlib
import socket
import urllib.error

import pytest

from support.command import BPE
from support.programs import get, loopback, running, stub_of
from support.server import BINARY, free_port, serve


def connect(server):
    host, _, port = server.metrics_address.rpartition(":")
    return socket.create_connection((host, int(port)), timeout=60)


def read_all(connection):
    return b"".join(iter(lambda: connection.recv(1 << 16), b""))


@pytest.mark.parametrize("start", [b"", b"GET /metrics HTTP/1.1\r\nHost: "], ids=["idle", "slow"])
def test_a_scrape_does_not_wait_for_other_connections_to_end(start):
    with serve({"bpe": BPE}) as server, contextlib.ExitStack() as stack:
        for _ in range(500):
            newest = stack.enter_context(connect(server))
            newest.sendall(start)
        page = server.metrics()
        assert float(page.partition("\nprocess_open_fds ")[2].split()[0]) < 200
        # Had the scrape waited for the others to time out, this one would be closed.
        newest.sendall(b"GET /metrics HTTP/1.1\r\nHost: a\r\n\r\n".removeprefix(start))
        assert b"\nexposer_scrapes_total 1\n" in read_all(newest)


def test_the_page_counts_its_own_scrapes():
    with serve({"bpe": BPE}) as server:
        first = server.metrics()
        second = get(f"http://{server.metrics_address}/metrics?a=b")
        assert "\nexposer_scrapes_total 1\n" in second
        assert f"\nexposer_transferred_bytes_total {len(first)}\n" in second
        assert '\nexposer_request_latencies{quantile="0.99"} ' in second
        with pytest.raises(urllib.error.HTTPError, match="404"):
            get(f"http://{server.metrics_address}/")


@pytest.mark.parametrize(("host", "reached_at"), [("localhost", "127.0.0.1"), ("[::1]", "[::1]")])
def test_the_host_may_be_a_name_or_ipv6(host, reached_at):
    if host == "[::1]":
        try:
            socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        except OSError:
            pytest.skip("this machine has no IPv6")
    address, port = loopback(), free_port()
    flags = ["--listen", address, "--metrics-listen", f"{host}:{port}"]
    with running(BINARY, "serve", "--tokenizer", BPE, *flags), stub_of(address):
        assert "tokenfeed_build_info" in get(f"http://{reached_at}:{port}/metrics")
