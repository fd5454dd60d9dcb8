"""A private server for an example, and the sample records that the examples share."""

import contextlib
import os
import random
import subprocess
import tempfile
from collections.abc import Iterator


@contextlib.contextmanager
def sidecar(model: str, *flags: str, metrics: str = "127.0.0.1:0") -> Iterator[str]:
    """The address of a server that is starting. The client waits for it. TOKENFEED is its program."""
    with tempfile.TemporaryDirectory() as folder:
        address = f"unix:{folder}/socket"
        command = [os.environ.get("TOKENFEED", "tokenfeed"), "serve", "--tokenizer", model, "--listen", address]
        with subprocess.Popen([*command, "--metrics-listen", metrics, "--cache-dir", folder, *flags]) as server:
            try:
                yield address
            finally:
                server.terminate()


def sums(count: int) -> list[dict[str, str]]:
    """Prompts and completions of many lengths."""
    generator = random.Random(0)
    records = []
    for _ in range(count):
        terms = [generator.randrange(100) for _ in range(generator.randrange(2, 14))]
        prompt = f"What is {' plus '.join(map(str, terms))}?"
        records.append({"prompt": prompt, "completion": f" The sum is {sum(terms)}."})
    return records
