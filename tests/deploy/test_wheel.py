"""The wheel with the server inside. check_wheel.py takes it to a bare Debian root."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from deploy.wheel import PROGRAM
from support.programs import BUILD, TOKENIZER, run
from support.server import ROOT


def test_it_works_outside_the_checkout_with_its_own_libraries(tmp_path):
    hatchling = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    run(*hatchling, cwd=ROOT, env=os.environ | {"TOKENFEED_BUILD": str(BUILD)})
    (wheel,) = tmp_path.glob("tokenfeed-*-py3-none-manylinux_*.whl")
    run(sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--target", site := tmp_path / "site", wheel)

    (tmp_path / "a.csv").write_text("text\nHello\n")
    options = {"cwd": tmp_path, "env": {"PYTHONPATH": str(site), "HOME": str(tmp_path)}}
    assert run(sys.executable, "-c", PROGRAM, TOKENIZER, "*.csv", **options) == '["Hello"]\n'
    assert run(site / "bin/tokenfeed", "--version", **options).startswith("tokenfeed ")
    libraries = map(Path, re.findall(r"=> (\S+)", run("ldd", site / "tokenfeed_server/bin/tokenfeed")))
    foreign = {library.name.partition(".")[0] for library in libraries if site not in library.parents}
    assert foreign <= {"libc", "libm", "libdl", "libpthread", "libresolv", "librt"}


def test_a_build_names_the_packages_that_are_missing(tmp_path):
    for part in ("clients/python", "deploy"):
        shutil.copytree(ROOT / part, tmp_path / part)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    (tmp_path / "deploy/packages.txt").write_text("build cmake libmissing-dev\n")
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode != 0
    assert "apt-get install libmissing-dev\n" in done.stderr
