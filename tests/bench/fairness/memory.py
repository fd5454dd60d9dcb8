"""The peak memory of one Encode of one long text."""

import re
from pathlib import Path

from bench.fairness.clients import Caller
from bench.fairness.setting import family_of, texts_request
from bench.report import table

CELLS = [()]
TEXT_BYTES = 8_000_000


def texts(setting):
    hanzi = "".join(chr(0x4E00 + index * index % 2999) for index in range(2999))
    return {
        "English": " ".join(setting.prose),
        "Chinese, no spaces": hanzi,
        "a token for each byte": "1!",
        "U+FDFA": "\ufdfa",  # NFKC makes 18 characters of it.
    }


def peak(setting, model, text):
    """As a multiple of the text's bytes."""
    data = text.encode()
    request = texts_request([(data * (TEXT_BYTES // len(data) + 1))[:TEXT_BYTES].decode(errors="ignore")])
    with setting.serve(model=model) as server:
        process = Path(f"/proc/{server.process.pid}")

        def high_water():
            return int(re.search(r"VmHWM:\s+(\d+)", (process / "status").read_text())[1]) << 10

        (process / "clear_refs").write_text("5")  # Forgets the peak of loading.
        before = high_water()
        Caller("Encode", request)(server.channel)
        return (high_water() - before) / TEXT_BYTES


def measure(setting, _):
    samples = texts(setting)
    models = {family_of(model): model for model in reversed(setting.models)}
    rows = ((model.name, *(peak(setting, model, text) for text in samples.values())) for model in models.values())
    table(
        f"Peak memory for one Encode of {TEXT_BYTES // 10**6} MB, in bytes for each byte", ["tokenizer", *samples], rows
    )
