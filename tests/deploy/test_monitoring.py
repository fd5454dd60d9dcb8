"""The metrics, the alert rules and the dashboard, against a real scrape of servers in trouble."""

import contextlib
import json
import re
import socket
import tempfile
import threading
import time
import types

import grpc
import pytest
import yaml

from deploy.prometheus import CONFIG, program, scraping
from support.programs import DEPLOY, get, loopback, run, running, stub_of, wait_until
from support.server import BINARY, FIXTURES, pb

DASHBOARD = json.loads((DEPLOY / "grafana/tokenfeed.json").read_text())
QUERIES = {
    f"{panel['title']} {target['refId']}": target["expr"]
    for panel in DASHBOARD["panels"]
    for target in panel.get("targets", [])
}
VARIABLES = [variable["query"] for variable in DASHBOARD["templating"]["list"] if variable["type"] == "query"]
ALERTS = {
    rule["alert"]: rule["expr"]
    for group in yaml.safe_load(CONFIG.with_name("alerts.yml").read_text())["groups"]
    for rule in group["rules"]
}
# Their thresholds take more time, load or memory to reach than a test should.
NOT_PROVOKED = {
    "TokenfeedRestarting",
    "TokenfeedSmallCallsWait",
    "TokenfeedLargeCallsWait",
    "TokenfeedNearByteLimit",
    "TokenfeedNearMemoryLimit",
}
# It is zero unless a scrape falls within a wait, so queries of it need only find their series.
LONGEST_WAIT = "tokenfeed_longest_wait_seconds"

INPUTS = [{"text": "A snowman ☃ is no word of the vocabulary. " * count} for count in (1, 2, 30)]


@contextlib.contextmanager
def replica(tokenizer, metrics_address):
    address, http = loopback(), loopback()
    flags = [f"--tokenizer=model={FIXTURES / tokenizer}", "--max-streams=1", "--stall-timeout=10m"]
    flags += ["--threads=1"]  # So that work has to wait.
    flags += ["--listen", address, "--metrics-listen", metrics_address]
    with tempfile.NamedTemporaryFile(buffering=0) as listing:
        listing.write(b"missing=/nowhere")
        flags += ["--tokenizers-file", listing.name, "--http-listen", http]
        with running(BINARY, "serve", *flags), stub_of(address) as stub, socket.create_connection(http.split(":")):
            yield stub


@contextlib.contextmanager
def stalled_stream(stub):
    """Asks for far more batches than gRPC will buffer, and takes one."""
    ended = threading.Event()

    def requests():
        yield pb.StreamBatchesRequest(plan={"collation": {"fixed": 8192}, "batch_size": 32})
        yield pb.StreamBatchesRequest(inputs=INPUTS[:1] * 2000)
        ended.wait()

    call = stub.StreamBatches(requests())
    try:
        next(call)
        yield
    finally:
        call.cancel()
        ended.set()


def make_calls(stub):
    """While a stream is open."""
    stub.Collate(pb.CollateRequest(inputs=INPUTS, collation={"fixed": 64, "return_overflowing": True}))
    stub.Collate(pb.CollateRequest(inputs=INPUTS * 100, collation={"fixed": 64}))
    large = pb.CollateRequest(inputs=INPUTS * 10_000, collation={"fixed": 64})
    for call in [stub.Collate.future(large) for _ in range(2)]:  # Long enough to pause for each other.
        call.result()
    stub.Pack(pb.PackRequest(inputs=INPUTS, packing={"max_length": 100}))
    stub.Decode(pb.DecodeRequest(sequences=[{"ids": [7]}]))
    with pytest.raises(grpc.RpcError, match="UNAVAILABLE"):
        list(stub.DecodeStream(iter([])))


@pytest.fixture(scope="module")
def scrape(tmp_path_factory):
    """Of a replica that is at its limit, one that restarts with another tokenizer, and one that is down."""
    busy, restarting = loopback(), loopback()
    with contextlib.ExitStack() as stack:
        down = stack.enter_context(socket.socket())
        down.bind(("127.0.0.1", 0))
        stub = stack.enter_context(replica("wordpiece", busy))
        with stalled_stream(stub):
            with replica("wordpiece", restarting):
                targets = [busy, restarting, f"127.0.0.1:{down.getsockname()[1]}"]
                prometheus = stack.enter_context(scraping(targets, tmp_path_factory.mktemp("prometheus")))
                wait_until(lambda: len(prometheus.query("up == 1")) == 2)
            stack.enter_context(replica("byte_bpe", restarting))
            for _ in range(2):  # A series that the first round creates has no rate until the second.
                make_calls(stub)
                prometheus.wait_for_scrape()
            at = time.time()
        yield types.SimpleNamespace(text=get(f"http://{busy}/metrics"), query=lambda text: prometheus.query(text, at))


def as_grafana_sends(query):
    return query.replace("$job", "tokenfeed").replace("$instance", ".*").replace("$__rate_interval", "1m")


def test_promtool_accepts_the_metrics(scrape):
    assert "tokenfeed_calls_total{" in scrape.text
    run(program("promtool"), "check", "metrics", input=scrape.text)


def test_promtool_accepts_the_configuration():
    run(program("promtool"), "check", "config", CONFIG)


def test_each_alert_has_a_unit_test_that_passes():
    path = CONFIG.with_name("alerts_test.yml")
    cases = [case for test in yaml.safe_load(path.read_text())["tests"] for case in test["alert_rule_test"]]
    assert {case["alertname"] for case in cases if "exp_alerts" in case} == set(ALERTS)
    run(program("promtool"), "test", "rules", path)


@pytest.mark.parametrize("name", QUERIES)
def test_a_panel_shows_the_traffic(scrape, name):
    values = scrape.query(as_grafana_sends(QUERIES[name]))
    assert values if LONGEST_WAIT in QUERIES[name] else any(value > 0 for value in values)


@pytest.mark.parametrize("query", VARIABLES)
def test_a_variable_has_choices(scrape, query):
    series, label = re.fullmatch(r"label_values\((.+), (\w+)\)", as_grafana_sends(query)).groups()
    assert scrape.query(f'{series} and on ({label}) {{{label}=~".+"}}')


@pytest.mark.parametrize("name", ALERTS)
def test_an_alert_sees_its_trouble(scrape, name):
    expression = ALERTS[name]
    if LONGEST_WAIT in expression or name == "TokenfeedTlsFilesUnusable":  # These servers have no TLS files.
        expression = expression.rpartition(">")[0]
    elif name in NOT_PROVOKED:
        expression = expression.rpartition(">")[0] + "> 0"
    assert scrape.query(expression)


@pytest.mark.parametrize(
    ("metric", "label"), [(LONGEST_WAIT, "cause"), ("tokenfeed_queue_wait_seconds_bucket", "lane")]
)
def test_each_kind_of_wait_has_an_alert(scrape, metric, label):
    def kinds(text):
        return set(re.findall(rf'{metric}{{[^}}]*\b{label}="(\w+)"', text))

    assert kinds(scrape.text) == kinds("\n".join(ALERTS.values())) != set()
