import json
import random
import re

import pytest

from support.command import BPE, STYLE, failure, on_terminal, run
from support.server import pb, serve

MAX_LENGTH = 48
STRATEGIES = ["sequential", "similar length", "random", "first fit", "best fit", "densest", "concatenate"]
RANDOM = random.Random(1)
TEXTS = ["", "a<|endoftext|>", *(" the" * int(RANDOM.lognormvariate(2.8, 0.9)) for _ in range(1500))]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("pack") / "corpus.jsonl"
    path.write_text("\n".join(json.dumps({"text": text}) for text in TEXTS))
    return path


@pytest.fixture(scope="module")
def stub():
    with serve({"bpe": BPE}) as server:
        yield server.stub


def number(text):
    return int(text.replace(",", ""))


def layouts(report):
    rows = re.findall(r"^(\S.*?)  +([\d,]+) +([\d.]+)× +([\d.]+)%", report, re.MULTILINE)
    return {name: (number(count), float(gain), float(share) / 100) for name, count, gain, share in rows}


@pytest.mark.parametrize(("overlong", "eos"), [("split", False), ("split", True), ("truncate", False), ("skip", True)])
def test_the_figures_are_those_of_the_service(corpus, stub, overlong, eos):
    report = run("pack", corpus, f"--max-length={MAX_LENGTH}", f"--overlong={overlong}", *["--append-eos"] * eos)
    for name in STRATEGIES:
        packing = {"max_length": MAX_LENGTH, "append_eos": eos, "overlong": f"OVERLONG_POLICY_{overlong.upper()}"}
        packing["strategy"] = f"PACKING_STRATEGY_{name.upper().replace(' ', '_')}"
        stats = stub.Pack(pb.PackRequest(inputs=[{"text": text} for text in TEXTS], packing=packing)).stats
        rows, _, efficiency = layouts(report)[name]
        assert (rows, efficiency) == (stats.rows, pytest.approx(stats.efficiency, abs=1e-4))
        if name == "concatenate":
            assert f"Tokens: {stats.packed_tokens:,}." in report
        else:
            assert f"fewer rows than {stats.rows_lower_bound:,}." in report
            assert (f"but concatenate: {stats.dropped_tokens:,}." in report) == (overlong != "split")


def test_padding_is_the_baseline():
    report = layouts(run("pack", "--max-length", "10", stdin=" the the\n" * 32 + " the\n the the the\n"))
    assert report["pad to 10"] == (34, 1, 0.2)
    assert report["pad batches of 32"] == pytest.approx((34, 340 / 70, 68 / 70), abs=0.005)
    assert report["densest"] == pytest.approx((7, 34 / 7, 68 / 70), abs=0.005)


def test_the_histogram_holds_every_input_once(corpus):
    lengths = list(map(int, run("count", "--each", "--file", corpus).split()))
    report = run("pack", corpus, f"--max-length={MAX_LENGTH}")
    bins = re.findall(r"^ *([\d,]+)(?:–([\d,]+))? +([\d,]+) +[\d.]+%", report, re.MULTILINE)
    assert 8 <= len(bins) <= 18
    assert sum(number(count) for _, _, count in bins) == len(TEXTS)
    for least, most, count in bins:
        assert number(count) == sum(number(least) <= length <= number(most or least) for length in lengths)
    assert f"Longer than a row: {sum(length > MAX_LENGTH for length in lengths)}." in report


def test_a_terminal_shows_progress_and_then_erases_it(corpus):
    *progress, report = on_terminal("pack", corpus, "--max-length", "64", columns=80).split("\r\x1b[K")
    assert re.match(r"tokenizing ▕█+▏100% .* 1,502 inputs", progress[1])
    assert all(len(line) < 80 and "\n" not in line for line in progress)
    assert STYLE.search(report)
    assert STYLE.sub("", report) == run("pack", corpus, "--max-length", "64")


def test_what_cannot_be_packed_is_an_error(tmp_path):
    assert "no input leaves a token" in failure("pack", "--max-length", "8")
    assert "no input leaves a token" in failure("pack", "--max-length", "1", "--overlong", "skip", stdin="a b")
    model = {"type": "WordLevel", "vocab": {"a": 0}, "unk_token": "a"}
    (tmp_path / "tokenizer.json").write_text(json.dumps({"model": model}))
    assert "no end-of-sequence token" in failure("pack", "--max-length", "8", "--append-eos", tokenizer=tmp_path)
