"""Builds the server, and puts it into the wheel with every library that it needs but the C library.

TOKENFEED_BUILD names a finished build to take instead.
"""

import os
import platform
import re
import runpy
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The parts of glibc, which must match the machine's own loader.
GLIBC = re.compile(r"lib(c|m|dl|pthread|resolv|rt|util)\.so|ld-linux")


def run(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True)


def output_of(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


def build_server(root: Path, build: Path) -> None:
    if missing := output_of(root / "deploy/install-packages", "--missing", "build").split():
        raise SystemExit(
            "tokenfeed's server is built with packages of Debian 12, and this machine lacks some. Run\n\n"
            f"    sudo apt-get install {' '.join(missing)}\n\n"
            "or install a wheel that `./dev wheel` built there. For the client alone, add #subdirectory=clients/python "
            "to the URL."
        )
    # pip's own variables would hide the new environment's pip from it.
    run("env", "-u", "PYTHONPATH", root / "deploy/install-arrow", build / "arrow")
    run(
        "cmake", "-S", root, "-B", build, "-G", "Ninja", "-DTOKENFEED_TESTS=OFF", f"-DTOKENFEED_ARROW_DIR={build}/arrow"
    )
    run("ninja", "-C", build, "-j", len(os.sched_getaffinity(0)), "tokenfeed")


def install_server(build: Path, prefix: Path) -> None:
    run("cmake", "--install", build, "--component", "server", "--prefix", prefix, "--strip")
    found = re.findall(r"=> (/.*) \(0x", output_of("env", "-u", "LD_LIBRARY_PATH", "ldd", prefix / "bin/tokenfeed"))
    libraries = [path for path in map(Path, found) if not GLIBC.match(path.name) and prefix not in path.parents]
    for library in libraries:
        shutil.copy(library, prefix / "lib/tokenfeed")
    # dpkg knows a library under /lib or under /usr/lib.
    owners = output_of("dpkg-query", "--search", *(f"*{library}" for library in libraries))
    for package in {*re.findall(r"^[^:]+", owners, re.MULTILINE), "libboost1.81-dev", "libcli11-dev"}:
        shutil.copy(f"/usr/share/doc/{package}/copyright", prefix / f"share/doc/{package}.copyright")
    shutil.copytree("/usr/share/common-licenses", prefix / "share/doc/common-licenses")


class BundleHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise SystemExit("Install clients/python as editable instead, and name build/tokenfeed in TOKENFEED.")
        self._work = tempfile.TemporaryDirectory()
        root, work = Path(self.root), Path(self._work.name)
        contents = work / "contents"
        contents.mkdir()
        if not (build := os.environ.get("TOKENFEED_BUILD")):
            build_server(root, work / "build")
        install_server(Path(build or work / "build"), contents / "tokenfeed_server")
        runpy.run_path(str(root / "clients/python/hatch_build.py"))["generate"](root / "proto", contents)
        for file in contents.glob("tokenfeed*/**/*"):
            if file.is_file():
                build_data["force_include"][str(file)] = file.relative_to(contents).as_posix()
        glibc = platform.libc_ver()[1].replace(".", "_")
        build_data.update(pure_python=False, tag=f"py3-none-manylinux_{glibc}_{platform.machine()}")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._work.cleanup()
