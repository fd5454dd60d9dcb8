"""The wheel in build/wheel, in a Debian root that has nothing but Python. `./dev wheel` runs this, and needs root."""

import os
import shutil

from deploy.wheel import PROGRAM
from support.programs import BUILD, TOKENIZER, run

DEBIAN = BUILD / "bare-debian"


def test_it_needs_only_python(tmp_path):
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    if not (DEBIAN / "usr/bin/python3").exists():
        mirror = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Codename: bookworm").split()[0]
        run(*sudo, "debootstrap", "--variant=minbase", "--include=python3", "bookworm", DEBIAN, mirror)
    (wheel,) = (BUILD / "wheel").glob("*.whl")
    work = tmp_path / "work"
    run(BUILD / "venv/bin/pip", "install", "--target", work / "site", wheel)
    shutil.copytree(TOKENIZER, work / "model")
    (work / "a.csv").write_text("text\nHello\n")

    # The mounts end with their namespace.
    mounts = 'mount -t proc proc "$0/proc" && mount --bind "$1" "$0/mnt" && shift && exec chroot "$0" "$@"'
    inside = [*sudo, "unshare", "--mount", "sh", "-c", mounts, DEBIAN, work, "env", "-i", "PYTHONPATH=/mnt/site"]
    python = [*inside, "PYTHONDONTWRITEBYTECODE=1", "/usr/bin/python3"]
    assert run(*python, "-c", PROGRAM, "/mnt/model", "/mnt/*.csv") == '["Hello"]\n'
    assert run(*python, "/mnt/site/bin/tokenfeed", "decode", "-t", "/mnt/model", "65").strip()
