"""The Kubernetes manifests and the Compose file, against their schemas and against the server."""

import json
import re
import sys
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from support.programs import DEPLOY, TOKENIZER, check_serves, loopback, run, running
from support.server import BINARY, ROOT

# The first that runs sidecars, and the last whose schemas the validator has.
KUBERNETES_VERSIONS = ["1.29", "1.37"]
RESOURCES = {
    resource["kind"]: resource
    for path in sorted(DEPLOY.glob("kubernetes/*.yaml"))
    for resource in yaml.safe_load_all(path.read_text())
}
COMPOSE = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]


def server_of(kind):
    pod = RESOURCES[kind]["spec"]["template"]["spec"]
    (container,) = (each for each in pod["containers"] + pod.get("initContainers", []) if each["name"] == "tokenfeed")
    return container


def flags_of(container):
    return dict(argument.split("=", 1) for argument in container["args"][1:])


def port_of(address):
    return int(address.rpartition(":")[2])


@pytest.mark.parametrize("version", KUBERNETES_VERSIONS)
@pytest.mark.parametrize("kind", RESOURCES)
def test_a_resource_fits_its_schema(kind, version):
    assert kubernetes_validate.validate(RESOURCES[kind], version, strict=True) == version


@pytest.mark.parametrize("version", KUBERNETES_VERSIONS)
def test_the_schema_catches_a_typo(version):
    spoilt = json.loads(json.dumps(RESOURCES["Deployment"]).replace("readOnlyRootFilesystem", "readOnlyRootFileSystem"))
    with pytest.raises(kubernetes_validate.ValidationError, match="readOnlyRootFileSystem"):
        kubernetes_validate.validate(spoilt, version, strict=True)


@pytest.mark.parametrize("kind", ["Job", "Deployment"])
def test_the_server_runs_with_a_container_s_arguments(kind, tmp_path):
    container = server_of(kind)
    flags = flags_of(container)
    probed = {value["grpc"]["port"] for key, value in container.items() if key.endswith("Probe")}
    assert probed == {port_of(flags["--health-listen"])}
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    assert ports["metrics"] == port_of(flags["--metrics-listen"])

    flags["--tokenizer"] = TOKENIZER
    for name in [name for name in flags if name.endswith("-listen")]:
        flags[name] = f"unix:{tmp_path}/socket" if flags[name].startswith("unix:") else loopback()
    with running(BINARY, container["args"][0], *(f"{name}={value}" for name, value in flags.items())):
        check_serves(flags["--listen"], flags["--metrics-listen"])
        run(BINARY, "health", "--server", flags["--health-listen"])


def test_the_trainer_sees_the_sidecar_s_socket():
    (trainer,) = RESOURCES["Job"]["spec"]["template"]["spec"]["containers"]
    address = flags_of(server_of("Job"))["--listen"]
    assert address in [variable["value"] for variable in trainer["env"]]
    shared = [mount["mountPath"] for mount in trainer["volumeMounts"] if mount in server_of("Job")["volumeMounts"]]
    assert shared == [str(Path(address.removeprefix("unix:")).parent)]


def test_the_other_resources_point_at_the_replicas():
    deployment, service = RESOURCES["Deployment"], RESOURCES["Service"]["spec"]
    labels = deployment["spec"]["template"]["metadata"]["labels"]
    assert deployment["spec"]["selector"]["matchLabels"] == service["selector"] == labels
    assert RESOURCES["PodDisruptionBudget"]["spec"]["selector"]["matchLabels"] == labels
    assert RESOURCES["HorizontalPodAutoscaler"]["spec"]["scaleTargetRef"]["name"] == deployment["metadata"]["name"]
    # With no virtual address, nothing maps one port to another.
    ports = {port["name"]: port["containerPort"] for port in server_of("Deployment")["ports"]}
    assert {port["targetPort"]: port["port"] for port in service["ports"]} == ports
    assert ports["grpc"] == port_of(flags_of(server_of("Deployment"))["--listen"])


def test_the_server_reads_each_variable_that_is_set_for_it():
    """It would ignore a misspelt one."""
    files = [ROOT / "Dockerfile", DEPLOY / "compose.yaml", *DEPLOY.glob("kubernetes/*.yaml")]
    used = {name for path in files for name in re.findall(r"\bTOKENFEED_\w+", path.read_text())}
    assert used
    assert used <= set(re.findall(r"TOKENFEED_\w+", run(BINARY, "serve", "--help")))


def test_the_compose_file_fits_its_schema():
    run(sys.executable, "-m", "check_jsonschema", "--builtin-schema=vendor.compose-spec", DEPLOY / "compose.yaml")


@pytest.mark.parametrize("name", COMPOSE)
def test_a_compose_service_stays_on_loopback_and_finds_its_files(name):
    assert all(port.startswith("127.0.0.1:") for port in COMPOSE[name]["ports"])
    sources = [volume.split(":")[0] for volume in COMPOSE[name]["volumes"]]
    assert all((DEPLOY / source).exists() for source in sources if source.startswith("."))
