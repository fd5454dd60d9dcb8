import pickle
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

import tokenfeed
from clients.python.replica import SAMPLES, Replica, write_records
from support.certificates import certificate
from support.retries import flaky_server
from support.server import free_port
from tokenfeed import Collation, Dataset, Tls, Tokenizer


def test_a_call_waits_for_a_server_that_is_still_starting():
    with Replica() as replica, Tokenizer(replica.address) as tokenizer:
        threading.Timer(0.3, replica.start).start()
        assert tokenizer.count([[1, 2]]) == [2]


def test_an_absent_server_is_named(tmp_path):
    with pytest.raises(tokenfeed.Error, match=r"no server was available at unix:.*/none for 0\.1 s: ") as raised:
        Tokenizer(f"unix:{tmp_path}/none", wait=0.1).count(["a"])
    assert raised.value.code == "UNAVAILABLE"


def test_a_refusal_is_not_retried_and_has_the_servers_words(server):
    with Tokenizer(server.address, wait=3600) as tokenizer, pytest.raises(tokenfeed.Error) as raised:
        tokenizer.count([[99999]])
    for error in (raised.value, pickle.loads(pickle.dumps(raised.value))):
        assert str(error) == f"input 0: id 99999 has no token (INVALID_ARGUMENT from {server.address})"
        assert error.code == "INVALID_ARGUMENT"


@pytest.mark.parametrize("code", [grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED])
def test_what_a_stopping_server_answers_is_retried_at_any_size(code):
    with flaky_server([code, code]) as server, Tokenizer(server.address) as tokenizer:
        assert tokenizer.count(["a" * (1 << 20)]) == [1 << 20]
    with flaky_server([code]) as server, Tokenizer(server.address) as tokenizer:
        assert list(tokenizer.stream(["a"], Collation())) == []
        assert server.calls == 2


@pytest.mark.parametrize("wait", [0, 3600])
def test_a_call_that_closing_cancels_is_not_retried(wait):
    with flaky_server([None]) as server, ThreadPoolExecutor(1) as pool:
        tokenizer = Tokenizer(server.address, wait=wait)
        call = pool.submit(tokenizer.count, ["a"])
        assert server.holding.wait(60)
        tokenizer.close()
        assert call.exception(60).code == "CANCELLED"
        assert server.calls == 1


def test_an_unknown_name_lists_the_known_ones(server):
    with Tokenizer(server.address, name="llama") as tokenizer, pytest.raises(tokenfeed.Error) as raised:
        tokenizer("a")
    assert (raised.value.code, "byte_bpe, wordpiece" in str(raised.value)) == ("NOT_FOUND", True)


def test_the_address_may_come_from_the_environment(server, monkeypatch):
    monkeypatch.setenv("TOKENFEED_SERVER", server.address)
    with Tokenizer() as tokenizer:
        assert tokenizer.count([[1, 2]]) == [2]


def test_calls_take_turns_among_replicas_and_pass_over_a_dead_one():
    with Replica() as first, Replica() as second, Tokenizer([first.address, second.address], wait=0) as tokenizer:
        # Each has another tokenizer, so that an answer tells who gave it.
        for replica, name in zip((first, second), SAMPLES, strict=True):
            replica.start({name: SAMPLES[name]})
            replica.wait_until_serving()
        assert sorted(tokenizer.count([""])[0] for _ in range(4)) == [0, 0, 2, 2]
        first.kill()
        assert [tokenizer.count([""])[0] for _ in range(4)] == [2] * 4


def test_mutual_tls_and_a_token(tmp_path, data):
    served, own = certificate(tmp_path, "feed.test"), certificate(tmp_path, "trainer.test")
    ca, server_key, cert, key = served.cert, served.key, own.cert, own.key
    (tmp_path / "token").write_text("sesame\n")
    write_records(data / "a.jsonl", [{"text": "a"}])
    flags = ["--tls-cert", ca, "--tls-key", server_key, "--tls-client-ca", cert, "--token-file", tmp_path / "token"]
    address = f"127.0.0.1:{free_port()}"
    tls = Tls(ca=ca, cert=cert, key=key, server_name="feed.test")

    with Replica(*flags, "--listen", address, "--data-root", data, "--cache-dir", tmp_path / "cache") as replica:
        replica.start()
        with Tokenizer(address, tls=tls, token="\ufeffsesame\r\n") as tokenizer:
            ids = tokenizer(["a"]).input_ids
            for batches in (tokenizer.stream(["a"], Collation()), Dataset(tokenizer, "a.jsonl", Collation())):
                assert [batch.input_ids.tolist() for batch in batches] == [ids]
        for options, code in [
            ({"tls": tls}, "UNAUTHENTICATED"),
            ({"tls": tls, "token": "barley"}, "UNAUTHENTICATED"),
            ({"token": "sesame"}, "UNAVAILABLE"),
            ({"token": "sesame", "tls": Tls(ca=ca, server_name="feed.test")}, "UNAVAILABLE"),
            ({"token": "sesame", "tls": Tls(ca=cert, cert=cert, key=key, server_name="feed.test")}, "UNAVAILABLE"),
        ]:
            with Tokenizer(address, wait=0, **options) as tokenizer, pytest.raises(tokenfeed.Error) as raised:
                tokenizer.count(["a"])
            assert raised.value.code == code, options


def test_calls_take_turns_among_the_addresses_of_one_target():
    """As a host name with several addresses is."""
    addresses = [f"127.0.0.1:{free_port()}" for _ in SAMPLES]
    with Replica("--listen", addresses[0]) as first, Replica("--listen", addresses[1]) as second:
        for replica, name in zip((first, second), SAMPLES, strict=True):
            replica.start({name: SAMPLES[name]})
        with Tokenizer("ipv4:" + ",".join(addresses)) as tokenizer:
            answers, deadline = set(), time.monotonic() + 60
            while len(answers) < 2 and time.monotonic() < deadline:  # Each joins in once it is connected.
                answers.update(tokenizer.count([""]))
                time.sleep(0.01)
            assert sorted(tokenizer.count([""])[0] for _ in range(4)) == [0, 0, 2, 2]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "dns:///localhost"])
def test_loopback_does_not_go_to_the_proxy(host, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in ("https_proxy", "grpc_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        for name in ("no_proxy", "no_grpc_proxy"):
            monkeypatch.delenv(name, raising=False)
        port = free_port()
        with (
            Replica("--listen", f"127.0.0.1:{port}") as server,
            tokenfeed.Tokenizer(f"{host}:{port}", timeout=20) as it,
        ):
            server.start()
            assert it.count(["a"]) == [1]


def test_a_missing_server_is_reported_early_with_how_to_start_one(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(tokenfeed._connection, "_SECONDS_UNTIL_WARNING", 0)
    with pytest.raises(tokenfeed.Error, match="run `tokenfeed serve"):
        tokenfeed.Tokenizer(f"unix:{tmp_path}/socket", wait=0.3).count(["a"])
    (warning,) = caplog.messages
    assert "from_pretrained" in warning
