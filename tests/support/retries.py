"""The documented way for a plain gRPC client to retry, and a server that gives it cause."""

import contextlib
import json
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc

from support.server import pb, services

SERVICE_CONFIG = {
    "loadBalancingConfig": [{"round_robin": {}}],
    "healthCheckConfig": {"serviceName": ""},
    "methodConfig": [
        {
            "name": [{}],
            "retryPolicy": {
                "maxAttempts": 5,
                "initialBackoff": "0.05s",
                "maxBackoff": "1s",
                "backoffMultiplier": 2,
                "retryableStatusCodes": ["UNAVAILABLE", "CANCELLED"],
            },
        }
    ],
}
RETRY_OPTIONS = [("grpc.service_config", json.dumps(SERVICE_CONFIG)), ("grpc.per_rpc_retry_buffer_size", 65 << 20)]


class FlakyServer(services.TokenizerServiceServicer):
    def __init__(self, address, failures):
        self.address = address
        self.calls = 0
        self.holding = threading.Event()
        self._failures = iter(failures)

    def CountTokens(self, request, context):
        self._arrive(context)
        return pb.CountTokensResponse(counts=[len(entry.text) for entry in request.inputs])

    def StreamBatches(self, requests, context):
        self._arrive(context)
        return iter(())

    def _arrive(self, context):
        self.calls += 1
        code = next(self._failures, grpc.StatusCode.OK)
        if code is None:
            ended = threading.Event()
            context.add_callback(ended.set)
            self.holding.set()
            ended.wait()
        elif code != grpc.StatusCode.OK:
            context.abort(code, "not now")


@contextlib.contextmanager
def flaky_server(failures):
    """Ends its first calls with the codes in `failures`, where None holds a call until its client leaves.

    After those it counts a token for each character, and streams no batches.
    """
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
        flaky = FlakyServer(f"unix:{folder}/socket", failures)
        server = grpc.server(pool, options=[("grpc.max_receive_message_length", -1)])
        services.add_TokenizerServiceServicer_to_server(flaky, server)
        server.add_insecure_port(flaky.address)
        server.start()
        try:
            yield flaky
        finally:
            server.stop(None).wait()
