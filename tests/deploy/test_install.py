"""What `cmake --install build` gives."""

import pytest

from deploy.installed import check_library, check_server
from support.programs import BUILD, run


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after the install, so that nothing can rely on where it was put."""
    first = tmp_path_factory.mktemp("install") / "first"
    run("cmake", "--install", BUILD, "--prefix", first)
    return first.rename(first.with_name("moved prefix"))


def test_the_server_runs_outside_the_checkout(prefix, tmp_path):
    check_server(prefix, tmp_path)


def test_a_project_builds_against_the_library(prefix, tmp_path):
    check_library(prefix, tmp_path)
