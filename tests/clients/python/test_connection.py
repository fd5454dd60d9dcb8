import pickle
import threading

import pytest

import tokenfeed
from clients.python.replica import SAMPLES, Replica
from tokenfeed import Tokenizer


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
            replica.server.wait_until_serving()
        assert sorted(tokenizer.count([""])[0] for _ in range(4)) == [0, 0, 2, 2]
        first.kill()
        assert [tokenizer.count([""])[0] for _ in range(4)] == [2] * 4
