"""The Debian packages in build/packages. `./dev package` builds them and runs this."""

import re

from deploy.installed import check_library, check_server
from support.programs import BUILD, run


def package(name):
    (path,) = (BUILD / "packages").glob(f"{name}_*.deb")
    return path


def unpack(name, folder):
    run("dpkg-deb", "--extract", package(name), folder)
    return folder / "usr"


def test_apt_can_install_the_library():
    run("apt-get", "install", "--simulate", package("libtokenfeed-dev"))


def test_on_an_empty_system_the_server_brings_each_library_that_it_loads(tmp_path):
    (tmp_path / "status").touch()
    empty = [f"--option=Dir::State::status={tmp_path}/status", "--option=Dir::Cache::pkgcache="]
    plan = run("apt-get", "install", "--simulate", "--no-install-recommends", *empty, package("tokenfeed"))
    brought = set(re.findall(r"^Inst (\S+)", plan, re.MULTILINE))
    libraries = re.findall(
        r"=> (/(?:usr/)?lib\S+)", run("ldd", unpack("tokenfeed", tmp_path / "root") / "bin/tokenfeed")
    )
    found = run("dpkg-query", "--search", *(f"*{library}" for library in libraries))  # Under /lib or /usr/lib.
    assert {line.split(":")[0] for line in found.splitlines()} <= brought


def test_the_server_runs(tmp_path):
    check_server(unpack("tokenfeed", tmp_path / "root"), tmp_path)


def test_a_project_builds_against_the_library(tmp_path):
    check_library(unpack("libtokenfeed-dev", tmp_path / "root"), tmp_path / "build")
