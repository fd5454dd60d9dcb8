"""Learns what the reference knows of each character, by giving it every one.

The reference takes its facts from several libraries, each with its own version of Unicode, so no
one release of the Unicode Character Database describes it.
"""

import unicodedata
from collections.abc import Iterable

import numpy as np
import regex
from tokenizers import Regex, decoders, normalizers, pre_tokenizers

Ranges = list[tuple[int, int]]

SURROGATES = range(0xD800, 0xE000)
HANGUL_SYLLABLES = range(0xAC00, 0xD7A4)
EVERY_CHAR = "".join(chr(code) for code in range(0x110000) if code not in SURROGATES)


def ranges_of(chars: Iterable[str]) -> Ranges:
    """The inclusive ranges that hold just these characters."""
    text = chars if isinstance(chars, str) else "".join(chars)
    member = np.zeros(0x110002, dtype=np.int8)
    member[np.frombuffer(text.encode("utf-32-le"), dtype=np.uint32) + 1] = 1
    edges = np.flatnonzero(np.diff(member)).tolist()
    return [(first, end - 1) for first, end in zip(edges[::2], edges[1::2], strict=True)]


def pattern_classes() -> dict[str, Ranges]:
    """Every name that \\p{...} takes, in small letters and without separators."""
    properties = regex._regex.get_properties()
    candidates = {"ASCII", "NEWLINE", *properties, *properties["GC"][1], *properties["SCRIPT"][1]}
    candidates |= {"IN" + block for block in properties["BLOCK"][1]}
    classes = {}
    for name in sorted(name.lower() for name in candidates if name.isalnum()):
        try:
            others = Regex(rf"[^\p{{{name}}}]+")
        except Exception:  # The reference raises nothing narrower for a name that it lacks.
            continue
        classes[name] = ranges_of(decoders.Replace(others, "").decode([EVERY_CHAR]))
    return classes


def _pieces(pre_tokenizer: pre_tokenizers.PreTokenizer, text: str) -> list[str]:
    return [piece for piece, _ in pre_tokenizer.pre_tokenize_str(text)]


def _joining(pre_tokenizer: pre_tokenizers.PreTokenizer, sample: str) -> Ranges:
    """The characters that a pre-tokenizer, which cuts where the kind changes, joins to `sample`."""
    runs = _pieces(pre_tokenizer, EVERY_CHAR)
    return ranges_of(run for run in runs if len(_pieces(pre_tokenizer, sample + run[0])) == 1)


def word() -> Ranges:
    return _joining(pre_tokenizers.Whitespace(), "a")


def numeric() -> Ranges:
    return _joining(pre_tokenizers.Digits(individual_digits=False), "0")


def bert_punctuation() -> Ranges:
    kept = "".join(_pieces(pre_tokenizers.Punctuation("removed"), EVERY_CHAR))
    return ranges_of(set(EVERY_CHAR) - set(kept))


def scripts() -> dict[int, int]:
    """A number from 1 for each character that UnicodeScripts does not join to every script."""
    splitter = pre_tokenizers.UnicodeScripts()
    scripted = set()
    for foil in "\u1681\u16a0":  # Ogham and Runic: no character has both scripts.
        pieces = _pieces(splitter, foil + foil.join(EVERY_CHAR) + foil)
        scripted.update(pieces[1::2])
    samples: list[str] = []
    numbers = {}
    for run in _pieces(splitter, "".join(sorted(scripted))):
        if all(len(_pieces(splitter, sample + run[0])) == 2 for sample in samples):
            samples.append(run[0])
        number = next(n for n, s in enumerate(samples, 1) if len(_pieces(splitter, s + run[0])) == 1)
        numbers.update(dict.fromkeys(map(ord, run), number))
    return numbers


def changes(normalizer: normalizers.Normalizer) -> dict[str, str]:
    """What a normalizer makes of each character, taken alone, that it changes."""
    # The bar parts the characters: no normalizer changes it, or composes it with a mark.
    chars = EVERY_CHAR.replace("|", "").replace("\uff5c", "")
    results = dict(zip(chars, normalizer.normalize_str("|".join(chars)).split("|"), strict=True))
    results["\uff5c"] = normalizer.normalize_str("\uff5c")  # This one may become a bar.
    return {char: result for char, result in sorted(results.items()) if result != char}


def deleted(normalizer: normalizers.Normalizer) -> Ranges:
    return ranges_of(char for char, result in changes(normalizer).items() if not result)


def bert(step: str) -> normalizers.Normalizer:
    """BERT's normalizer with only one step turned on."""
    steps = ("clean_text", "handle_chinese_chars", "strip_accents", "lowercase")
    return normalizers.BertNormalizer(**{name: name == step for name in steps})


def decompositions(normalizer: normalizers.Normalizer) -> dict[str, str]:
    return {c: parts for c, parts in changes(normalizer).items() if ord(c) not in HANGUL_SYLLABLES}


def combining_classes() -> dict[int, int]:
    """Unicode never changes a class, so Python's is right for each mark that the reference has."""
    nfd = normalizers.NFD()
    highest, lowest = "\u0345", "\u0334"
    return {
        ord(char): unicodedata.combining(char)
        for char in EVERY_CHAR
        if unicodedata.combining(char)
        and nfd.normalize_str(highest + char + lowest).startswith((lowest, char + lowest))
    }


def compositions() -> list[tuple[int, int, int]]:
    """Each pair that NFC composes, and its composite."""
    nfc = normalizers.NFC()
    found = []
    for char in EVERY_CHAR:
        parts = unicodedata.decomposition(char).split()
        if len(parts) == 2 and not parts[0].startswith("<"):
            first, second = (int(part, 16) for part in parts)
            if nfc.normalize_str(chr(first) + chr(second)) == char:
                found.append((first, second, ord(char)))
    return sorted(found)


def having(unicode_property: str) -> Ranges:
    """From the `regex` package, for the grapheme rules, which the reference does not expose."""
    return ranges_of(regex.findall(rf"\p{{{unicode_property}}}+", EVERY_CHAR))
