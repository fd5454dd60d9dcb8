"""Published tokenizers, fetched by name."""

import os
from pathlib import Path

import huggingface_hub
import pytest

MODELS = [
    "openai-community/gpt2",
    "google-t5/t5-small",
    "google/flan-t5-small",
    "google-bert/bert-base-cased",
    "FacebookAI/roberta-base",
    "facebook/bart-large-cnn",
    "sentence-transformers/all-MiniLM-L6-v2",
]


def fetch(model, file="tokenizer.json"):
    """The path of a model's file. Skips the test if the Hub cannot be reached, except in CI."""
    try:
        return Path(huggingface_hub.hf_hub_download(model, file))
    except OSError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"cannot fetch {model} from the Hub: {error}")
