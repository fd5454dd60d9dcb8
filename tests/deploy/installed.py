"""Checks of a folder that tokenfeed was installed into."""

import shutil
from pathlib import Path

from support.programs import REFERENCE, TOKENIZER, check_serves, loopback, run, running


def check_server(prefix, scratch):
    """It runs with no environment, and with no file of the checkout."""
    shutil.copytree(TOKENIZER, scratch / "model")
    address, metrics_address = loopback(), loopback()
    command = [prefix / "bin/tokenfeed", "serve", "--tokenizer=./model"]
    with running(*command, "--listen", address, "--metrics-listen", metrics_address, cwd=scratch, env={}):
        check_serves(address, metrics_address)
    assert (prefix / "share/tokenfeed/proto/tokenfeed/v1/service.proto").is_file()


def check_library(prefix, scratch):
    """A project finds it, and gets the reference's tokens."""
    assert [path.name for path in (prefix / "include").iterdir()] == ["tokenfeed"]
    run("cmake", "-S", Path(__file__).with_name("consumer"), "-B", scratch, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert f"tokenfeed_DIR:PATH={prefix}/" in (scratch / "CMakeCache.txt").read_text()
    run("ninja", "-C", scratch)

    texts = ["Text goes in.", "Batches come out, one by one."]
    short, long = (REFERENCE.encode(text).ids for text in texts)
    padded, packed, decoded = run(scratch / "consumer", TOKENIZER, *texts).splitlines()
    assert padded.split() == ["padded", f"2x{len(long)}", *map(str, pad(short, len(long)) + long)]
    assert packed.split() == ["packed", "1x32", *map(str, pad(short + long, 32))]
    assert decoded == texts[0]


def pad(ids, length):
    return ids + [0] * (length - len(ids))
