"""A model's folder gives the ids of transformers' AutoTokenizer, with or without a tokenizer.json.

The texts and folders are ones on which transformers 4.57 agrees with the version that is installed.
"""

import shutil

import pytest
import transformers

from parity import hub, model_folders
from parity.reference import assert_agree, encode
from support.server import pb, serve

TEXTS = [
    "The tokens of a text, in their order.",
    "Hello WORLD, it's 2024: naïve café",
    "a<new>b",
    "done.</s>",
    "the<mask>is",
    "the[MASK]is",
    "the<extra_id_0>",
    "中",
    ("first text", "and the second"),
]
FOLDERS = [*model_folders.without_tokenizer_json(), *model_folders.with_tokenizer_json()]
NAMES = [f"{index}-{name}" for index, (name, *_) in enumerate(FOLDERS)]
VOCABULARIES = {
    "google-t5/t5-small": ["spiece.model"],
    "google-bert/bert-base-cased": ["vocab.txt"],
    "FacebookAI/roberta-base": ["vocab.json", "merges.txt"],
}


def check(server, name, folder):
    theirs = transformers.AutoTokenizer.from_pretrained(folder)
    wanted = [theirs(*text if isinstance(text, tuple) else [text])["input_ids"] for text in TEXTS]
    assert_agree(TEXTS, [list(encoding.ids) for encoding in encode(server, TEXTS, name)], wanted)
    (info,) = (each for each in server.stub.ListTokenizers(pb.ListTokenizersRequest()).tokenizers if each.name == name)
    for role in ("pad_token_id", "eos_token_id"):
        assert getattr(theirs, role) in (None, getattr(info, role)), role
    for side in ("padding_side", "truncation_side"):
        assert pb.Side.Name(getattr(info, side)) == f"SIDE_{getattr(theirs, side).upper()}", side


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    root = tmp_path_factory.mktemp("folders")
    folders = {name: model_folders.write(root / name, *folder) for name, folder in zip(NAMES, FOLDERS, strict=True)}
    with serve(folders) as server:
        yield server, folders


@pytest.mark.parametrize("name", NAMES)
def test_generated(generated, name):
    server, folders = generated
    check(server, name, folders[name])


@pytest.mark.parametrize("model", VOCABULARIES)
def test_published_with_and_without_its_tokenizer_json(tmp_path, model):
    for file in [*VOCABULARIES[model], "config.json", "tokenizer_config.json"]:
        shutil.copy(hub.fetch(model, file), tmp_path)
    with serve({"it": tmp_path}) as server:
        check(server, "it", tmp_path)
    shutil.copy(hub.fetch(model), tmp_path)
    with serve({"it": tmp_path}) as server:
        check(server, "it", tmp_path)
