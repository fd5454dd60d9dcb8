"""Small seeded tokenizers, put together from every component of tokenizer.json."""

import base64
import itertools
import json
import random
import struct

import tokenizers

from parity import texts

BEHAVIORS = ["Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"]
LITERALS = [" ", " ", "  ", "e", "the", "''", "▁", "\n", "é", "."]
# None of these matches nothing at the start of a text: the reference garbles what a normalizer puts there.
REGEXES = [r"\s+", " {2,}", r"\s", r"\d{1,3}", r"\p{L}+", r"[^\w\s]", r"(?i)th|\.", r"(?<=e)", r"\s+$", r"^\s", r"\w\b"]
CONTRACTIONS = "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
UPPER, LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
SPLIT_REGEXES = [
    r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+",
    CONTRACTIONS + r"|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|" + SPACES,
    CONTRACTIONS + r"|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|" + SPACES,
    rf"[^\r\n\p{{L}}\p{{N}}]?{UPPER}*{LOWER}+{CONTRACTIONS}?|[^\r\n\p{{L}}\p{{N}}]?{UPPER}+{LOWER}*{CONTRACTIONS}?"
    + r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|"
    + SPACES,
    r"\b",
    "e*",
]
CHARSMAP_RULES = {
    "\n": " ", "\r": " ", "\t": " ", "\x0b": "", "\xad": "", "\u200b": " ", "\xa0": " ", "▁": " ", "Ａ": "A", "ﬁ": "fi",
    "™": "TM", "½": "1⁄2", "e\u0301": "é", "ｶ": "カ", "ｶﾞ": "ガ", "\u1112\u1161": "하", "ß": "ss",
}  # fmt: skip
ADDED = ["<a>", "<a>b", "[MASK]", "the", "he", "of the", " ", "  ", "\n", " x", "WORLD", "é", "中", "▁", "42", "ﬁ", "."]
SPECIALS = ["<unk>", "<s>", "</s>"]
BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]


def charsmap(rules):
    """A double-array trie in which each node has a block of 256 units to itself."""
    units, replacements = [256 << 10] + [0] * 511, b""
    for key, replacement in rules:
        slot = 0
        for byte in key.encode():
            slot ^= units[slot] >> 10 ^ byte
            if not units[slot]:
                units[slot] = (slot ^ len(units)) << 10 | byte
                units += [0] * 256
        units[slot] |= 0x100
        units[slot ^ units[slot] >> 10] = 1 << 31 | len(replacements)
        replacements += replacement.encode() + b"\0"
    return base64.b64encode(struct.pack(f"<{len(units) + 1}I", 4 * len(units), *units) + replacements).decode()


