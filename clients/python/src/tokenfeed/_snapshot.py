"""A live transformers tokenizer, as files that the server reads in just the same way."""

import json
from pathlib import Path
from typing import Any

from tokenfeed._reporting import warn
from tokenfeed._vocabulary import NAMED_TOKENS

_TEXTS = ["Hello, wörld!  It's  2,048.5%\n\tнаш 世界 🙂", " leading and trailing "]
_COMPARED_TOKENS = 1000


def write_folder(live: Any, folder: Path) -> None:
    if not all(hasattr(live, name) for name in ("save_pretrained", "special_tokens_map")):
        raise TypeError(f"the tokenizer is a {type(live).__name__}, but must be one of transformers")
    if (backend := getattr(live, "backend_tokenizer", None)) is None:
        live.save_pretrained(folder)
        return
    # The backend remembers the last call's options, which would change the fingerprint.
    spec = json.loads(backend.to_str()) | {"padding": None, "truncation": None}
    (folder / "tokenizer.json").write_text(json.dumps(spec), encoding="utf-8")
    (folder / "tokenizer_config.json").write_text(json.dumps(_config(live, spec), sort_keys=True), encoding="utf-8")


def _config(live: Any, spec: dict[str, Any]) -> dict[str, Any]:
    """The content of tokenizer_config.json.

    It names no tokenizer class, since the server would then apply that class's defaults, such as lower-casing, over the
    pipeline in tokenizer.json.
    """
    added = {token["content"]: token for token in spec["added_tokens"] if token["special"]}
    config: dict[str, Any] = {"extra_special_tokens": {}}
    for key, token in live.special_tokens_map.items():
        if isinstance(token, str) and token in added:
            (config if key in NAMED_TOKENS else config["extra_special_tokens"])[key] = {
                "__type": "AddedToken",
                **added[token],
            }
        elif key in NAMED_TOKENS:  # Give the id, since naming an ordinary token by its spelling would make it special.
            config[f"{key}_id"] = live.convert_tokens_to_ids(token)
    if isinstance(templates := live.chat_template, dict):
        templates = [{"name": name, "template": source} for name, source in templates.items()]
    return config | {"chat_template": templates}


def check_agrees(live: Any, served: Any) -> None:
    """Raises ValueError if the live tokenizer has Python code, or a setting, that its files do not show."""
    if (difference := _first_difference(live, served)) is not None:
        raise ValueError(f"this {type(live).__name__} cannot be served: {difference}")


def check_is_saved_alike(saved: Any, served: Any) -> None:
    """Checks that `saved`, which a trainer saves with the model, matches `served`, whose ids train that model.

    Raises ValueError if their vocabularies differ, and warns if they only tokenize sample texts differently.
    """
    remedy = "make the data with Tokenizer.from_transformers(processing_class), or give the trainer another one"
    ours, theirs = served.get_vocab(), saved.get_vocab()
    # A few tokens may be spelt otherwise, as where a file of ranks has holes.
    if sum(theirs.get(token) == each for token, each in ours.items()) < 0.9 * len(ours):
        raise ValueError(f"the data's tokenizer has another vocabulary than the model's: {remedy}")
    if max(ours.values()) > max(theirs.values()):
        raise ValueError(f"the data's tokenizer has tokens that the one saved with the model lacks: {remedy}")
    if (difference := _first_difference(saved, served)) is not None:
        warn(f"the tokenizer that is saved with the model differs from the data's, as {difference}: {remedy}")


def _first_difference(live: Any, served: Any) -> str | None:
    tokens = list(live.get_added_vocab())[-_COMPARED_TOKENS:]
    inputs: list[Any] = [*([text] for text in _TEXTS), _TEXTS, *([f"a {token} b{token}c"] for token in tokens)]
    ours = served.encodings([each[0] if len(each) == 1 else tuple(each) for each in inputs])
    for texts, encoding in zip(inputs, ours, strict=True):
        if (ids := live(*texts, verbose=False)["input_ids"]) != encoding.ids:
            return f"it gives {ids} for {texts}, but its files give {encoding.ids}"
    return None
