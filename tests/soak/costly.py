"""Calls that may not fit in the server. So their right answers come from the reference, and not from a first call."""

import dataclasses
import functools
import math
import unicodedata

import tokenizers

from soak import inflating
from support import workloads
from support.server import pb
from support.workloads import SERVICE

LIGATURE = "\ufdfa"  # NFKC turns its 3 bytes into 33.
LETTERS = "textgoesinandbatchescomeoutasfastastheyareread"
# Short, as the server allows a plan little more than 16 Mi excerpts beyond one for each record.
LINE = "I I"
BATCH_SIZE = 32
HEALTH_CHECK = "/grpc.health.v1.Health/Check"


@dataclasses.dataclass(frozen=True)
class Count:
    requests: list[bytes]
    counts: list[int]
    method = SERVICE + "CountTokens"

    def is_answered_by(self, replies):
        return [pb.CountTokensResponse.FromString(reply).counts for reply in replies] == [self.counts]


@dataclasses.dataclass(frozen=True)
class Epoch:
    requests: list[bytes]
    expected: dict[str, int]  # Fields of its EpochInfo.
    method = SERVICE + "ReadDataset"

    def is_answered_by(self, replies):
        info = workloads.epoch_info(replies)
        return all(getattr(info, field) == value for field, value in self.expected.items())


def write_expanding_tokenizer(folder):
    """Like T5's in what matters here: NFKC, Metaspace, and a Unigram model that knows no Arabic words."""
    pieces = ["<unk>", "▁", *sorted(set(unicodedata.normalize("NFKC", LIGATURE)) - {" "})]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.Unigram([(piece, -1.0) for piece in pieces], unk_id=0))
    tokenizer.normalizer = tokenizers.normalizers.NFKC()
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    folder.mkdir()
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


def reference_of(folder):
    reference = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    reference.no_truncation()
    reference.no_padding()
    return reference


def count_repeats(name, reference, unit, size, texts=1):
    """The reference would take minutes and gigabytes. But the count grows evenly, which short texts show."""
    block = unit * 240
    one, two, three = (len(reference.encode(block * blocks)) for blocks in (1, 2, 3))
    assert three - two == two - one, f"the tokens of {unit!r} do not repeat"
    blocks = size // texts // len(block.encode())
    request = pb.CountTokensRequest(tokenizer=name, inputs=[{"text": block * blocks}] * texts)
    return Count([request.SerializeToString()], [one + (blocks - 1) * (two - one)] * texts)


class CostlyCalls:
    """Each kind comes in a smaller size too, so that a server that refuses the large one still has answers checked."""

    def __init__(self, root, tokenizer, expanding_tokenizer):
        reference, expanding = reference_of(tokenizer), reference_of(expanding_tokenizer)
        self.expanding = [count_repeats("expanding", expanding, LIGATURE, size) for size in (8_000_000, 500_000)]
        sizes = workloads.SPACELESS_BYTES, 1_000_000
        texts = 1 if isinstance(reference.model, tokenizers.models.BPE) else workloads.SPACELESS_PARTS
        self.spaceless = [count_repeats("model", reference, LETTERS, size, texts) for size in sizes]
        workloads.write_globbed_files(root)
        self.globs = Epoch([workloads.globs_request()], {"records": workloads.GLOBBED_FILES})
        self.plans = [self._write_plan(root, len(reference.encode(LINE)), size) for size in (24_000_000, 1_000_000)]
        inflating.message()

    def _write_plan(self, root, line_tokens, excerpts):
        lines = excerpts // line_tokens
        (root / f"{excerpts}.txt").write_text(f"{LINE}\n" * lines)
        expected = {"records": lines, "batches": math.ceil(lines * line_tokens / BATCH_SIZE)}
        return functools.partial(self._plan, f"{excerpts}.txt", expected)

    @staticmethod
    def _plan(file, expected, seed):
        """Rows of one token make an excerpt of each. A new seed makes a new plan."""
        return Epoch([workloads.epoch_request([file], max_length=1, seed=seed, batch_size=BATCH_SIZE)], expected)


def inflating_targets(server, health_address):
    """The arguments of inflating.call. Health checks need no token, so they get further than other calls."""
    return {
        "health port": (health_address, HEALTH_CHECK, []),
        "main port, health": (server.address, HEALTH_CHECK, []),
        "main port": (server.address, SERVICE + "CountTokens", []),
        "main port, token": (server.address, SERVICE + "CountTokens", server.metadata),
    }
