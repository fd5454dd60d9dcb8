import itertools
import os
import time

import pytest

import tokenfeed
from clients.python.replica import Replica, sentences, summary, write_records
from support.programs import loopback
from tokenfeed import _forking, _stream

pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
TEXTS = sentences(3000, longest=100)
# Replies that keep the socket busy.
PLAN = tokenfeed.Collation(4096, padding="max_length", batch_size=4)


def forking(batches, every, in_child=lambda: True):
    children = []
    for batch in batches:
        yield batch
        if batch.index % every == 0:
            if (child := os.fork()) == 0:
                try:
                    time.sleep(0.01)
                    os._exit(0 if in_child() else 1)
                finally:
                    os._exit(2)
            children.append(child)
    assert {os.waitpid(child, 0)[1] for child in children} == {0}


@pytest.mark.parametrize("over_tcp", [False, True])
def test_a_stream_that_cannot_resume_is_not_disturbed(over_tcp, monkeypatch):
    monkeypatch.setattr(_stream, "_KEPT_BYTES", 0)
    port = loopback()
    with Replica("--listen", port) as server, tokenfeed.Tokenizer(port if over_tcp else server.address) as tokenizer:
        server.start()
        expected = summary(tokenizer.stream(TEXTS, PLAN))
        assert (
            summary(forking(tokenizer.stream(iter(TEXTS), PLAN), 8, lambda: tokenizer.count(["a"]) == [1])) == expected
        )


def test_during_a_fork_grpc_has_no_socket_of_the_server_and_afterwards_it_misses_no_event(server, tokenizer):
    def peer_of(watch):
        with _forking._socket_at(watch.number) as found:
            return f"unix:{found.getpeername()}"

    batches = tokenizer.stream(iter(TEXTS), PLAN)
    for _ in itertools.islice(batches, 0, 100, 10):
        (watch,) = (each for each in _forking._watches() if peer_of(each) == server.address)
        _forking._before()
        try:
            time.sleep(0.02)
            assert peer_of(watch) == "unix:"
        finally:
            _forking._after(in_parent=True)
    assert [batch.index for batch in batches] == list(range(100, 750))


@pytest.mark.parametrize("finds_sockets", [True, False])
def test_a_data_set_and_a_list_carry_on(replica, data, finds_sockets, monkeypatch):
    if not finds_sockets:
        monkeypatch.setattr(_forking, "_watches", list)
    write_records(data / "a.jsonl", [{"text": text} for text in TEXTS[:600]])
    with tokenfeed.Tokenizer(replica.address) as tokenizer:
        for batches in (
            lambda: tokenfeed.Dataset(tokenizer, "a.jsonl", PLAN),
            lambda: tokenizer.stream(TEXTS[:600], PLAN),
        ):
            assert summary(forking(batches(), 10)) == summary(batches())


def test_a_child_cannot_go_on_with_its_parents_iterator(replica, data):
    def refuses():
        with pytest.raises(RuntimeError, match="begun before a fork"):
            next(batches)
        return True

    write_records(data / "a.jsonl", [{"text": text} for text in TEXTS[:40]])
    with tokenfeed.Tokenizer(replica.address) as tokenizer:
        for batches in (iter(tokenfeed.Dataset(tokenizer, "a.jsonl", PLAN)), tokenizer.stream(TEXTS[:40], PLAN)):
            assert len(list(forking(batches, 5, refuses))) == 10
