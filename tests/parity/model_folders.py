"""Tiny model folders of each family, made of vocabularies that are trained here."""

import functools
import io
import json
import tempfile
from pathlib import Path

import sentencepiece
import tokenizers
from tokenizers import models, normalizers, pre_tokenizers, trainers

from parity import texts

LINES = "\n".join(texts.prose()).split("\n")
BERT = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
FAIRSEQ = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
WHISPER = ["<|endoftext|>", "<|startoftranscript|>", "<|en|>", "<|translate|>", "<|transcribe|>", "<|notimestamps|>"]
LLAMA = {"model_type": "bpe", "byte_fallback": True, "normalization_rule_name": "identity"}
LLAMA |= {"remove_extra_whitespaces": False}
T5 = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}


@functools.cache
def pieces(**options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(LINES), model_writer=model, vocab_size=500, num_threads=1, minloglevel=2, **options
    )
    return model.getvalue()


@functools.cache
def trained(kind, *specials):
    """The files of a vocabulary, a tokenizer.json among them."""
    options = {"vocab_size": 600, "special_tokens": list(specials), "show_progress": False}
    if kind == "wordpiece":
        tokenizer = tokenizers.Tokenizer(models.WordPiece(unk_token=specials[1]))
        tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False)
        tokenizer.post_processor = tokenizers.processors.BertProcessing((specials[3], 3), (specials[2], 2))
        trainer = trainers.WordPieceTrainer(**options)
    else:
        suffix = {"end_of_word_suffix": "</w>"} if kind == "suffixed" else {}
        tokenizer = tokenizers.Tokenizer(models.BPE(**suffix))
        trainer = trainers.BpeTrainer(initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), **options, **suffix)
    bytes_ = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.pre_tokenizer = bytes_ if kind == "bytes" else pre_tokenizers.BertPreTokenizer()
    tokenizer.train_from_iterator(LINES, trainer)
    with tempfile.TemporaryDirectory() as folder:
        files = {Path(file).name: Path(file).read_bytes() for file in tokenizer.model.save(folder)}
    return files | {"tokenizer.json": json.loads(tokenizer.to_str())}


def bare(kind, *specials):
    return {name: content for name, content in trained(kind, *specials).items() if name != "tokenizer.json"}


def token(content, **flags):
    plain = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {"content": content, **plain, "special": True, **flags}


def marian():
    model = pieces()
    library = sentencepiece.SentencePieceProcessor(model_proto=model)
    tokens = ["</s>", "<unk>", ">>fra<<", "中", *sorted(map(library.id_to_piece, range(3, len(library)))), "<pad>"]
    return {"source.spm": model, "target.spm": model, "vocab.json": {text: at for at, text in enumerate(tokens)}}


