"""Seeded text that is hard on tokenizers."""

import random

from support.server import ROOT

FRAGMENTS = [
    " ", " ", " ", "  ", "\n", "\r\n", "\n\n", "\t", " \n", "\xa0", "\u3000", "\u2028", "\x85", "\x00", "\x0b",
    "\u200b", "\u200d", "\ufeff", "\ufffd", "\xad", "the", "of the", "Hello", "WORLD", "camelCase", "unbelievably",
    "'s", "'T", "'ll", "'ſ", "n't", "'", "``", "''", ".", "...", "!?", "/", "//", "<", ">", "_", "-", "##", "▁", "Ġ",
    "“", "。", "0", "42", "1234567", "٣٤", "²", "½", "é", "e\u0301", "\u0301", "\u0316\u0301", "İ", "ß", "ΟΔΟΣ",
    "ǅ", "ﬁ", "Ａ", "™", "привет", "中文", "語", "ひらがな", "ｶﾞ", "한글", "\u1112\u1161\u11ab", "नमस्ते", "สวัสดี",
    "مرحبا", "🙂", "🧑‍🚀", "🇫🇷", "\U000105c0", "\U0010ffff",
]  # fmt: skip


def mixtures(seed, count, extra=()):
    """Short strings of hard fragments, and of `extra` ones."""
    generator = random.Random(seed)
    fragments = [*FRAGMENTS, *extra]
    return ["".join(generator.choices(fragments, k=generator.randrange(40))) for _ in range(count)]


def prose():
    """The project's own API, as real English and code."""
    return [path.read_text(encoding="utf-8") for path in sorted(ROOT.glob("proto/**/*.proto"))]
