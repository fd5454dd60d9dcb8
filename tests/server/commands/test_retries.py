"""What a stopping server answers is retried, by the commands and by a client with the documented settings."""

import grpc
import pytest

from support.command import failure, run
from support.retries import RETRY_OPTIONS, flaky_server
from support.server import pb, services

STOPPING = pytest.mark.parametrize("code", [grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED])


@STOPPING
def test_a_command_retries_a_large_request(code):
    with flaky_server([grpc.StatusCode.OK, code]) as server:  # The first call only checks the tokenizer's name.
        assert run("count", "--server", server.address, stdin="a" * 300_000, tokenizer=None) == "300000\n"
        assert server.calls == 3


def test_a_command_does_not_retry_a_refusal():
    with flaky_server([grpc.StatusCode.RESOURCE_EXHAUSTED]) as server:
        assert "not now" in failure("count", "a", "--server", server.address, tokenizer=None)


@STOPPING
@pytest.mark.parametrize("size", [300_000, (64 << 20) - 16])
def test_the_documented_settings_retry_a_large_request(code, size):
    request = pb.CountTokensRequest(inputs=[{"text": "a" * size}])
    with flaky_server([code]) as server, grpc.insecure_channel(server.address, RETRY_OPTIONS) as channel:
        assert services.TokenizerServiceStub(channel).CountTokens(request, timeout=60).counts == [size]
