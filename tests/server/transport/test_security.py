"""TLS and the bearer token, against gRPC's Python client and the program's own."""

import contextlib
import ssl
import subprocess

import grpc
import pytest

from support.certificates import certificate, is_served
from support.command import BPE, attempt, failure, run
from support.programs import loopback, running, wait_until
from support.server import BINARY, pb, services


@contextlib.contextmanager
def secured(*flags):
    """The address of a server, whose health is checked without TLS."""
    address, health = loopback(), loopback()
    flags += ("--listen", address, "--health-listen", health, "--metrics-listen", loopback())
    with running(BINARY, "serve", "--tokenizer", BPE, *flags):
        wait_until(lambda: attempt("health", "--server", health, tokenizer=None).returncode == 0)
        yield address


def test_tls_follows_a_renewed_certificate(tmp_path):
    served, renewed = certificate(tmp_path, "served"), certificate(tmp_path, "renewed")
    with secured("--tls-cert", served.cert, "--tls-key", served.key) as address:
        assert is_served(address, served)
        assert not is_served(address, renewed)
        assert attempt("health", "--server", address, tokenizer=None).returncode == 1
        served.key.write_bytes(renewed.key.read_bytes())
        served.cert.write_bytes(renewed.cert.read_bytes())
        wait_until(lambda: is_served(address, renewed))
        shown = ssl.get_server_certificate(("127.0.0.1", int(address.rpartition(":")[2])))
        assert shown == renewed.cert.read_text()


def test_mutual_tls_serves_only_known_clients(tmp_path):
    server, client, stranger = (certificate(tmp_path, name) for name in ("server", "client", "stranger"))
    with secured("--tls-cert", server.cert, "--tls-key", server.key, "--tls-client-ca", client.cert) as address:
        assert is_served(address, server, client)
        assert not is_served(address, server, stranger)
        assert not is_served(address, server)
        flags = ["--server", address, "--tls-ca", server.cert, "--tls-cert", client.cert, "--tls-key", client.key]
        assert run("count", "a b", *flags, tokenizer=None) == run("count", "a b")


def test_bad_tls_files_stop_start_up(tmp_path):
    one, other = certificate(tmp_path, "one"), certificate(tmp_path, "other")
    expired = tmp_path / "expired.pem"
    subprocess.run(["openssl", "x509", "-in", one.cert, "-key", one.key, "-days", "-1", "-out", expired], check=True)
    for flags, error in [
        (["--tls-cert", expired, "--tls-key", one.key], "has expired"),
        (["--tls-cert", tmp_path / "missing.pem", "--tls-key", one.key], "missing.pem"),
        (["--tls-cert", one.cert], "need each other"),
        (["--tls-cert", one.cert, "--tls-key", other.key], "other.key is not the key"),
        (["--tls-cert", one.key, "--tls-key", one.key], "one.key holds no usable PEM certificate"),
        (["--tls-client-ca", one.cert], "needs --tls-cert"),
        (["--token-file", tmp_path / "no-token"], "no-token"),
    ]:
        assert error in failure("serve", "--listen", loopback(), "--metrics-listen", loopback(), *flags)


def test_calls_need_the_token_and_health_checks_do_not(tmp_path):
    (tmp_path / "token").write_text("s3cret\n")
    with secured("--token-file", tmp_path / "token") as address, grpc.insecure_channel(address) as channel:
        stub = services.TokenizerServiceStub(channel)
        for metadata in ([], [("authorization", "Bearer wrong")]):
            with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
                stub.Encode(pb.EncodeRequest(), metadata=metadata)
            with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
                list(stub.StreamBatches(iter([]), metadata=metadata))
        assert run("health", "--server", address, tokenizer=None) == "SERVING\n"
        flags = ["--server", address, "--token-file", tmp_path / "token"]
        assert run("count", "a b", *flags, tokenizer=None) == run("count", "a b")
