"""Each format other than tokenizer.json gives what its own library gives: on files trained or fetched here, and on
those in the folder that TOKENFEED_TEST_NATIVE names."""

import base64
import json
import os
import random
import shutil
from pathlib import Path

import pytest
import sentencepiece
import tiktoken
import tokenizers
from tiktoken_ext import openai_public

from parity import hub, texts
from parity.reference import ALL_FIELDS, assert_agree, encode, our_fields, their_fields
from support.server import pb, serve

MARKERS = ["<s>", "</s>", "<unk>", "<0x41>", "[CLS]", "[MASK]", "<|endoftext|>", "<|endofprompt|>", "<sep>", "a  b"]
SAMPLES = texts.mixtures(1, 400, MARKERS) + texts.prose()
# Long enough for float sums to be rebased, and for the text to be cut at seams.
SAMPLES.append("".join(SAMPLES) * 4)

SYMBOLS = {"user_defined_symbols": ["<sep>", "ﬁ", "ion", "▁of", "a  b", "."], "control_symbols": ["<cls>", "/"]}
TRAINING_OPTIONS = {
    "defaults": {},
    "symbols": SYMBOLS,
    "bytes": {"byte_fallback": True, "character_coverage": 0.98, "unk_surface": "?", **SYMBOLS},
    "identity": {"normalization_rule_name": "identity", "remove_extra_whitespaces": False, **SYMBOLS},
    "bare": {"normalization_rule_name": "identity", "add_dummy_prefix": False, "split_by_whitespace": False},
    "spaces": {"normalization_rule_name": "nfkc_cf", "add_dummy_prefix": False, "remove_extra_whitespaces": False},
    "suffix": {"treat_whitespace_as_suffix": True, "allow_whitespace_only_pieces": True},
}
PATTERNS = [openai_public.r50k_pat_str, r"^\S\S|\pL{1,4}+\pL?|\pN{1,3}+|[\xE0-\xFF]|\s++$|(?i:'s){2}+|\s|\S"]


def native(pattern):
    folder = os.environ.get("TOKENFEED_TEST_NATIVE")
    return sorted(Path(folder).rglob(pattern)) if folder else []


def published(pattern, *models):
    """A parameter `source` for each of `models`, and for each native file that matches."""
    return pytest.mark.parametrize("source", [*models, *native(pattern)], ids=lambda source: Path(source).name)


def copy_of(source, folder, *names):
    """The path of a native file, or that of the first of a model's files, away from its others."""
    if isinstance(source, Path):
        return source
    for name in names:
        shutil.copy(hub.fetch(source, name), folder)
    return folder / names[0]


def check_ids(server, encode_one, decode, vocabulary, **options):
    wanted = [encode_one(text) for text in SAMPLES]
    for fields in ([pb.FIELD_IDS], ALL_FIELDS):
        assert_agree(SAMPLES, [list(e.ids) for e in encode(server, SAMPLES, fields=fields, **options)], wanted)
    generator = random.Random(1)
    # Bytes and markers have the lowest ids.
    wanted += [generator.choices(ids, k=6) for ids in (vocabulary, vocabulary[:400]) for _ in range(500)]
    return wanted, [decode(ids) for ids in wanted]


def check_decode(server, sequences, wanted, skip):
    request = pb.DecodeRequest(sequences=[{"ids": ids} for ids in sequences], skip_special_tokens=skip)
    assert_agree(sequences, server.stub.Decode(request).texts, wanted)


def check_sentencepiece(file):
    library = sentencepiece.SentencePieceProcessor(model_file=str(file))
    with serve({"it": file}) as server:
        check_decode(server, *check_ids(server, library.encode, library.decode, range(len(library))), skip=True)
        assert server.stub.ListTokenizers(pb.ListTokenizersRequest()).tokenizers[0].vocab_size == len(library)


