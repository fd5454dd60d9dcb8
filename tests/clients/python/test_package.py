"""The package installs, and works away from the checkout."""

import shutil
import subprocess
import sys
import tomllib

import pytest

from support.server import ROOT

PROGRAM = """
import sys
sys.path.insert(0, "installed")
import tokenfeed
print(tokenfeed.Tokenizer(sys.argv[1]).pack([[1, 2], [3]], tokenfeed.Packing(3)).input_ids.tolist())
print(sorted({"pyarrow", "ray", "torch"} & set(sys.modules)))
"""


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def built(kind, folder):
    run(
        sys.executable, "-m", "hatchling", "build", "--target", kind, "--directory", folder, cwd=ROOT / "clients/python"
    )
    (package,) = folder.iterdir()
    return package


def git_url(folder):
    """Of a repository with the working tree's files."""
    for part in ("clients/python", "proto"):
        shutil.copytree(ROOT / part, folder / part)
    for command in (["init", "--quiet"], ["add", "."], ["commit", "--message", "Add the client", "--no-gpg-sign"]):
        run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", *command, "--", cwd=folder)
    return f"git+{folder.as_uri()}#subdirectory=clients/python"


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_it_installs_from(source, tmp_path, server):
    package = git_url(tmp_path / "source") if source == "git" else built(source, tmp_path / "source")
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    run(sys.executable, "-m", "pip", "install", *offline, "--target", "installed", package, cwd=tmp_path)
    assert run(sys.executable, "-I", "-c", PROGRAM, server.address, cwd=tmp_path) == "[[1, 2, 3]]\n[]\n"
    assert (tmp_path / "installed/tokenfeed/py.typed").exists()
    assert (tmp_path / "installed/tokenfeed/v1/service_pb2.pyi").exists()


def test_the_package_with_the_server_is_the_same_to_pip():
    whole, client = (
        tomllib.loads((ROOT / folder / "pyproject.toml").read_text()) for folder in (".", "clients/python")
    )
    assert whole["build-system"] == client["build-system"]
    for key in set(client["project"]) - {"description", "readme"}:
        assert whole["project"][key] == client["project"][key]