def without_tokenizer_json():
    """Each folder's class, files and settings."""
    fairseq = {"sentencepiece.bpe.model": pieces()}
    marked = {"pad_id": 0, "unk_id": 1, "bos_id": -1, "eos_id": -1, "control_symbols": "[CLS],[SEP],[MASK]"}
    deberta = pieces(
        pad_id=0, bos_id=1, eos_id=2, unk_id=3,
        pad_piece="[PAD]", bos_piece="[CLS]", eos_piece="[SEP]", unk_piece="[UNK]",
    )  # fmt: skip
    gemma = pieces(
        **LLAMA, pad_id=0, eos_id=1, bos_id=2, unk_id=3, bos_piece="<bos>", eos_piece="<eos>",
        add_dummy_prefix=False, user_defined_symbols="<mask>,<new>",
    )  # fmt: skip
    llama = {"tokenizer.model": pieces(**LLAMA)}
    opened = {"add_bos_token": True, "legacy": False}
    characters = [*FAIRSEQ[:4], "|", *"etaoinshrdlcumT"]
    mask = {"mask_token": token("<mask>", lstrip=True) | {"__type": "AddedToken"}}
    yield "Bert", bare("wordpiece", *BERT), {"do_lower_case": False}
    yield "DistilBert", bare("wordpiece", *BERT) | {"added_tokens.json": {"<new>": 600}}, {}
    yield "MPNet", bare("wordpiece", *FAIRSEQ, "[UNK]"), {}
    yield "Funnel", bare("wordpiece", *FAIRSEQ, "<cls>", "<sep>"), {}
    yield "Esm", {"vocab.txt": "\n".join(["<cls>", "<pad>", "<eos>", "<unk>", *"etaoinshT", "<mask>"]).encode()}, {}
    yield "GPT2", bare("bytes", "<|endoftext|>"), {"add_prefix_space": True, "pad_token": "<new>"}
    yield "GPTNeoX", bare("bytes", "<|endoftext|>", "<|padding|>"), {"pad_token": "<|padding|>"}
    yield "Roberta", bare("bytes", *FAIRSEQ), mask
    yield "Bart", bare("bytes", *FAIRSEQ), mask | {"add_prefix_space": True}
    yield "Whisper", bare("bytes", *WHISPER), {"language": "en", "task": "transcribe"}
    yield "Qwen2", bare("bytes"), {"added_tokens_decoder": {600: token("<|endoftext|>"), 601: token("<new>")}}
    yield "CLIP", bare("suffixed", "<|startoftext|>", "<|endoftext|>"), {}
    yield "OpenAIGPT", bare("suffixed", "<unk>"), {}
    yield "Herbert", bare("suffixed", *FAIRSEQ), {}
    yield "Wav2Vec2CTC", {"vocab.json": {text: at for at, text in enumerate(characters)}}, {}
    yield "Llama", llama, opened | {"added_tokens_decoder": {500: token("<new>")}}
    yield "Llama", llama, opened | {"add_prefix_space": False, "add_eos_token": True}
    yield "Gemma", {"tokenizer.model": gemma}, {"add_bos_token": True}
    yield "T5", {"spiece.model": pieces(**T5)}, {}
    yield "T5", {"spiece.model": pieces(**T5)}, {"extra_ids": 0, "additional_special_tokens": ["<new>"]}
    yield "XLMRoberta", fairseq, {}
    yield "Camembert", fairseq, {}
    yield "MBart", fairseq, {"src_lang": "de_DE"}
    yield "MBart50", fairseq, {}
    yield "Nllb", {"sentencepiece.bpe.model": pieces(model_type="bpe")}, {"additional_special_tokens": ["eng_Latn"]}
    yield "Pegasus", {"spiece.model": pieces(**T5)}, {}
    yield "Albert", {"spiece.model": pieces(**marked)}, {}
    yield "XLNet", {"spiece.model": pieces(control_symbols="<cls>,<sep>,<pad>,<mask>,<eod>,<eop>")}, {}
    yield "DebertaV2", {"spm.model": deberta}, {}
    yield "DebertaV2", {"spm.model": deberta}, {"do_lower_case": True, "split_by_punct": True}
    yield "BigBird", {"spiece.model": pieces(control_symbols="<pad>,[CLS],[SEP],[MASK]")}, {}
    yield "Marian", marian(), {}


def with_tokenizer_json():
    """Each folder's class, files and settings, which change what the tokenizer.json gives."""
    file = trained("bytes", "<|endoftext|>", "<mask>")["tokenizer.json"]
    plain = {"tokenizer.json": file}
    padding = {"strategy": "BatchLongest", "direction": "Right", "pad_id": 1, "pad_type_id": 0, "pad_token": "<mask>"}
    listed = {1: token("<mask>", lstrip=True), 600: token("<new>", special=False)}
    yield "PreTrained", plain, {"added_tokens_decoder": listed}
    yield "PreTrained", plain, {"eos_token": "</s>", "additional_special_tokens": ["<new>"]}
    yield "PreTrained", plain, {"extra_special_tokens": {"image_token": "<new>"}, "pad_token": "<mask>"}
    yield "PreTrained", plain, {"split_special_tokens": True}
    yield "PreTrained", plain | {"added_tokens.json": {"<new>": 600}}, {}
    yield "PreTrained", plain | {"added_tokens.json": {"<new>": 600}}, {"added_tokens_decoder": {}}
    yield "PreTrained", plain | {"special_tokens_map.json": {"pad_token": "<new>"}}, {"pad_token": "<mask>"}
    yield "PreTrained", {"tokenizer.json": file | {"padding": padding}}, {}
    yield "GPT2", plain, {"add_prefix_space": True}
    yield "Bert", trained("wordpiece", *BERT), {"do_lower_case": True, "strip_accents": False}


def write(folder, name, files, settings):
    folder.mkdir(parents=True)
    config = {"tokenizer_class": f"{name}TokenizerFast" if name == "PreTrained" else f"{name}Tokenizer", **settings}
    for file, content in (files | {"tokenizer_config.json": config}).items():
        (folder / file).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return folder