class Maker(random.Random):
    def flags(self, *names, chance=0.5):
        return {name: self.random() < chance for name in names}

    def one_of(self, **options_by_type):
        kind = self.choice(list(options_by_type))
        return {"type": kind, **options_by_type[kind]}

    def several(self, make, key):
        """None, one or a Sequence."""
        items = [make() for _ in range(self.choice([0, 1, 1, 2, 2, 3]))]
        return {"type": "Sequence", key: items} if len(items) > 1 else next(iter(items), None)

    def pattern(self, regexes=REGEXES):
        return self.choice([{"String": self.choice(LITERALS)}, {"Regex": self.choice(regexes)}])

    def replace(self):
        return {"pattern": self.pattern(), "content": self.choice(["", " ", "▁", "xé"])}

    def metaspace(self):
        scheme = self.choice(["always", "first", "never"])
        return {"replacement": self.choice("▁▁▁_"), "prepend_scheme": scheme, **self.flags("split")}

    def byte_level(self):
        return self.flags("add_prefix_space", "trim_offsets", "use_regex")

    def normalizer(self):
        bert = self.flags("clean_text", "handle_chinese_chars", "lowercase")
        return self.one_of(
            BertNormalizer={**bert, "strip_accents": self.choice([None, False, True])},
            Precompiled={"precompiled_charsmap": charsmap(self.sample(sorted(CHARSMAP_RULES.items()), 12))},
            Prepend={"prepend": self.choice(["▁", " ", "ab"])},
            Replace=self.replace(),
            Strip=self.flags("strip_left", "strip_right"),
            **{kind: {} for kind in ("ByteLevel", "Lowercase", "Nmt", "StripAccents", "NFC", "NFD", "NFKC", "NFKD")},
        )

    def pre_tokenizer(self):
        split = {"pattern": self.pattern(REGEXES + SPLIT_REGEXES), "behavior": self.choice(BEHAVIORS)}
        return self.one_of(
            ByteLevel=self.byte_level(),
            CharDelimiterSplit={"delimiter": self.choice(" e▁")},
            Digits=self.flags("individual_digits"),
            FixedLength={"length": self.randint(1, 6)},
            Metaspace=self.metaspace(),
            Punctuation={"behavior": self.choice(BEHAVIORS)},
            Split={**split, **self.flags("invert", chance=0.3)},
            **{kind: {} for kind in ("BertPreTokenizer", "UnicodeScripts", "Whitespace", "WhitespaceSplit")},
        )

    def text_stages(self):
        """Half are shaped like published tokenizers, whose shortcuts chance would seldom reach."""
        normalizer = self.several(self.normalizer, "normalizers")
        mark_spaces = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}
        byte_level = {"type": "ByteLevel", **self.byte_level()}
        split = {
            "type": "Split",
            "pattern": {"Regex": self.choice(SPLIT_REGEXES)},
            "behavior": "Isolated",
            "invert": False,
        }
        if self.random() < 0.5:
            return normalizer, self.several(self.pre_tokenizer, "pretokenizers")
        return self.choice([
            (normalizer, byte_level),
            (normalizer, {"type": "Sequence", "pretokenizers": [split, byte_level]}),
            (normalizer, {"type": "Metaspace", **self.metaspace()}),
            ({"type": "Sequence", "normalizers": [self.normalizer(), mark_spaces]}, None),
        ])  # fmt: skip

    def decoder(self):
        return self.one_of(
            BPEDecoder={"suffix": self.choice(["</w>", "e"])},
            ByteFallback={},
            ByteLevel=self.byte_level(),
            CTC={"pad_token": "<s>", "word_delimiter_token": self.choice("▁e"), **self.flags("cleanup")},
            Fuse={},
            Metaspace=self.metaspace(),
            Replace=self.replace(),
            Strip={"content": self.choice(" ▁e"), "start": self.randrange(3), "stop": self.choice([0, 0, 1])},
            WordPiece={"prefix": "##", **self.flags("cleanup")},
        )

    def post_processor(self):
        def template(spelling):
            parts = [(part, self.randrange(3)) for part in spelling.split()]
            return [{"Sequence" if p in "AB" else "SpecialToken": {"id": p, "type_id": t}} for p, t in parts]

        ends = {"cls": ["<s>", 1], "sep": ["</s>", 2]}
        specials = {"<s>": ([1], ["<s>"]), "two": ([2, 1], ["</s>", "<s>"])}
        adding = self.one_of(
            BertProcessing=ends,
            RobertaProcessing={**ends, **self.flags("trim_offsets", "add_prefix_space")},
            TemplateProcessing={
                "single": template(self.choice(["A", "<s> A", "<s> A two"])),
                "pair": template(self.choice(["A B", "<s> A two B <s>", "B two A"])),
                "special_tokens": {k: {"id": k, "ids": i, "tokens": t} for k, (i, t) in specials.items()},
            },
        )
        trimming = {"type": "ByteLevel", **self.byte_level()}
        both = {"type": "Sequence", "processors": self.sample([trimming, adding], 2)}
        return self.choice([None, adding, adding, trimming, both])

    def pieces(self, words, count):
        """Most of the words' characters, and some longer parts of them."""
        found = [char for char in sorted(set("".join(words))) if self.random() < 0.9]
        for word in self.choices(words, k=count):
            start = self.choice([0, self.randrange(len(word))])
            found.append(word[start : start + self.randint(2, 8)])
        return found

    def byte_tokens(self, wanted):
        return self.choice([BYTE_TOKENS, BYTE_TOKENS, BYTE_TOKENS[:0xE0]]) if wanted else []

    def bpe(self, words):
        prefix, suffix = self.choice([("", "")] * 5 + [("##", ""), ("", "</w>"), ("##", "</w>")])
        options = self.flags("fuse_unk", "byte_fallback", "ignore_merges")
        spelt = [[prefix * (i > 0) + c + suffix * (i == len(w) - 1) for i, c in enumerate(w)] for w in words]
        coverage = self.choice([0.9, 1])
        tokens = [symbol for symbol in sorted(set(itertools.chain(*spelt))) if self.random() < coverage]
        merges = []
        for symbols in self.choices(spelt, k=300):
            at = self.randrange(len(symbols))
            pair = symbols[at : at + 2]
            if len(pair) == 2 and all(symbol in tokens for symbol in pair):
                merges.append(pair)
                tokens.append(pair[0] + pair[1].removeprefix(prefix))
                symbols[at : at + 2] = tokens[-1:]
        if self.random() < 0.3:
            self.shuffle(merges)
        tokens += self.choices(words, k=10) + self.byte_tokens(options["byte_fallback"])
        affixes = {"continuing_subword_prefix": prefix or None, "end_of_word_suffix": suffix or None}
        unknown = self.choice(["<unk>", "<unk>", None])
        return {"type": "BPE", "vocab": numbered(tokens), "merges": merges, "unk_token": unknown, **affixes, **options}

    def unigram(self, words):
        options = self.flags("byte_fallback")
        tokens = numbered(self.pieces(words, 150) + self.byte_tokens(options["byte_fallback"]))
        # Few distinct scores make for many ties.
        scores = self.choice([[-1.0, -2.0, -3.0], [-0.1, -0.2, -0.3], [-12 * self.random() for _ in tokens]])
        return {"type": "Unigram", "vocab": [[token, self.choice(scores)] for token in tokens], "unk_id": 0, **options}

    def word_piece(self, words):
        prefix = self.choice(["##", "##", "", "▁"])
        tokens = self.pieces(words, 100) + [prefix + piece for piece in self.pieces(words, 100)]
        options = {"continuing_subword_prefix": prefix, "max_input_chars_per_word": self.choice([5, 100, 100])}
        return {"type": "WordPiece", "vocab": numbered(tokens), "unk_token": "<unk>", **options}

    def word_level(self, words):
        return {"type": "WordLevel", "vocab": numbered(self.choices(words, k=200)), "unk_token": "<unk>"}

    def added_tokens(self, normalize):
        plain = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
        tokens = [{"content": content, **plain, "special": True} for content in SPECIALS]
        for content in self.sample(ADDED, self.choice([0, 0, 2, 5])):
            token = {"content": content, **self.flags(*plain, "special", chance=0.35)}
            # Which of two tokens with one normalized spelling the reference finds is left to chance.
            spellings = ["", *(normalize(other["content"]) for other in tokens if other["normalized"])]
            if not token["normalized"] or normalize(content) not in spellings:
                tokens.append(token)
        return [{"id": 0, **token} for token in tokens]


def numbered(tokens):
    return {token: index for index, token in enumerate(dict.fromkeys(SPECIALS + tokens))}


def make(seed):
    """The content of a tokenizer.json."""
    maker = Maker(seed)
    normalizer, pre_tokenizer = maker.text_stages()
    file = {
        "version": "1.0",
        "normalizer": normalizer,
        "pre_tokenizer": pre_tokenizer,
        "model": maker.word_level(["a"]),
    }
    stages = tokenizers.Tokenizer.from_str(json.dumps(file))
    normalize = stages.normalizer.normalize_str if normalizer else str
    words = [normalize(text) for text in texts.mixtures(seed, 30)]
    if pre_tokenizer:
        words = [word for text in words for word, _ in stages.pre_tokenizer.pre_tokenize_str(text)]
    make_model = maker.choice([maker.bpe] * 3 + [maker.unigram] * 2 + [maker.word_piece, maker.word_level])
    return file | {
        "model": make_model([word for word in words if word] or ["a"]),
        "added_tokens": maker.added_tokens(normalize),
        "post_processor": maker.post_processor(),
        "decoder": maker.several(maker.decoder, "decoders"),
    }
