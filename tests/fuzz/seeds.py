"""Writes each fuzzer's first inputs, which are small and valid, to a folder: python -m fuzz.seeds FOLDER"""

import base64
import bz2
import gzip
import io
import itertools
import json
import lzma
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import sentencepiece
from tokenizers.pre_tokenizers import ByteLevel

from parity import random_templates, random_tokenizers, test_formats, texts
from support.server import FIXTURES, pb

SEPARATOR = b"\n\x1e\x1e\n"
TEXT = "<s>The cat's hat, of the 1234 é中\n  [SEP]ﬁ<|end|>🙂 <a>"
WORDS = ["th", "the", "he", "at", "cat", " c", " cat", "12", "  "]
RANKED = [bytes([byte]) for byte in range(256)] + [word.encode() for word in WORDS]
CONFIG = {
    "add_bos_token": True,
    "add_eos_token": False,
    "add_prefix_space": True,
    "do_lower_case": True,
    "bos_token": {"content": "<s>"},
    "additional_special_tokens": ["[SEP]"],
    "added_tokens_decoder": {"900": {"content": "<a>", "lstrip": True, "normalized": True, "special": False}},
    "model_max_length": 512,
}
TOKEN_MAP = {"cls_token": "[CLS]", "sep_token": "[SEP]", "pad_token": "<s>"}
ADDED_TOKENS = {"<a>": 900, "hat": 901}
CLASSES = {
    "sentencepiece": ["Llama", "T5", "XLMRoberta", "Albert", "DebertaV2", "MBart", "Pegasus"],
    "vocab": ["Bert", "Esm", "Roberta", "Whisper", "Qwen2", "CLIP", "Herbert", "Wav2Vec2CTC"],
}
# The patterns that have a scanner, besides those that random tokenizers have.
SCANNED = [
    r"\p{N}{1,3}",
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+[\r\n]*|"""
    + random_tokenizers.SPACES,
]


def as_bytes(part):
    if isinstance(part, dict):
        part = json.dumps(part, ensure_ascii=False, separators=(",", ":"))
    return part.encode() if isinstance(part, str) else part


def joined(*parts):
    return SEPARATOR.join(map(as_bytes, parts))


def of_classes(fuzzer):
    return [(CONFIG | {"tokenizer_class": f"{name}Tokenizer", "extra_ids": 2},) for name in CLASSES[fuzzer]]


def train_sentencepiece(model_type, rules, options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([TEXT, *texts.mixtures(1, 4)]),
        model_writer=model,
        model_type=model_type,
        vocab_size=400 if "byte_fallback" in options else 150,
        hard_vocab_limit=False,
        minloglevel=2,
        **options,
        # The built-in rules take 200 KB.
        **({} if "normalization_rule_name" in options else {"normalization_rule_tsv": rules}),
    )
    return model.getvalue()


def sentencepiece_models(folder):
    rules = folder / "rules.tsv"
    rules.write_text("FB01\t66 69\nA\t20\n65 301\tE9\n")
    for model_type, options in itertools.product(["unigram", "bpe"], test_formats.TRAINING_OPTIONS.values()):
        if options.get("normalization_rule_name", "identity") == "identity":
            yield train_sentencepiece(model_type, rules, options)


def tokenizer_json():
    files = sorted((random_tokenizers.make(seed) for seed in range(300)), key=lambda file: len(as_bytes(file)))
    for file in files[:200]:
        yield joined(TEXT, file)
    yield joined(TEXT, files[0], CONFIG, TOKEN_MAP, {"eos_token_id": [2, 1], "pad_token_id": -1})
    for file, model_type in zip(files[1:], ["bert", "roberta", "llama", "mbart"] * 4, strict=False):
        yield joined(TEXT, file | {"padding": {"pad_token": "<s>"}}, CONFIG, {}, {"model_type": model_type})
    ranks = [{"rank": rank, "token_bytes": base64.b64encode(token).decode()} for rank, token in enumerate(RANKED)]
    config = {"pattern": SCANNED[0], "default_vocab_size": len(ranks), "default_num_special_tokens": 3}
    yield joined(TEXT, {"config": config, "vocab": ranks, "special_tokens": [{"rank": 1, "token_str": "<s>"}]}, CONFIG)


def tiktoken():
    ranks = b"".join(b"%s %d\n" % (base64.b64encode(token), rank) for rank, token in enumerate(RANKED))
    for pattern in test_formats.PATTERNS + random_tokenizers.SPLIT_REGEXES:
        yield joined(TEXT, ranks, {"pattern": pattern, "special_tokens": {"<|end|>": 300}})


def vocab():
    markers = ["[UNK]", "[CLS]", "[SEP]", "<s>"]
    lines = "\r\n".join([*markers, "the", "cat", "h", "##at", "'", "1", "##234", "中"])
    tokens = markers + sorted(ByteLevel.alphabet())[::2] + [*"Ġthec", "th", "the", "at", "Ġc", "Ġcat"]
    ids = {token: index for index, token in enumerate(dict.fromkeys([*tokens, "a"]))}
    merges = "#version: 0.2\nt h\nth e\na t\nĠ c\nĠc at\n"
    for settings in [(), (CONFIG,), ({}, TOKEN_MAP, ADDED_TOKENS), *of_classes("vocab")]:
        yield joined(TEXT, lines, "", "", *settings)
        yield joined(TEXT, "", ids, merges, *settings)


def tokenizers(models):
    """The files that the encoding fuzzer picks from, each with its name's ending."""
    for fixture in ("byte_bpe", "wordpiece"):
        yield (FIXTURES / fixture / "tokenizer.json").read_bytes(), ".json"
    file = json.loads((FIXTURES / "byte_bpe" / "tokenizer.json").read_bytes())
    byte_level = file["pre_tokenizer"] | {"use_regex": False}
    for regex in random_tokenizers.SPLIT_REGEXES[:4] + SCANNED:
        split = {"type": "Split", "pattern": {"Regex": regex}, "behavior": "Isolated", "invert": False}
        yield as_bytes(file | {"pre_tokenizer": {"type": "Sequence", "pretokenizers": [split, byte_level]}}), ".json"
    for model in models:
        yield model, ".model"
    for seed in range(108):
        yield as_bytes(random_tokenizers.make(seed)), ".json"


def dataset():
    def zstd(content):
        return subprocess.run(["zstd", "--no-check"], input=content, capture_output=True, check=True).stdout

    def xz(content):
        return lzma.compress(content, preset=0)

    records = [{"text": TEXT, "a": "b"}, {"n": [1.5, {"text": None}], "text": "\\"}, {"a": "c", "text": 1}]
    for end in ("\n", "\r\n", "\r"):
        content = ("\ufeff" + (end * 2).join(map(json.dumps, records))).encode()
        for index, compress in enumerate([bytes, gzip.compress, zstd, xz, bz2.compress]):
            yield bytes([index, 0]) + compress(content)
        yield bytes([0, len(json.dumps(records[0])) + 5]) + content
    yield bytes([2, 0]) + bytes.fromhex("28b52ffd00a809000061")  # "a", with zstd's largest window.
    yield bytes(2) + json.dumps(records, indent=1).encode()
    yield bytes(2) + b'id;text\r\n1;"a ""b""\nc"\r\n'


def checkpoint():
    source = struct.pack("<Q3s11Qq", 3, b"web", 1, 2, 3, 4096, 9, 0, 5, 2, 7, 8, 100, -5)
    yield b"tfm\x01" + struct.pack("<4Q", 25, 1, 2, 3) + source + source.replace(b"web", b"xml")


def chat():
    messages = json.dumps(random_templates.MESSAGES)
    for seed in range(200):
        yield bytes([seed]) + joined(random_templates.make(seed), messages, "[{}]", random_templates.VARIABLES)


def request():
    parts = [{"text": "The ", "exclude_from_loss": True}, {"text": "[SEP]", "untrusted": True}]
    inputs = [{"text": TEXT}, {"words": {"items": WORDS}}, {"segments": {"parts": parts}}]
    inputs += [{"token_ids": {"ids": [5, 6, 7]}}, {"pair": {"first": TEXT, "second": "a b c"}}]
    windows = {"return_overflowing": True, "stride": 2, "pad_token_id": 0, "truncation_side": 2}
    collations = [{"fixed": 16, **windows}, {"unpadded": {}}, {"batch_max": {"max_length": 24}, **windows}]
    layouts = [{"collation": collation} for collation in collations]
    for strategy in range(1, 8):
        layouts.append({"packing": {"max_length": 20, "strategy": strategy, "separator_token_id": 1}})
    yield (pb.ListTokenizersRequest(),)
    for name, layout in itertools.product("ab", layouts):
        common = {"tokenizer": name, "options": {"fields": [1, 2, 3, 9, 10]}}
        plan = {**common, **layout, "tensors": {"id_dtype": 2}, "batch_size": 2, "skip_bad_inputs": True}
        if "packing" in layout:
            yield (pb.PackRequest(inputs=inputs[:4], **common, **layout),)
        else:
            yield (pb.CollateRequest(inputs=inputs, **common, **layout),)
            options = {"fields": range(1, 9), "offset_unit": 3}
            yield (pb.EncodeRequest(tokenizer=name, inputs=inputs, options=options, **layout),)
        yield pb.StreamBatchesRequest(plan=plan, lookahead=3), pb.StreamBatchesRequest(inputs=inputs, flush=True)
        yield (pb.ReadDatasetRequest(dataset={"files": ["a.txt"]}, plan=plan, world_size=2, rank=1),)
    column = {"chat_keys": {"messages_key": "m"}}
    dataset = {"files": ["a.txt"], "group": {"columns": [column]}, "extra_keys": ["id"], "holdout": {"fraction": 0.1}}
    yield (pb.ReadMixtureRequest(sources=[{"name": "a", "dataset": dataset, "weight": 2}], world_size=2),)
    yield (pb.CountTokensRequest(inputs=inputs),)
    for name in "ab":
        chunking = {"max_tokens": 12, "overlap_tokens": 3, "prefix": "a "}
        yield (
            pb.ChunkRequest(
                tokenizer=name, inputs=inputs, chunking=chunking, options={"fields": [1]}, skip_bad_inputs=True
            ),
        )
    yield (pb.ListTokensRequest(tokenizer="b"),)
    chats = [{"chat": {"messages_json": json.dumps(random_templates.MESSAGES), "tools_json": "[{}]"}}]
    yield (pb.RenderChatRequest(inputs=chats, options={"chat": {"max_tokens": 500, "ending": 1, "dialect": 1}}),)
    yield (pb.CollateRequest(inputs=chats, options={"fields": [10], "chat": {"untrusted_roles": ["user"]}}),)
    yield (pb.DecodeRequest(sequences=[{"ids": [0, 200, 300]}], skip_special_tokens=True),)
    yield (
        pb.DecodeStreamRequest(prompt_ids=[200], ids=[130], stop_strings=["ab"], stop_ids=[7]),
        pb.DecodeStreamRequest(ids=[300]),
    )


def call(requests):
    """The method's number in the service, and its requests."""
    methods = pb.DESCRIPTOR.services_by_name["TokenizerService"].methods
    (index,) = (method.index for method in methods if method.input_type == requests[0].DESCRIPTOR)
    return bytes([index]) + joined(*(each.SerializeToString() for each in requests))


def over_http():
    chat = {
        "messages": random_templates.MESSAGES,
        "tools": [],
        "chat_template_kwargs": {"a": 1},
        "reasoning_effort": "low",
    }
    bodies = {
        "tokenize": {"model": "b", "prompt": TEXT, "return_token_strs": True},
        "detokenize": {"tokens": [70, 200]},
        "v1/chat/completions/render": chat | {"truncate_prompt_tokens": 9, "truncation_side": "left"},
        "v1/completions/render": {"prompt": [TEXT, [5, 6]], "add_special_tokens": False},
        "tokenfeed.v1.TokenizerService/Collate": {"inputs": [{"text": TEXT}]},
    }
    after_the_methods = bytes([len(pb.DESCRIPTOR.services_by_name["TokenizerService"].methods)])
    for path, body in bodies.items():
        head, content = after_the_methods + f"POST /{path} HTTP/1.1\r\n".encode(), as_bytes(body)
        yield head + b"\r\n" + content
        yield head + b"transfer-encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(content), content)


def main():
    folder = Path(sys.argv[1])
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "tokenizers").mkdir(parents=True)
    models = list(sentencepiece_models(folder))
    subjects = list(tokenizers(models))
    for index, (content, ending) in enumerate(subjects):
        (folder / "tokenizers" / f"{index:03}{ending}").write_bytes(content)

    samples = texts.mixtures(1, len(subjects), [TEXT, *random_tokenizers.ADDED])
    settings = [(), (CONFIG,), ({}, ADDED_TOKENS), *of_classes("sentencepiece")]
    seeds = {
        "tokenizer_json": tokenizer_json(),
        "sentencepiece": (joined(TEXT, m, *s) for m in models for s in settings),
        "tiktoken": tiktoken(),
        "vocab": vocab(),
        "encode": (bytes([index]) + sample.encode() for index, sample in enumerate(samples)),
        "chat": chat(),
        "dataset": dataset(),
        "checkpoint": checkpoint(),
        "request": [*map(call, request()), *over_http()],
    }
    for target, inputs in seeds.items():
        (folder / target).mkdir()
        for index, content in enumerate(inputs):
            (folder / target / str(index)).write_bytes(content)

    # Random bytes are seldom UTF-8, or a number at a limit.
    words = [*texts.FRAGMENTS, "null", "true", "false", "-1", "1e999", "2097150", "4294967295", r"\u0000", r"\ud800"]
    escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in words)
    (folder / "dictionary").write_text("".join(f'"{word}"\n' for word in escaped))


if __name__ == "__main__":
    main()