def check_tiktoken(file, library):
    def encode_special(text):
        return library.encode(text, allowed_special="all")

    vocabulary = sorted([*library._mergeable_ranks.values(), *library._special_tokens.values()])
    with serve({"it": file}) as server:
        check_decode(server, *check_ids(server, encode_special, library.decode, vocabulary), skip=False)
        check_ids(server, library.encode_ordinary, library.decode, vocabulary, split_special_tokens=True)


def check_tokenizers(file, library):
    theirs = library.encode_batch(SAMPLES)
    sequences = [encoding.ids for encoding in theirs]
    with serve({"it": file}) as server:
        assert_agree(SAMPLES, map(our_fields, encode(server, SAMPLES, fields=ALL_FIELDS)), map(their_fields, theirs))
        check_decode(server, sequences, library.decode_batch(sequences), skip=True)


@pytest.mark.parametrize("options", TRAINING_OPTIONS)
@pytest.mark.parametrize("model_type", ["unigram", "bpe"])
def test_trained_sentencepiece(tmp_path, model_type, options):
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter("\n".join(texts.prose() + texts.mixtures(2, 30)).split("\n")),
        model_prefix=str(tmp_path / "trained"),
        model_type=model_type,
        vocab_size=800,
        hard_vocab_limit=False,
        num_threads=1,
        minloglevel=2,
        **TRAINING_OPTIONS[options],
    )
    check_sentencepiece(tmp_path / "trained.model")


@published("*.model", "google-t5/t5-small")
def test_published_sentencepiece(tmp_path, source):
    check_sentencepiece(copy_of(source, tmp_path, "spiece.model"))


@pytest.mark.parametrize("pattern", PATTERNS)
def test_tiktoken_with_its_own_rules(tmp_path, pattern):
    generator = random.Random(1)
    text = "".join(SAMPLES[:-1]).encode()
    parts = [text[at : at + generator.randint(2, 5)] for at in generator.choices(range(len(text)), k=8000)]
    ranks = {token: rank for rank, token in enumerate(dict.fromkeys([bytes([byte]) for byte in range(256)] + parts))}
    special_tokens = {"<|endoftext|>": len(ranks) + 5, "<sep>": len(ranks)}
    file = tmp_path / "own.tiktoken"
    file.write_bytes(b"".join(b"%s %d\n" % (base64.b64encode(token), rank) for token, rank in ranks.items()))
    Path(f"{file}.json").write_text(json.dumps({"pattern": pattern, "special_tokens": special_tokens}))
    check_tiktoken(
        file, tiktoken.Encoding("own", pat_str=pattern, mergeable_ranks=ranks, special_tokens=special_tokens)
    )


@published("*0k_base.tiktoken")
def test_published_tiktoken(tmp_path, monkeypatch, source):
    lines = source.read_bytes().splitlines()
    ranks = {base64.b64decode(token): int(rank) for token, rank in map(bytes.split, lines)}
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda *_, **__: ranks)
    # Neither its name nor its line ends are what it is known by.
    file = tmp_path / "renamed.tiktoken"
    file.write_bytes(b"\r\n".join(lines))
    check_tiktoken(file, tiktoken.Encoding(**openai_public.ENCODING_CONSTRUCTORS[source.stem]()))


@published("*vocab.txt", "google-bert/bert-base-cased")
def test_vocab_txt(tmp_path, source):
    file = copy_of(source, tmp_path, "vocab.txt")
    check_tokenizers(file, tokenizers.BertWordPieceTokenizer(str(file), lowercase="uncased" in str(source)))


@published("vocab.json", "openai-community/gpt2")
def test_vocab_json(tmp_path, source):
    file = copy_of(source, tmp_path, "vocab.json", "merges.txt")
    library = tokenizers.ByteLevelBPETokenizer(str(file), str(file.with_name("merges.txt")))
    library.add_special_tokens(["<|endoftext|>"])
    check_tokenizers(file, library)
