"""The image named `tokenfeed`. `./dev image` builds it and runs this, with ENGINE set to docker or buildah."""

import json
import os
import shutil
import signal

import psutil
import pytest

from support.programs import TOKENIZER, check_serves, loopback, run, running, stub_of
from support.server import pb

ENGINE = os.environ["ENGINE"]
IMAGE = "tokenfeed"


@pytest.fixture(scope="module")
def config():
    if ENGINE == "docker":
        return json.loads(run("docker", "image", "inspect", IMAGE))[0]["Config"]
    return json.loads(run("buildah", "inspect", "--type=image", IMAGE))["Docker"]["config"]


@pytest.fixture
def in_container(tmp_path):
    """Gives the command that runs a program of the image, on this machine's network, with files in /data."""
    data = shutil.copytree(TOKENIZER, tmp_path / "data")
    (data / "text.jsonl").write_text('{"text": "A record."}\n')
    for path in [data, *data.iterdir()]:
        path.chmod(0o755)
    container = run("buildah", "from", "--pull-never", IMAGE).strip() if ENGINE == "buildah" else None

    def command(program, environment):
        options = ["--network=host", f"--volume={data}:/data:ro"]
        options += [f"--env={name}={value}" for name, value in environment.items()]
        if container:  # Buildah has no --read-only, but the image's files belong to root.
            return ["buildah", "run", *options, container, "--", *program]
        return ["docker", "run", "--rm", "--read-only", "--cap-drop=ALL", "--entrypoint=", *options, IMAGE, *program]

    yield command
    if container:
        run("buildah", "rm", container)


def stop(engine):
    """Sends SIGTERM to the server. Docker passes it on, but Buildah would turn it into SIGKILL."""
    if ENGINE == "docker":
        engine.terminate()
    else:
        (server,) = (
            child for child in psutil.Process(engine.pid).children(recursive=True) if child.name() == "tokenfeed"
        )
        server.terminate()


def test_its_user_is_a_number_other_than_root(config):
    assert int(config["User"].split(":")[0]) != 0  # Kubernetes cannot check a name for runAsNonRoot.


def test_it_serves_and_its_health_check_says_so(config, in_container):
    address, metrics_address = loopback(), loopback()
    environment = {
        "TOKENFEED_TOKENIZER": "/data",
        "TOKENFEED_DATA_ROOT": "/data",
        "TOKENFEED_LISTEN": address,
        "TOKENFEED_HEALTH_LISTEN": loopback(),
        "TOKENFEED_METRICS_LISTEN": metrics_address,
    }
    form, *health = config["Healthcheck"]["Test"]
    assert form == "CMD"  # The image has no shell.
    with running(*in_container(config["Entrypoint"] + config["Cmd"], environment), stop=signal.SIGTERM) as server:
        check_serves(address, metrics_address)
        run(*in_container(health, environment))
        with stub_of(address) as stub:  # This writes to the cache.
            request = pb.ReadDatasetRequest(dataset={"files": ["text.jsonl"]}, plan={"packing": {"max_length": 16}})
            assert sum(reply.HasField("batch") for reply in stub.ReadDataset(request)) == 1
        stop(server)
        assert server.wait(30) == 0
    with running(*in_container(health, environment)) as check:
        assert check.wait() == 1
