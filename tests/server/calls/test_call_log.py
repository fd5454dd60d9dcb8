import grpc
import pytest

from support.command import BPE
from support.gateway import serve_http
from support.programs import wait_until
from support.server import pb

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
HEADERS = [("x-request-id", "req-7"), ("traceparent", f"00-{TRACE}-00f067aa0ba902b7-01")]


def test_a_failed_call_is_logged_with_its_ids_and_no_text_and_a_quick_one_is_not(tmp_path):
    def lines():
        return [line for line in (tmp_path / "log").read_text().splitlines() if "peer=" in line]

    with (tmp_path / "log").open("w") as log, serve_http({"bpe": BPE}, "--log-slow-calls=1h", log=log) as gateway:
        stub = gateway.server.stub
        _, call = stub.Encode.with_call(pb.EncodeRequest(), metadata=HEADERS)
        assert HEADERS[0] in call.initial_metadata()
        with pytest.raises(grpc.RpcError) as failed:
            stub.Encode(pb.EncodeRequest(tokenizer="private"), metadata=HEADERS)
        assert HEADERS[0] in failed.value.trailing_metadata()
        response = gateway.call("/tokenize", {"prompt": ["private"]}, HEADERS)
        assert (response.status, response.headers["x-request-id"]) == (400, "req-7")
        wait_until(lambda: len(lines()) == 2)
    by_http, by_grpc = sorted(lines(), key=lambda line: "Encode" in line)
    assert all(word in by_grpc for word in ("NOT_FOUND", "req-7", TRACE, "wait"))
    assert all(word in by_http for word in ("/tokenize", "INVALID_ARGUMENT", "bpe", "ipv4:127.0.0.1:", "req-7", TRACE))
    assert "private" not in by_grpc + by_http


def test_a_slow_call_is_logged_and_an_id_that_is_not_plain_is_dropped(tmp_path):
    with (tmp_path / "log").open("w") as log, serve_http({"bpe": BPE}, "--log-slow-calls=0s", log=log) as gateway:
        response = gateway.call("/v1/models", headers={"x-request-id": "f\xf6rged"})
        wait_until(lambda: "/v1/models" in (tmp_path / "log").read_text())
    assert "x-request-id" not in response.headers
    assert "rged" not in (tmp_path / "log").read_text()


def test_counters_exist_before_their_first_event_and_count_by_tokenizer():
    with serve_http({"bpe": BPE}) as gateway:
        assert 'calls_total{code="UNAVAILABLE",method="Chunk"} 0' in gateway.server.metrics()
        assert gateway.call("/v1/tokenize", {}).status == 404
        assert 'calls_total{code="UNIMPLEMENTED",method="other"} 1' in gateway.server.metrics()
        gateway.answer("/detokenize", {"tokens": [70, 71]})
        assert 'decoded_tokens_total{tokenizer="bpe"} 2' in gateway.server.metrics()
        wait_until(lambda: 'tokenizer_call_duration_seconds_count{tokenizer="bpe"} 1' in gateway.server.metrics())
